/* A table per work-group in global memory, so that only a group's own work-items contend. */
#include "strategies/table.cl"

INLINE void table_open(table *t)
{
    t->scratch += get_group_id(0) * t->stride;
}

INLINE void table_add(const table *t, uint cell, long value)
{
    if (value)
        atom_add(t->scratch + cell, value);
}

INLINE void table_close(const table *t)
{
}
