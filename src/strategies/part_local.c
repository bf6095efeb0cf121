#include "strategies/strategy.h"

#include "base/sizes.h"

/* Tuned on an H100. */
/* Copies keep a warp's atomics apart, but past this they cost occupancy. */
constexpr int COPIES_BYTES = 16384;
/* Counting needs few groups, and has little to do but its atomics. */
constexpr int COUNTING_COPIES_BYTES = 32768;
constexpr int WARP_SIZE = 32;
/* Below this, clearing and reducing a group's table outweighs its rows. */
constexpr int FEWEST_ROWS_PER_CLUSTER = 64;

static kmcl_table_plan plan(const kmcl_update_shape *shape)
{
    const size_t cell_bytes = shape->counting ? sizeof(uint32_t) : sizeof(uint64_t);
    const size_t room = shape->local_bytes / cell_bytes;
    kmcl_table_plan tables = {
        .groups = shape->groups,
        .tile_cells = kmcl_min(shape->cells, room / KMCL_CELL_ALIGNMENT * KMCL_CELL_ALIGNMENT),
    };
    const size_t copies_bytes = shape->counting ? COUNTING_COPIES_BYTES : COPIES_BYTES;
    const size_t copies = kmcl_min(room, copies_bytes / cell_bytes) / tables.tile_cells;
    tables.copies =
        kmcl_floor_power_of_two(kmcl_clamp(copies, 1, kmcl_min(shape->teams, WARP_SIZE)));
    tables.local_bytes = tables.tile_cells * tables.copies * cell_bytes;
    if (shape->groups_free) {
        const size_t worthwhile = shape->rows_per_cluster / FEWEST_ROWS_PER_CLUSTER;
        tables.groups =
            kmcl_min(shape->groups, kmcl_round_up(worthwhile + 1, shape->device->compute_units));
    }
    return tables;
}

const kmcl_strategy kmcl_part_local = {
    .info = {"part_local", "a table per work-group in local memory, updated by local atomics, then "
                           "reduced"},
    .device_source = "#include \"strategies/part_local.cl\"",
    .plan = plan,
};
