/* One table in global memory: the totals themselves. */
#include "strategies/table.cl"

INLINE void table_open(table *t)
{
}

INLINE void table_add(const table *t, uint cell, long value)
{
    if (value)
        atom_add(t->totals + t->first + cell, value);
}

INLINE void table_close(const table *t)
{
}
