/* The host side of kernels/labeling/sketch_search_gpu.cl and sketch_settle_gpu.cl. */
#include "labeling/sketch.h"

/* Tuned on an H100. */
enum {
    WARP_SIZE = 32,
    NARROWEST_PANEL = 16,
    WIDEST_PANEL = 64,
    /* The longest sketch that stays in registers. */
    HELD_PITCH = 128,
    QUEUE_ENTRIES = 2048,
    /* Smaller devices get smaller work-groups. */
    AMPLE_LOCAL_BYTES = 32768,
    ROW_COST = 300
};

/* How a work-group covers rows and panels; see kernels/labeling/sketch_scores_gpu.cl. */
typedef struct tiling {
    size_t local_size;
    size_t row_tiles;
    size_t column_warps;
    bool rows_held;
} tiling;

typedef struct tiled_kernel {
    const kmcl_kernel *kernel;
    size_t group_rows;
} tiled_kernel;

typedef struct gpu_scorer {
    tiled_kernel search;
    tiled_kernel settle;
    cl_mem undecided;
} gpu_scorer;

static size_t panel(const kmcl_context *context, size_t clusters)
{
    (void)context;
    return kmcl_clamp(kmcl_floor_power_of_two(2 * clusters - 1), NARROWEST_PANEL, WIDEST_PANEL);
}

static size_t cost(const kmcl_context *context, kmcl_sketch_shape shape, size_t padded_clusters)
{
    const size_t pair = context->tensor_cores ? shape.pitch / 10 : shape.width * 3 / 2;
    return ROW_COST + 16 * shape.pitch + padded_clusters * (pair + (shape.projected ? 4 : 8));
}

static tiling choose_tiling(const kmcl_context *context, const kmcl_sketch_state *state)
{
    const size_t largest = context->device.local_memory_bytes >= AMPLE_LOCAL_BYTES
                               ? context->local_size
                               : kmcl_min(context->local_size, 2 * (size_t)WARP_SIZE);
    if (state->sketcher.shape.pitch <= HELD_PITCH)
        return (tiling){kmcl_min(largest, 4 * (size_t)WARP_SIZE), context->tensor_cores ? 2 : 4, 1,
                        context->tensor_cores};
    /* Warps that share their rows keep them in the cache. */
    const size_t column_warps =
        kmcl_min(kmcl_floor_power_of_two(kmcl_min(state->panel_count, 4)), largest / WARP_SIZE);
    return (tiling){kmcl_min(largest, 2 * column_warps * WARP_SIZE), 4, column_warps, false};
}

static tiled_kernel build(kmcl_job *job, const kmcl_labeler *labeler,
                          const kmcl_sketch_state *state, tiling tiles, const char *file,
                          const char *name)
{
    kmcl_recipe recipe = kmcl_recipe_for_rows(labeler->rows);
    recipe.local_size = tiles.local_size;
    kmcl_define_scoring(&recipe, state);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(labeler->clusters));
    kmcl_recipe_define(&recipe, "ROW_TILES", tiles.row_tiles);
    kmcl_recipe_define(&recipe, "COLUMN_WARPS", tiles.column_warps);
    kmcl_recipe_define(&recipe, "ROWS_HELD", tiles.rows_held);
    kmcl_recipe_define(&recipe, "QUEUE_ENTRIES", QUEUE_ENTRIES);
    return (tiled_kernel){kmcl_kernel_of(job, recipe, file, name),
                          tiles.local_size / WARP_SIZE / tiles.column_warps * 16 * tiles.row_tiles};
}

static void prepare(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    if (job->context->local_size < WARP_SIZE)
        KMCL_JOB_FAIL(job, KMCL_ERROR_DEVICE, "labeling by sketches needs work-groups of %d",
                      WARP_SIZE);
    gpu_scorer *scorer = state->scorer = kmcl_host_array(job, 1, sizeof *scorer);
    if (!scorer)
        return;
    const tiling tiles = choose_tiling(job->context, state);
    scorer->search =
        build(job, labeler, state, tiles, "labeling/sketch_search_gpu.cl", "search_sketches");
    scorer->settle =
        build(job, labeler, state, tiles, "labeling/sketch_settle_gpu.cl", "settle_sketches");
    if (!state->sketcher.shape.projected)
        scorer->undecided =
            kmcl_device_array(job, 1 + kmcl_rows_in(labeler->rows, 0), sizeof(cl_uint));
}

static void launch_tiled(kmcl_job *job, tiled_kernel tiled, size_t count,
                         const kmcl_arguments *arguments)
{
    if (kmcl_ok(job))
        kmcl_launch(
            job, tiled.kernel,
            kmcl_items_for(job->context,
                           kmcl_divide_up(count, tiled.group_rows) * tiled.kernel->local_size, 1),
            arguments);
}

/* A projection cannot decide a row, only guess; so its search is left out when there are hints. */
static void label(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_sketch_state *state,
                  const kmcl_labeling_pass *pass, size_t chunk)
{
    const gpu_scorer *scorer = state->scorer;
    const size_t count = kmcl_rows_in(labeler->rows, chunk);
    const bool searches = !state->sketcher.shape.projected || !pass->hints;
    if (scorer->undecided)
        kmcl_fill(job, scorer->undecided, 0, sizeof(cl_uint));
    if (searches)
        launch_tiled(job, scorer->search, count,
                     KMCL_ARGUMENTS(KMCL_UINT(count), KMCL_SCORING_ARGUMENTS(state, chunk),
                                    KMCL_MEM(pass->labels[chunk]), KMCL_MEM(scorer->undecided)));
    launch_tiled(job, scorer->settle, count,
                 KMCL_ARGUMENTS(KMCL_MEM(labeler->rows->values[chunk]), KMCL_UINT(count),
                                KMCL_MEM(pass->centroids), KMCL_SCORING_ARGUMENTS(state, chunk),
                                KMCL_DOUBLE(state->sketcher.scale), KMCL_MEM(scorer->undecided),
                                KMCL_MEM(searches ? pass->labels[chunk] : pass->hints[chunk]),
                                KMCL_MEM(pass->labels[chunk])));
}

const kmcl_scorer kmcl_gpu_scorer = {panel, cost, prepare, label};
