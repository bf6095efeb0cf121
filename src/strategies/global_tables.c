#include "strategies/strategy.h"

#include "base/sizes.h"
#include "primitives/reduce.h"

/* All tables are read and cleared in every iteration, so they should not outgrow the last cache by
 * much. Past the limit they are tiled. */
#define COMFORTABLE_BYTES (64 * KMCL_MIB)
#define LIMIT_BYTES (256 * KMCL_MIB)

kmcl_table_plan kmcl_plan_global_tables(const kmcl_context *context, const kmcl_update_shape *shape,
                                        size_t per_group)
{
    kmcl_table_plan tables = {.groups = shape->groups};
    if (shape->groups_free) {
        const size_t fit = COMFORTABLE_BYTES / (shape->cells * sizeof(cl_long) * per_group);
        const size_t fewest = context->cpu_kernels ? shape->groups : 1;
        tables.groups = kmcl_clamp(fit, fewest, shape->groups);
    }
    tables.global_tables = tables.groups * per_group;
    const size_t room = kmcl_min(LIMIT_BYTES, context->device.max_buffer_bytes / 2) /
                        sizeof(cl_long) / tables.global_tables;
    tables.tile_cells = kmcl_clamp(room / KMCL_CELL_ALIGNMENT * KMCL_CELL_ALIGNMENT,
                                   KMCL_CELL_ALIGNMENT, shape->cells);
    return tables;
}
