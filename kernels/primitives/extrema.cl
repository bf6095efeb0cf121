/* The largest key of each block. A work-item owns a block. */
#include "common/base.cl"

/* The keys are not negative, so their bits order them. */
KERNEL find_block_maxima(global const ulong *keys, uint count, global ulong *maxima)
{
    const uint blocks = DIVIDE_UP(count, ROW_BLOCK);
    const share mine = share_of(blocks, ITEM, ITEMS, 256);
    FOR_SHARE (block, blocks, mine) {
        const uint last = min(count, (block + 1) * ROW_BLOCK);
        ulong largest = 0;
        for (size_t i = block * ROW_BLOCK; i < last; i++)
            largest = max(largest, keys[i]);
        maxima[block] = largest;
    }
}
