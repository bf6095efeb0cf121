/* Copies counters into a caller's buffer. */
#include "primitives/element.cl"

KERNEL store_counts(global const ulong *counters, uint count, global element *counts, ulong first)
{
    const share mine = share_of(count, ITEM, ITEMS, 65536);
    FOR_SHARE (i, count, mine)
        counts[first + i] = (element)counters[i];
}
