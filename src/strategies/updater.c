#include "strategies/updater.h"

constexpr size_t GLOBAL_TABLES_BYTES = 256 * KMCL_MIB;

constexpr int LABELS_AT_ONCE = 16;
/* Keeps neighbouring tables off each other's cache lines. */
constexpr int TABLE_GAP_CELLS = 16;
constexpr int LONG_ROW_FEATURES = 256;
/* Of local memory, for any kernel's small variables. */
constexpr int RESERVED_BYTES = 256;
/* Tuned on an H200. */
constexpr int MOST_TILES = 2;
constexpr int MOST_COUNTING_TILES = 8;
constexpr int TILED_ROWS_PER_CLUSTER = 4096;

kmcl_row_walk kmcl_update_walk(const kmcl_context *context, const kmcl_sums *sums,
                               kmcl_update_part part)
{
    const kmcl_rows *rows = sums->rows;
    const bool masses = part == KMCL_UPDATE_MASSES;
    kmcl_row_walk walk = {.team = masses ? 1 : kmcl_team_for_sums(context, sums),
                          .vector_length = LABELS_AT_ONCE};
    /* A team's rows wait for one another, so long rows, and few, are shared out more finely. */
    if (!masses && !context->cpu_kernels && rows->features >= LONG_ROW_FEATURES)
        walk.vector_length /= 4;
    while (walk.team > 1 && walk.vector_length > 1 &&
           kmcl_leaves_room(context, kmcl_rows_in(rows, 0) / walk.vector_length * walk.team))
        walk.vector_length /= 4;
    const size_t vectors = kmcl_divide_up(kmcl_rows_in(rows, 0), walk.vector_length);
    walk.items = kmcl_items_for(context, vectors * walk.team,
                                walk.vector_length * (masses ? 2 : 2 + rows->features));
    return walk;
}

void kmcl_check_update_settings(kmcl_job *job, const char *key,
                                const kmcl_update_settings *settings)
{
    const kmcl_device *device = &job->context->device;
    if (settings->local_size > device->max_local_size)
        KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION, "%s.local_size is %zu, but %s allows at most %zu",
                      key, settings->local_size, device->name, device->max_local_size);
}

static bool is_counting(const kmcl_updater *updater)
{
    return updater->part == KMCL_UPDATE_FIRST_MASSES && !updater->sums->rows->weights;
}

static const char *flaw_of(const kmcl_table_plan *tables, const kmcl_update_shape *shape)
{
    if (tables->groups == 0 || tables->groups > INT32_MAX / shape->local_size)
        return "groups must be at least 1, and make fewer than 2^31 work-items";
    if (!shape->groups_free && tables->groups != shape->groups)
        return "groups must stay as it is unless groups_free";
    if (tables->tile_cells == 0 || tables->tile_cells > shape->cells ||
        tables->tile_cells % KMCL_CELL_ALIGNMENT != 0)
        return "tile_cells must be a positive multiple of KMCL_CELL_ALIGNMENT, and at most cells";
    if (tables->global_tables > INT32_MAX)
        return "global_tables must be below 2^31";
    if (tables->local_bytes > shape->local_bytes)
        return "local_bytes is more than the device has";
    return nullptr;
}

