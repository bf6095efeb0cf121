#include "strategies/strategy.h"

#include "base/sizes.h"

/* All tables are read and cleared in every iteration, so they should not outgrow the last cache by
 * much. Past the shape's limit they are tiled. */
constexpr size_t COMFORTABLE_BYTES = 64 * KMCL_MIB;

kmcl_table_plan kmcl_plan_global_tables(const kmcl_update_shape *shape, size_t per_group)
{
    kmcl_table_plan tables = {.groups = shape->groups};
    if (shape->groups_free) {
        const size_t fit = kmcl_min(COMFORTABLE_BYTES, shape->global_bytes) /
                           (shape->cells * sizeof(int64_t) * per_group);
        const size_t fewest = shape->local_size == 1 ? shape->groups : 1;
        tables.groups = kmcl_clamp(fit, fewest, shape->groups);
    }
    tables.global_tables = tables.groups * per_group;
    const size_t room = shape->global_bytes / sizeof(int64_t) / tables.global_tables;
    tables.tile_cells = kmcl_clamp(room / KMCL_CELL_ALIGNMENT * KMCL_CELL_ALIGNMENT,
                                   KMCL_CELL_ALIGNMENT, shape->cells);
    return tables;
}
