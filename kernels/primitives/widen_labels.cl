/* Copies labels into a caller's buffer of 32-bit integers. */
#include "common/labels.cl"

KERNEL widen_labels(global const label *labels, uint count, global int *wide, ulong first)
{
    const share mine = share_of(count, ITEM, ITEMS, 65536);
    FOR_SHARE (row, count, mine)
        wide[first + row] = labels[row];
}
