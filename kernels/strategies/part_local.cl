/* A table per work-group in local memory: the low words of [cell][copy], then the high words
 * unless COUNTING.
 * Neighbouring teams use different copies, which lie in different banks. The group itself reduces
 * its copies into the totals. */
#include "primitives/group.cl"
#include "strategies/table.cl"

#define WORD(cell, copy) ((cell) * COPIES + (copy) % COPIES)

INLINE void table_open(table *t)
{
    for (uint word = LOCAL_ITEM; word < (COUNTING ? 1 : 2) * WORD(t->cells, 0); word += LOCAL_SIZE)
        t->shared[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void table_add(const table *t, uint cell, long value)
{
    local uint *low = t->shared + WORD(cell, LOCAL_ITEM / TEAM);
    if (COUNTING)
        atomic_inc(low);
    else
        local_add(low, low + WORD(t->cells, 0), value);
}

INLINE void table_close(const table *t)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = LOCAL_ITEM; cell < t->cells; cell += LOCAL_SIZE) {
        ulong sum = 0;
        for (uint copy = 0; copy < COPIES; copy++) {
            local const uint *low = t->shared + WORD(cell, copy + cell);
            sum += COUNTING ? *low : upsample(low[WORD(t->cells, 0)], *low);
        }
        if (sum)
            atom_add(t->totals + t->first + cell, (long)sum);
    }
}
