/* Counters that one work-item has to itself, so no atomics: a table per team in global memory, of
 * which each member owns its features. A lone team needs no table but the totals.
 *
 * An addition to a cell waits for the one before, so a team may take turns between COPIES tables.
 */
#include "strategies/table.cl"

#define TABLE_ADDS_VECTORS

INLINE void table_open(table *t)
{
    t->scratch =
        t->scratch ? t->scratch + (size_t)(ITEM / TEAM) * COPIES * t->stride : t->totals + t->first;
}

INLINE void table_add(const table *t, uint cell, long value)
{
    (t->scratch + t->turn % COPIES * t->stride)[cell] += value;
}

INLINE void table_add_vector(const table *t, uint cell, sum_longs values)
{
    *(global sum_longs *)(t->scratch + cell) += values;
}

INLINE void table_close(const table *t)
{
}
