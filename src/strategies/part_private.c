#include "strategies/strategy.h"

#include "base/sizes.h"

/* Tuned on Zen 5. */
constexpr int MOST_COPIES = 8;
constexpr int COPIES_CELLS = 8192;
constexpr int ROWS_PER_COPIED_CELL = 64;

static kmcl_table_plan plan(const kmcl_update_shape *shape)
{
    const size_t worthwhile =
        kmcl_min(COPIES_CELLS / shape->cells, shape->rows_per_cluster / ROWS_PER_COPIED_CELL);
    const bool takes_turns = shape->counting && shape->local_size == 1 && worthwhile >= MOST_COPIES;
    const size_t copies = takes_turns ? MOST_COPIES : 1;
    kmcl_table_plan tables = kmcl_plan_global_tables(shape, shape->teams * copies);
    /* The first such team adds to the totals, so a lone one needs no tiles. */
    if (tables.global_tables == 1)
        tables = (kmcl_table_plan){.groups = 1, .tile_cells = shape->cells};
    else if (shape->teams * copies == 1)
        tables.global_tables--;
    tables.copies = copies;
    return tables;
}

const kmcl_strategy kmcl_part_private = {
    .info = {"part_private", "a table per work-item, updated without atomics, then reduced"},
    .device_source = "#include \"strategies/part_private.cl\"",
    .plan = plan,
};
