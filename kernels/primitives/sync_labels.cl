/* Copies labels over older ones, and counts those that differ. A task is one vector of labels. */
#define VECTOR_LENGTH 16
#include "common/labels.cl"
#include "primitives/group.cl"

KERNEL sync_labels(global label *before, global const label *after, uint count,
                   global ulong *totals, uint total)
{
    local uint scratch[2];
    const uint vectors = DIVIDE_UP(count, VECTOR_LENGTH);
    const share mine = share_of(vectors, ITEM, ITEMS, 4096);
    uint changes = 0;
    FOR_SHARE (vector, vectors, mine) {
        const uint first = vector * VECTOR_LENGTH;
        const label_vector current = load_labels(after, first);
        const uint changed = differing_labels(load_labels(before, first), current);
        if (changed)
            *(global label_vector *)(before + first) = current;
        changes += popcount(changed & ((1u << min(count - first, (uint)VECTOR_LENGTH)) - 1));
    }
    group_add(totals + total, totals ? changes : 0, scratch);
}
