/* Counters that one work-item has to itself, so no atomics: a table per team in global memory, of
 * which each member owns its features. A lone team needs no table but the totals. */
#include "strategies/table.cl"

#define TABLE_ADDS_VECTORS

INLINE void table_open(table *t)
{
    t->scratch = t->scratch ? t->scratch + (size_t)(ITEM / TEAM) * t->stride : t->totals + t->first;
}

INLINE void table_add(const table *t, uint cell, long value)
{
    t->scratch[cell] += value;
}

INLINE void table_add_vector(const table *t, uint cell, sum_longs values)
{
    *(global sum_longs *)(t->scratch + cell) += values;
}

INLINE void table_close(const table *t)
{
}