static kmcl_updater plan_with(kmcl_job *job, const kmcl_strategy *strategy, const kmcl_sums *sums,
                              kmcl_update_part part, const kmcl_update_settings *settings,
                              kmcl_row_walk walk)
{
    const kmcl_context *context = job->context;
    kmcl_updater updater = {.strategy = strategy, .sums = sums, .part = part, .walk = walk};
    const size_t sums_start = sums->format.sums_start;
    updater.first_cell = part == KMCL_UPDATE_SUMS ? sums_start : 0;
    updater.cells = (part == KMCL_UPDATE_MASSES ? sums_start : sums->cells) - updater.first_cell;
    updater.local_size = settings->local_size ? settings->local_size : context->local_size;
    if (!settings->local_size && settings->global_size)
        while (settings->global_size % updater.local_size && updater.local_size > walk.team)
            updater.local_size /= 2;
    while (updater.local_size % updater.walk.team)
        updater.walk.team /= 2;
    if (settings->vector_length)
        updater.walk.vector_length = settings->vector_length;

    const size_t taken = RESERVED_BYTES + walk.group_bytes + walk.item_bytes * updater.local_size;
    const kmcl_update_shape shape = {
        .device = &context->device.info,
        .local_bytes = context->device.local_memory_bytes - taken,
        .global_bytes = kmcl_min(kmcl_table_room(job, GLOBAL_TABLES_BYTES),
                                 context->device.max_buffer_bytes / 2),
        .cells = updater.cells,
        .groups =
            kmcl_divide_up(settings->global_size ? settings->global_size : kmcl_max(walk.items, 1),
                           updater.local_size),
        .local_size = updater.local_size,
        .teams = updater.local_size / updater.walk.team,
        .groups_free = !settings->global_size,
        .counting = is_counting(&updater),
        .rows_per_cluster = kmcl_rows_in(sums->rows, 0) / sums->clusters,
    };
    updater.tables = strategy->plan(&shape);
    const char *flaw = flaw_of(&updater.tables, &shape);
    if (flaw)
        KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION, "the plan of the strategy %s cannot run: %s",
                      strategy->info.name, flaw);
    updater.walk.items = updater.tables.groups * updater.local_size;
    return updater;
}

kmcl_updater kmcl_updater_plan(kmcl_job *job, const kmcl_sums *sums, kmcl_update_part part,
                               const kmcl_update_settings *settings, kmcl_row_walk walk)
{
    if (settings->strategy)
        return plan_with(job, kmcl_strategy_named(settings->strategy), sums, part, settings, walk);
    const kmcl_updater apart =
        plan_with(job, job->context->cpu_kernels ? &kmcl_part_private : &kmcl_part_local, sums,
                  part, settings, walk);
    /* Where a table is too large to keep apart, rows seldom meet in a cell. Two tiles still pay
     * if the clusters are large, and more if only labels are read. */
    const size_t most_tiles = is_counting(&apart) ? MOST_COUNTING_TILES
                              : sums->rows->count / sums->clusters >= TILED_ROWS_PER_CLUSTER
                                  ? MOST_TILES
                                  : 1;
    const bool tiles_pay = !job->context->cpu_kernels && part != KMCL_UPDATE_FUSED &&
                           apart.cells <= most_tiles * apart.tables.tile_cells;
    return kmcl_updater_fits(&apart) || tiles_pay
               ? apart
               : plan_with(job, &kmcl_global_atomic, sums, part, settings, walk);
}

kmcl_recipe kmcl_updater_recipe(const kmcl_updater *updater)
{
    kmcl_recipe recipe = (updater->part == KMCL_UPDATE_MASSES
                              ? kmcl_recipe_for_masses
                              : kmcl_recipe_for_sums)(updater->sums, updater->walk.team);
    recipe.local_size = updater->local_size;
    kmcl_recipe_define(&recipe, "VECTOR_LENGTH", updater->walk.vector_length);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(updater->sums->clusters));
    kmcl_recipe_define(&recipe, "TILED", !kmcl_updater_fits(updater));
    kmcl_recipe_define(&recipe, "COPIES", updater->tables.copies);
    kmcl_recipe_define(&recipe, "COUNTING", is_counting(updater));
    recipe.text = updater->strategy->device_source;
    return recipe;
}

static kmcl_tile tile_at(const kmcl_updater *updater, size_t offset)
{
    const kmcl_table_plan *tables = &updater->tables;
    return (kmcl_tile){.first = (cl_uint)(updater->first_cell + offset),
                       .cells = (cl_uint)kmcl_min(tables->tile_cells, updater->cells - offset),
                       .stride = (cl_uint)(tables->tile_cells + TABLE_GAP_CELLS)};
}

