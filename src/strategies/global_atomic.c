#include "strategies/strategy.h"

static kmcl_table_plan plan(const kmcl_update_shape *shape)
{
    return (kmcl_table_plan){.groups = shape->groups, .tile_cells = shape->cells};
}

const kmcl_strategy kmcl_global_atomic = {
    .info = {"global_atomic", "one table in global memory, updated by atomics, with no merge"},
    .device_source = "#include \"strategies/global_atomic.cl\"",
    .plan = plan,
};
