/* The host side of kernels/labeling/search_gpu.cl and sketch_settle_gpu.cl. */
#include "labeling/sketch.h"

/* Tuned on an H200. */
constexpr int WARP_SIZE = 32;
constexpr int NARROWEST_PANEL = 16;
constexpr int WIDEST_PANEL = 64;
constexpr int QUEUE_STEPS = 4;
/* Smaller devices get smaller work-groups. */
constexpr int AMPLE_LOCAL_BYTES = 32768;
constexpr int STAGES = 4;
/* Groups that hold a panel live longer, so that loading it pays. */
constexpr int HOLDING_GROUPS_PER_UNIT = 12;
/* Shorter sketches leave the tensor cores idle either way. */
constexpr int WARP_GROUP_PITCH = 64;
/* Small, so that few centroids spread over many compute units. */
constexpr int ARRANGING_GROUP = 64;
/* Two panels at once halve the waits, but may need one more for padding. */
constexpr int FEWEST_PAIRED_PANELS = 4;
/* What settling leaves of local memory; in float64, half as much. */
constexpr int PLAIN_SLAB_STEPS = 4;
constexpr int ROW_COST = 300;
/* From here on, ranking the scores costs more than a distance to each guess. */
constexpr int MANY_CLUSTERS = 5000;
constexpr int MANY_CLUSTERS_FOR_FEW_ROWS = 1024;
/* centroid_extents in the kernels. */
constexpr int LARGEST_BYTES = 3 * sizeof(cl_uint);

/* The macros of kernels/labeling/scores_gpu.cl and its neighbours. */
typedef struct tiling {
    const char *scores;
    size_t local_size;
    size_t row_tiles;
    size_t panels_at_once;
    size_t slab_steps;
    size_t slots;
    bool holds_panel;
} tiling;

typedef struct tiled_kernel {
    const kmcl_kernel *kernel;
    size_t group_rows;
    size_t most_groups_per_unit;
} tiled_kernel;

typedef struct gpu_scorer {
    tiled_kernel search;
    tiled_kernel settle;
} gpu_scorer;

static bool is_held(kmcl_sketch_shape shape)
{
    return shape.pitch <= KMCL_HELD_PITCH;
}

/* Rows that do not stay in registers are fetched again for each set of panels. */
static size_t panels_at_once(kmcl_sketch_shape shape, size_t panels)
{
    if (is_held(shape))
        return panels >= FEWEST_PAIRED_PANELS ? 2 : 1;
    return kmcl_divide_up(panels, kmcl_divide_up(panels, 4));
}

static bool has_ample_memory(const kmcl_context *context)
{
    return context->device.local_memory_bytes >= AMPLE_LOCAL_BYTES;
}

static kmcl_panel_layout layout(const kmcl_context *context, kmcl_sketch_shape shape,
                                size_t clusters)
{
    const size_t widest = has_ample_memory(context) ? WIDEST_PANEL : WIDEST_PANEL / 2;
    const size_t panel =
        kmcl_clamp(kmcl_floor_power_of_two(2 * clusters - 1), NARROWEST_PANEL, widest);
    const size_t count = kmcl_divide_up(clusters, panel);
    if (context->warp_groups && panel == WIDEST_PANEL && shape.pitch >= WARP_GROUP_PITCH)
        return (kmcl_panel_layout){panel, kmcl_round_up(count, panels_at_once(shape, count)), true,
                                   1};
    return (kmcl_panel_layout){panel, count, false, 1};
}

static size_t cost(const kmcl_context *context, kmcl_sketch_shape shape, size_t padded_clusters)
{
    const size_t pair = context->warp_groups    ? shape.pitch / 12
                        : context->tensor_cores ? shape.pitch / 5
                                                : shape.width * 3 / 2;
    return ROW_COST + 16 * shape.pitch + padded_clusters * (pair + (shape.projected ? 3 : 4));
}

/* A projection's search only guesses, which needs the lowest score's centroid. */
static bool searches_one_panel(const kmcl_sketch_state *state)
{
    const kmcl_sketch_shape shape = state->sketcher.shape;
    return state->layout.count == 1 && !shape.projected && is_held(shape);
}

