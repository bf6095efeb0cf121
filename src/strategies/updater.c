#include "strategies/updater.h"

enum {
    LABELS_AT_ONCE = 16,
    /* Keeps neighbouring tables off each other's cache lines. */
    TABLE_GAP_CELLS = 16,
    /* A team's rows wait for one another, so long rows are shared out more finely. */
    LONG_ROW_FEATURES = 256
};

kmcl_row_walk kmcl_update_walk(const kmcl_context *context, const kmcl_sums *sums,
                               kmcl_update_part part)
{
    const kmcl_rows *rows = sums->rows;
    const bool masses = part == KMCL_UPDATE_MASSES;
    const bool finely = !masses && !context->cpu_kernels && rows->features >= LONG_ROW_FEATURES;
    kmcl_row_walk walk = {.team = masses ? 1 : kmcl_team_for_sums(context, sums),
                          .vector_length = finely ? LABELS_AT_ONCE / 4 : LABELS_AT_ONCE};
    const size_t vectors = kmcl_divide_up(kmcl_rows_in(rows, 0), walk.vector_length);
    walk.items = kmcl_items_for(context, vectors * walk.team,
                                walk.vector_length * (masses ? 2 : 2 + rows->features));
    return walk;
}

kmcl_updater kmcl_updater_plan(const kmcl_context *context, const kmcl_strategy *strategy,
                               const kmcl_sums *sums, kmcl_update_part part,
                               const kmcl_update_settings *settings, kmcl_row_walk walk)
{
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

    const kmcl_update_shape shape = {
        .cells = updater.cells,
        .groups = kmcl_divide_up(settings->global_size ? settings->global_size : walk.items,
                                 updater.local_size),
        .teams = updater.local_size / updater.walk.team,
        .groups_free = !settings->global_size,
        .rows_per_cluster = kmcl_rows_in(sums->rows, 0) / sums->clusters,
    };
    updater.tables = strategy->plan(context, &shape);
    updater.walk.items = updater.tables.groups * updater.local_size;
    return updater;
}

kmcl_recipe kmcl_updater_recipe(const kmcl_updater *updater)
{
    kmcl_recipe recipe = kmcl_recipe_for_sums(updater->sums, updater->walk.team);
    recipe.local_size = updater->local_size;
    kmcl_recipe_define(&recipe, "VECTOR_LENGTH", updater->walk.vector_length);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(updater->sums->clusters));
    kmcl_recipe_define(&recipe, "TILED", !kmcl_updater_fits(updater));
    kmcl_recipe_define(&recipe, "LOCAL_COPIES", updater->tables.local_copies);
    kmcl_recipe_add(&recipe, updater->strategy->device_source);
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

static void launch_on_tile(kmcl_job *job, kmcl_updater *updater, const kmcl_kernel *kernel,
                           size_t chunk, kmcl_tile tile, kmcl_arguments *arguments)
{
    const kmcl_sums *sums = updater->sums;
    if (updater->tables.global_tables && !updater->scratch)
        updater->scratch =
            kmcl_device_zeros(job, updater->tables.global_tables * tile.stride, sizeof(cl_long));
    const size_t local_bytes =
        kmcl_max(1, tile.cells * updater->tables.local_copies) * sizeof(cl_long);
    const kmcl_arguments *table =
        KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(sums->rows, chunk)), KMCL_STRUCT(sums->format),
                       KMCL_MEM(sums->totals), KMCL_MEM(updater->scratch), KMCL_LOCAL(local_bytes),
                       KMCL_STRUCT(tile));
    kmcl_arguments_append(arguments, table);
    attribute_launches(job, updater);
    kmcl_launch(job, kernel, updater->walk.items, arguments);
    attribute_launches(job, NULL);
}

static void combine_tile(kmcl_job *job, const kmcl_updater *updater, kmcl_tile tile)
{
    if (!updater->tables.global_tables)
        return;
    attribute_launches(job, updater);
    kmcl_reduce_tables(job, updater->scratch, updater->tables.global_tables, tile.stride,
                       tile.cells, updater->sums->totals, tile.first);
    attribute_launches(job, NULL);
}

void kmcl_update(kmcl_job *job, kmcl_updater *updater, const cl_mem *previous, const cl_mem *labels)
{
    const kmcl_rows *rows = updater->sums->rows;
    if (!updater->kernel) {
        const bool masses = updater->part == KMCL_UPDATE_MASSES;
        kmcl_recipe recipe = kmcl_updater_recipe(updater);
        kmcl_recipe_define(&recipe, "MASSES", masses);
        updater->kernel = kmcl_kernel_of(job, recipe, "strategies/update.cl",
                                         masses ? "update_masses" : "update_sums");
    }
    for (size_t offset = 0; offset < updater->cells; offset += updater->tables.tile_cells) {
        const kmcl_tile tile = tile_at(updater, offset);
        for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
            launch_on_tile(job, updater, updater->kernel, chunk, tile,
                           KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]),
                                          KMCL_UINT(kmcl_rows_in(rows, chunk)),
                                          KMCL_MEM(previous[chunk]), KMCL_MEM(labels[chunk])));
        combine_tile(job, updater, tile);
    }
}

void kmcl_launch_fused(kmcl_job *job, kmcl_updater *updater, const kmcl_kernel *kernel,
                       size_t chunk, kmcl_arguments *arguments)
{
    launch_on_tile(job, updater, kernel, chunk, tile_at(updater, 0), arguments);
}

void kmcl_combine_fused(kmcl_job *job, const kmcl_updater *updater)
{
    combine_tile(job, updater, tile_at(updater, 0));
}