/* Measurements of the launches up to the next call carry this strategy, or none. */
static void attribute_launches(kmcl_job *job, const kmcl_updater *updater)
{
    job->stamp.strategy = updater ? updater->strategy->info.name : "";
    job->stamp.vector_length = updater ? updater->walk.vector_length : 0;
}

void kmcl_launch_on_tile(kmcl_job *job, kmcl_updater *updater, const kmcl_kernel *kernel,
                         size_t chunk, size_t cell, kmcl_arguments *arguments)
{
    const kmcl_tile tile = tile_at(updater, cell);
    const kmcl_sums *sums = updater->sums;
    if (updater->tables.global_tables && !updater->scratch)
        updater->scratch =
            kmcl_device_zeros(job, updater->tables.global_tables * tile.stride, sizeof(cl_long));
    const size_t local_bytes = kmcl_max(sizeof(cl_long), updater->tables.local_bytes);
    const kmcl_arguments *table =
        KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(sums->rows, chunk)), KMCL_STRUCT(sums->format),
                       KMCL_MEM(sums->totals), KMCL_MEM(updater->scratch), KMCL_LOCAL(local_bytes),
                       KMCL_STRUCT(tile));
    kmcl_arguments_append(arguments, table);
    attribute_launches(job, updater);
    kmcl_launch(job, kernel, updater->walk.items, arguments);
    attribute_launches(job, nullptr);
}

void kmcl_combine_tile(kmcl_job *job, const kmcl_updater *updater, size_t cell)
{
    const kmcl_tile tile = tile_at(updater, cell);
    if (!updater->scratch)
        return;
    attribute_launches(job, updater);
    const size_t count = updater->tables.global_tables;
    if (updater->part == KMCL_UPDATE_FUSED && updater->sums->format.visits_start)
        kmcl_reduce_visited(job, updater->sums, updater->scratch, count, tile.stride);
    else
        kmcl_reduce_tables(job, updater->scratch, count, tile.stride, tile.cells,
                           updater->sums->totals, tile.first);
    attribute_launches(job, nullptr);
}

void kmcl_update_chunk(kmcl_job *job, kmcl_updater *updater, const cl_mem *previous,
                       const cl_mem *labels, size_t chunk, cl_mem counts, size_t count)
{
    const kmcl_rows *rows = updater->sums->rows;
    if (!updater->kernel) {
        const bool masses = updater->part != KMCL_UPDATE_SUMS;
        const bool sums = !masses || updater->part == KMCL_UPDATE_BOTH;
        kmcl_recipe recipe = kmcl_updater_recipe(updater);
        kmcl_recipe_define(&recipe, "MASSES", masses);
        kmcl_recipe_define(&recipe, "SUMS", sums);
        updater->kernel = kmcl_kernel_of(job, recipe, "strategies/update.cl",
                                         !sums     ? "update_masses"
                                         : !masses ? "update_sums"
                                                   : "update_both");
    }
    for (size_t cell = 0; kmcl_ok(job) && cell < updater->cells;
         cell += updater->tables.tile_cells) {
        const bool is_last = cell + updater->tables.tile_cells >= updater->cells;
        kmcl_launch_on_tile(job, updater, updater->kernel, chunk, cell,
                            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]),
                                           KMCL_UINT(kmcl_rows_in(rows, chunk)),
                                           KMCL_MEM(previous[chunk]), KMCL_MEM(labels[chunk]),
                                           KMCL_UINT(is_last), KMCL_MEM(counts), KMCL_UINT(count)));
        if (!kmcl_updater_fits(updater) || chunk + 1 == rows->chunks)
            kmcl_combine_tile(job, updater, cell);
    }
}

void kmcl_launch_fused(kmcl_job *job, kmcl_updater *updater, const kmcl_kernel *kernel,
                       size_t chunk, kmcl_arguments *arguments)
{
    kmcl_launch_on_tile(job, updater, kernel, chunk, 0, arguments);
}

void kmcl_combine_fused(kmcl_job *job, const kmcl_updater *updater)
{
    kmcl_combine_tile(job, updater, 0);
}