static tiling choose_tiling(const kmcl_context *context, const kmcl_sketch_state *state)
{
    const kmcl_sketch_shape shape = state->sketcher.shape;
    const bool held = is_held(shape);
    const size_t at_once = panels_at_once(shape, state->layout.count);
    /* As many warps as the scores leave registers for. */
    if (state->layout.warp_groups)
        return (tiling){.scores = "labeling/scores_wgmma.cl",
                        .local_size = held || at_once == 1 ? 512
                                      : at_once == 2       ? 384
                                                           : 256,
                        .row_tiles = 1,
                        .panels_at_once = at_once,
                        .slab_steps = held ? kmcl_divide_up(shape.pitch, 32) : 2,
                        .slots = 8};
    const size_t warps = has_ample_memory(context) ? 4 : 2;
    return (tiling){
        .scores = context->tensor_cores ? "labeling/scores_mma.cl" : "labeling/scores_plain.cl",
        .local_size = kmcl_min(context->local_size, warps * WARP_SIZE),
        .row_tiles = context->tensor_cores && held ? 2 : 4,
        .slab_steps = state->sketcher.rows->precision == KMCL_FLOAT32 ? PLAIN_SLAB_STEPS
                                                                      : PLAIN_SLAB_STEPS / 2,
        .panels_at_once = 1,
        .slots = !context->tensor_cores || !held ? 1
                 : state->layout.count > 2       ? 8
                                                 : 4};
}

static tiled_kernel build(kmcl_job *job, const kmcl_labeler *labeler,
                          const kmcl_sketch_state *state, tiling tiles, const char *file,
                          const char *name)
{
    if (job->context->local_size < WARP_SIZE)
        KMCL_JOB_FAIL(job, KMCL_ERROR_DEVICE, "labeling by sketches needs work-groups of %d",
                      WARP_SIZE);
    kmcl_recipe recipe = kmcl_recipe_for_rows(labeler->rows);
    recipe.local_size = tiles.local_size;
    kmcl_define_scoring(&recipe, state);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(labeler->clusters));
    kmcl_recipe_define(&recipe, "ROW_TILES", tiles.row_tiles);
    kmcl_recipe_define(&recipe, "PANELS_AT_ONCE", tiles.panels_at_once);
    kmcl_recipe_define(&recipe, "SLAB_STEPS", tiles.slab_steps);
    kmcl_recipe_define(&recipe, "STAGES", STAGES);
    kmcl_recipe_define(&recipe, "HOLDS_PANEL", tiles.holds_panel);
    /* Where slots tie, the guess may be poor, which only a search that sets limits can afford. */
    kmcl_recipe_define(
        &recipe, "SLOTS",
        state->sketcher.shape.projected ? 1 : kmcl_min(tiles.slots, state->layout.panel / 4));
    kmcl_recipe_define(&recipe, "QUEUE_STEPS", QUEUE_STEPS);
    kmcl_recipe_add(&recipe, tiles.scores);
    /* A group of Hopper's fills a compute unit, and keeps its ring of centroids going. */
    const size_t most_groups = state->layout.warp_groups ? 1
                               : tiles.holds_panel       ? HOLDING_GROUPS_PER_UNIT
                                                         : SIZE_MAX;
    return (tiled_kernel){kmcl_kernel_of(job, recipe, file, name),
                          tiles.local_size / WARP_SIZE * 16 * tiles.row_tiles, most_groups};
}

typedef struct gpu_arranger {
    cl_mem sketches; /* of the centroids, before they are laid out */
    const kmcl_kernel *kernel;
    cl_mem next_largest;
    cl_mem undecided; /* NULL unless the search lists rows */
} gpu_arranger;

static void prepare_panels(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    gpu_arranger *arranger = state->arranger = kmcl_host_array(job, 1, sizeof *arranger);
    if (!arranger)
        return;
    arranger->sketches =
        kmcl_device_array(job, labeler->clusters, state->sketcher.shape.pitch * sizeof(cl_ushort));
    arranger->next_largest = kmcl_device_zeros(job, 1, LARGEST_BYTES);
    state->largest = kmcl_device_array(job, 1, LARGEST_BYTES);
    kmcl_recipe recipe = kmcl_sketching_recipe(&state->sketcher);
    recipe.local_size = kmcl_min(job->context->local_size, ARRANGING_GROUP);
    kmcl_define_layout(&recipe, state->layout);
    arranger->kernel =
        kmcl_kernel_of(job, recipe, "labeling/sketch_arrange.cl", "arrange_centroids");
}

static void arrange(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state,
                    const kmcl_labeling_pass *pass)
{
    gpu_arranger *arranger = state->arranger;
    const size_t padded = state->layout.count * state->layout.panel;
    cl_mem zeroed = arranger->next_largest;
    arranger->next_largest = state->largest;
    state->largest = zeroed;
    kmcl_sketch_with(job, &state->sketcher, arranger->kernel,
                     kmcl_sketching_items(job->context, &state->sketcher, padded), pass->centroids,
                     labeler->clusters,
                     KMCL_ARGUMENTS(KMCL_MEM(arranger->sketches), KMCL_UINT(padded),
                                    KMCL_MEM(state->panels), KMCL_MEM(state->biases),
                                    KMCL_MEM(state->largest), KMCL_MEM(arranger->next_largest),
                                    KMCL_MEM(arranger->undecided)));
}

