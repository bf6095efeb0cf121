#include "strategies/strategy.h"

static kmcl_table_plan plan(const kmcl_update_shape *shape)
{
    return kmcl_plan_global_tables(shape, 1);
}

const kmcl_strategy kmcl_part_global = {
    .info = {"part_global", "a table per work-group in global memory, updated by atomics, then "
                            "reduced"},
    .device_source = "#include \"strategies/part_global.cl\"",
    .plan = plan,
};
