/* Counts the labels that differ. A task is one vector of labels. */
#define VECTOR_LENGTH 16
#include "common/labels.cl"
#include "primitives/group.cl"

KERNEL count_changes(global const label *before, global const label *after, uint count,
                     global ulong *totals, uint total)
{
    local uint scratch[2];
    const uint vectors = DIVIDE_UP(count, VECTOR_LENGTH);
    const share mine = share_of(vectors, ITEM, ITEMS, 4096);
    uint changes = 0;
    FOR_SHARE (vector, vectors, mine) {
        const uint first = vector * VECTOR_LENGTH;
        const uint present = (1u << min(count - first, (uint)VECTOR_LENGTH)) - 1;
        changes += popcount(
            differing_labels(load_labels(before, first), load_labels(after, first)) & present);
    }
    group_add(totals + total, changes, scratch);
}