static void prepare(kmcl_job *job, kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    gpu_scorer *scorer = state->scorer = kmcl_host_array(job, 1, sizeof *scorer);
    if (!scorer)
        return;
    const tiling tiles = choose_tiling(job->context, state);
    tiling searching = tiles;
    searching.holds_panel = searches_one_panel(state);
    scorer->search = build(job, labeler, state, searching,
                           searching.holds_panel ? "labeling/sketch_search_panel_gpu.cl"
                                                 : "labeling/sketch_search_gpu.cl",
                           "search_sketches");
    scorer->settle =
        build(job, labeler, state, tiles, "labeling/sketch_settle_gpu.cl", "settle_sketches");
    if (!state->sketcher.shape.projected)
        ((gpu_arranger *)state->arranger)->undecided =
            kmcl_device_array(job, 1 + kmcl_rows_in(labeler->rows, 0), sizeof(cl_uint2));
}

static void launch_tiled(kmcl_job *job, tiled_kernel tiled, size_t count,
                         const kmcl_arguments *arguments)
{
    if (!kmcl_ok(job))
        return;
    const size_t groups =
        kmcl_min(kmcl_divide_up(count, tiled.group_rows),
                 kmcl_times(job->context->device.info.compute_units, tiled.most_groups_per_unit));
    kmcl_launch(job, tiled.kernel,
                kmcl_items_for(job->context, groups * tiled.kernel->local_size, 1), arguments);
}

static bool settles_alone(const kmcl_context *context, const kmcl_labeler *labeler,
                          const kmcl_sketch_state *state)
{
    const size_t rows = labeler->rows->count;
    const bool held = is_held(state->sketcher.shape);
    const bool few_rows = kmcl_leaves_room(context, held ? rows / 2 : 2 * rows);
    return labeler->clusters >= (few_rows ? MANY_CLUSTERS_FOR_FEW_ROWS : MANY_CLUSTERS);
}

/* A projection cannot decide a row, only guess; so its search is left out when there are guesses.
 * So is one among many clusters. */
static void label(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_sketch_state *state,
                  const kmcl_labeling_pass *pass, size_t chunk)
{
    const gpu_scorer *scorer = state->scorer;
    const size_t count = kmcl_rows_in(labeler->rows, chunk);
    cl_mem undecided = pass->has_guesses && settles_alone(job->context, labeler, state)
                           ? nullptr
                           : ((const gpu_arranger *)state->arranger)->undecided;
    if (undecided && chunk > 0)
        kmcl_fill(job, undecided, 0, sizeof(cl_uint));
    if (undecided || !pass->has_guesses)
        launch_tiled(job, scorer->search, count,
                     KMCL_ARGUMENTS(KMCL_UINT(count), KMCL_UINT(labeler->clusters),
                                    KMCL_SCORING_ARGUMENTS(state, chunk), KMCL_MEM(undecided),
                                    KMCL_UINT(pass->has_guesses),
                                    KMCL_PASS_ARGUMENTS(pass, chunk)));
    launch_tiled(job, scorer->settle, count,
                 KMCL_ARGUMENTS(KMCL_MEM(labeler->rows->values[chunk]), KMCL_UINT(count),
                                KMCL_MEM(pass->centroids), KMCL_SCORING_ARGUMENTS(state, chunk),
                                KMCL_DOUBLE(state->sketcher.scale), KMCL_MEM(undecided),
                                KMCL_PASS_ARGUMENTS(pass, chunk)));
}

static void prepare_screen(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    tiled_kernel *kernel = state->scorer = kmcl_host_array(job, 1, sizeof *kernel);
    if (kernel)
        *kernel = build(job, labeler, state, choose_tiling(job->context, state),
                        "labeling/screen_gpu.cl", "screen_rows");
}

static void screen(kmcl_job *job, const kmcl_sketch_state *state, size_t count,
                   kmcl_arguments *arguments)
{
    launch_tiled(job, *(const tiled_kernel *)state->scorer, count, arguments);
}

const kmcl_scorer kmcl_gpu_scorer = {layout,  cost,  prepare_panels, arrange,
                                     prepare, label, prepare_screen, screen};
