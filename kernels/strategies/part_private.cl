/* Counters that one work-item has to itself, so no atomics: a table per team in global memory, of
 * which each member owns its features. The first of teams that work alone in
 * their groups has the totals for its table.
 *
 * An addition to a cell waits for the one before, so a team may take turns between COPIES tables.
 */
#include "strategies/table.cl"

#define TABLE_ADDS_VECTORS

INLINE void table_open(table *t)
{
    const int own = (int)(ITEM / TEAM) - (LOCAL_SIZE == TEAM && COPIES == 1);
    t->scratch = own < 0 ? t->totals + t->first : t->scratch + (size_t)own * COPIES * t->stride;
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
