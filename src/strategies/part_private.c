#include "strategies/strategy.h"

static kmcl_table_plan plan(const kmcl_context *context, const kmcl_update_shape *shape)
{
    const kmcl_table_plan tables = kmcl_plan_global_tables(context, shape, shape->teams);
    /* A lone team has the totals to itself. */
    if (tables.global_tables == 1)
        return (kmcl_table_plan){.groups = 1, .tile_cells = shape->cells};
    return tables;
}

const kmcl_strategy kmcl_part_private = {
    .info = {"part_private", "a table per work-item, updated without atomics, then reduced"},
    .device_source = "strategies/part_private.cl",
    .plan = plan,
};
