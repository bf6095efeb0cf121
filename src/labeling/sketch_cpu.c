/* The host side of kernels/labeling/sketch_cpu.cl. */
#include "labeling/sieve.h"
#include "labeling/sketch.h"

/* Tuned on Zen 5. */
constexpr int SMALL_BATCH_ROWS = 16;
constexpr int LARGE_BATCH_ROWS = 64;
/* From here on, fetching a panel costs more than keeping more scores. */
constexpr int LONG_SKETCH = 256;
/* With no more, looking through them all is faster than through their minima first. */
constexpr int FEW_PANELS = 4;
/* Shorter sketches are scored faster than many scores are stored. */
constexpr int LONGEST_RESCORED = 32;
constexpr int FEWEST_RESCORED_PANELS = 8;
/* The minima of this many groups are worth a look for every row. */
constexpr int FEWEST_GROUPS = 12;
constexpr int LARGEST_GROUP = 8;
/* Zooming costs two operations a score, and saves distances where centroids are few. */
constexpr int SHORTEST_ZOOMED = 48;
constexpr int ZOOMED_CLUSTERS_PER_FEATURE = 2;
constexpr int ROW_COST = 55;
constexpr int BOUNDING_COST = 10;
/* Tuned on Zen 3. A cheaper search is no slower than one by boxes; and with fewer rows, ordering
 * the centroids takes much of a pass. */
constexpr int LEAST_BOXED_COST = 1500;
constexpr int LEAST_BOXED_ROWS_PER_CLUSTER = 16;
/* In vectors; and the part of the centroids that padding may add. */
constexpr int NARROWEST_FAST_PANEL = 4;
constexpr int SLIGHT_PADDING = 32;
/* See COLUMN_BITS in the kernels. */
constexpr int MOST_RANKED_COLUMNS = 256;
/* shared_limits in the kernels. */
constexpr int LIMITS_BYTES = 16;

typedef struct cpu_scorer {
    kmcl_recipe recipe;
    cl_mem scores;
    size_t pitch;              /* vectors in a row of scores */
    const cl_mem *pair_bounds; /* per row; may be NULL */
} cpu_scorer;

typedef struct cpu_arranger {
    const kmcl_kernel *kernel; /* built on first use, since a loop of passes needs none */
    size_t items;
    cl_mem sketches;
    bool zooms;
    cl_mem travels;      /* NULL unless pairs are bounded */
    cl_mem order, boxes; /* both may be NULL */
} cpu_arranger;

static bool rescores(kmcl_sketch_shape shape, size_t panels)
{
    return shape.width <= LONGEST_RESCORED &&
           panels >= kmcl_max(FEWEST_RESCORED_PANELS, shape.width * (shape.projected ? 2 : 1) / 2);
}

/* The panels that share a vector of minima. */
static size_t group_panels(kmcl_sketch_shape shape, size_t panels)
{
    const size_t worthwhile = panels / kmcl_max(FEWEST_GROUPS, 2 * shape.width);
    return rescores(shape, panels)
               ? kmcl_floor_power_of_two(kmcl_clamp(worthwhile, 1, LARGEST_GROUP))
               : 1;
}

/* As wide as the registers allow, unless a narrower one saves padding. */
static kmcl_panel_layout layout(const kmcl_context *context, kmcl_sketch_shape shape,
                                size_t clusters)
{
    const size_t needed = kmcl_divide_up(clusters, context->lanes);
    const size_t widest = context->lanes == 16 ? 4 : 6;
    size_t vectors = kmcl_divide_up(needed, kmcl_divide_up(needed, widest));
    for (size_t narrower = vectors - 1; narrower >= NARROWEST_FAST_PANEL; narrower--)
        if (kmcl_round_up(needed, narrower) + needed / SLIGHT_PADDING <
            kmcl_round_up(needed, vectors))
            vectors = narrower;
    const size_t panels = kmcl_divide_up(needed, vectors);
    const size_t group = group_panels(shape, panels);
    return (kmcl_panel_layout){
        .panel = vectors * context->lanes, .count = kmcl_round_up(panels, group), .group = group};
}

static kmcl_search_price price_of(const kmcl_context *context, kmcl_sketch_shape shape, size_t step)
{
    return (kmcl_search_price){.row = ROW_COST + (float)shape.width / 2,
                               .centroid = (float)(shape.width + 3) / (float)context->lanes,
                               .bounding = BOUNDING_COST,
                               .step = (cl_uint)step};
}

static size_t cost(const kmcl_context *context, kmcl_sketch_shape shape, size_t padded_clusters)
{
    return kmcl_search_cost(price_of(context, shape, 1), padded_clusters);
}

static bool has_few_panels(const kmcl_sketch_state *state)
{
    const kmcl_panel_layout panels = state->layout;
    return panels.count <= FEW_PANELS || (state->sketcher.shape.width <= LONGEST_RESCORED &&
                                          panels.count * panels.panel <= MOST_RANKED_COLUMNS);
}

static bool keeps_boxes(const kmcl_context *context, const kmcl_labeler *labeler,
                        const kmcl_sketch_state *state)
{
    const kmcl_sketch_shape shape = state->sketcher.shape;
    return shape.width <= LONGEST_RESCORED && !has_few_panels(state) &&
           state->layout.count >= FEWEST_RESCORED_PANELS &&
           cost(context, shape, labeler->clusters) >= LEAST_BOXED_COST &&
           labeler->rows->count >= LEAST_BOXED_ROWS_PER_CLUSTER * labeler->clusters;
}

static void prepare_panels(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    const kmcl_context *context = job->context;
    const kmcl_sketch_shape shape = state->sketcher.shape;
    cpu_arranger *arranger = state->arranger = kmcl_host_array(job, 1, sizeof *arranger);
    if (!arranger)
        return;
    const size_t padded = state->layout.count * state->layout.panel;
    arranger->items =
        kmcl_items_for(context, padded / context->lanes, context->lanes * (64 + 4 * shape.pitch));
    arranger->sketches = kmcl_device_array(job, padded, shape.pitch * sizeof(cl_ushort));
    arranger->zooms = !shape.projected && shape.width >= SHORTEST_ZOOMED &&
                      labeler->clusters <= ZOOMED_CLUSTERS_PER_FEATURE * shape.width;
    /* A loop of passes has its own number. */
    const size_t most_items = context->device.info.compute_units;
    state->largest = kmcl_device_array(job, most_items, LIMITS_BYTES);
    if (!keeps_boxes(context, labeler, state))
        return;
    arranger->order = kmcl_device_array(job, 1 + most_items, padded * sizeof(cl_ulong));
    arranger->boxes = kmcl_device_zeros(job, kmcl_round_up(state->layout.count, context->lanes),
                                        2 * shape.width * sizeof(cl_float));
}

static void arrange(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state,
                    const kmcl_labeling_pass *pass)
{
    cpu_arranger *arranger = state->arranger;
    const kmcl_sieve_parts sieve = kmcl_sieve_parts_of(labeler->sieve, 0);
    const kmcl_panel_layout panels = state->layout;
    if (!arranger->kernel) {
        kmcl_recipe recipe = kmcl_sketching_recipe(&state->sketcher);
        if (arranger->boxes)
            kmcl_recipe_define(&recipe, "BOXES", true);
        arranger->kernel =
            kmcl_kernel_of(job, recipe, "labeling/sketch_panels_cpu.cl", "sketch_panels");
    }
    kmcl_sketch_with(job, &state->sketcher, arranger->kernel, arranger->items, pass->centroids,
                     labeler->clusters,
                     KMCL_ARGUMENTS(KMCL_UINT(panels.panel), KMCL_UINT(panels.count * panels.panel),
                                    KMCL_UINT(arranger->zooms), KMCL_MEM(sieve.plan),
                                    KMCL_MEM(has_few_panels(state) ? nullptr : sieve.order),
                                    KMCL_MEM(sieve.drifts), KMCL_MEM(arranger->travels),
                                    KMCL_MEM(arranger->sketches), KMCL_MEM(state->panels),
                                    KMCL_MEM(state->biases), KMCL_MEM(arranger->order),
                                    KMCL_MEM(arranger->boxes), KMCL_MEM(state->largest),
                                    KMCL_MEM(pass->records), KMCL_UINT(pass->slot)));
}

/* The macros of kernels/labeling/scores_cpu.cl. */
static void define_scores(kmcl_recipe *recipe, const kmcl_sketch_state *state, bool few,
                          bool rescored, bool ranks)
{
    const cpu_arranger *arranger = state->arranger;
    kmcl_define_scoring(recipe, state);
    kmcl_recipe_define(recipe, "FEW_PANELS", few ? state->layout.count : 0);
    kmcl_recipe_define(recipe, "GROUP_PANELS", rescored ? state->layout.group : 1);
    kmcl_recipe_define(recipe, "RESCORES", rescored);
    kmcl_recipe_define(recipe, "FLEETING", state->is_fleeting);
    kmcl_recipe_define(recipe, "RANKS", ranks);
    kmcl_recipe_define(recipe, "ZOOMS", arranger->zooms);
    kmcl_recipe_define(recipe, "BOXES", arranger->boxes != nullptr);
}

static void prepare(kmcl_job *job, kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    const kmcl_context *context = job->context;
    const kmcl_sketch_shape shape = state->sketcher.shape;
    const kmcl_panel_layout panels = state->layout;
    cpu_scorer *scorer = state->scorer = kmcl_host_array(job, 1, sizeof *scorer);
    if (!scorer)
        return;
    cpu_arranger *arranger = state->arranger;
    const bool few = has_few_panels(state);
    const bool rescored = rescores(shape, panels.count);
    const size_t scored_rows = shape.width >= LONG_SKETCH ? LARGE_BATCH_ROWS : SMALL_BATCH_ROWS;
    const size_t batch_rows = few ? LARGE_BATCH_ROWS : scored_rows;
    kmcl_recipe recipe = kmcl_labeling_recipe(context, labeler);
    define_scores(&recipe, state, few, rescored, few && !shape.projected);
    kmcl_recipe_define(&recipe, "BATCH_ROWS", batch_rows);
    kmcl_recipe_define(&recipe, "SCORED_ROWS", scored_rows);
    const size_t step = panels.panel * (few ? panels.count : panels.group);
    kmcl_search_price price = price_of(context, shape, step);
    const size_t pair_bytes = shape.projected ? 0 : kmcl_pair_bytes(job, labeler);
    price.pairwise = pair_bytes > 0;
    kmcl_prepare_sieve(job, labeler, price, &recipe);
    if (price.pairwise && labeler->sieve) {
        scorer->pair_bounds = kmcl_per_row_array(job, labeler->rows, pair_bytes);
        arranger->travels = kmcl_device_zeros(job, 1, pair_bytes);
    }
    kmcl_recipe_add(&recipe, "labeling/sketch_cpu.cl");
    scorer->recipe = recipe;
    const size_t scores = rescored ? 0 : panels.count * panels.panel / context->lanes;
    /* Odd, so that rows of scores fall in different cache sets. */
    scorer->pitch =
        (scores + kmcl_divide_up(panels.count, kmcl_min(panels.group, context->lanes))) | 1;
    const size_t score_rows = kmcl_labeling_walk(context, labeler).items * (batch_rows + 1);
    /* The accounts of the boxes start at 0. */
    scorer->scores = (arranger->boxes ? kmcl_device_zeros : kmcl_device_array)(
        job, score_rows, scorer->pitch * context->lanes * sizeof(cl_int));
}

static void label(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_sketch_state *state,
                  const kmcl_labeling_pass *pass, size_t chunk)
{
    const cpu_scorer *scorer = state->scorer;
    const cpu_arranger *arranger = state->arranger;
    kmcl_launch_labeling(
        job, labeler, kmcl_labeling_kernel(job, pass, scorer->recipe, "label_by_sketch"), pass,
        chunk,
        KMCL_ARGUMENTS(
            KMCL_MEM(labeler->rows->values[chunk]), KMCL_UINT(kmcl_rows_in(labeler->rows, chunk)),
            KMCL_MEM(pass->centroids), KMCL_UINT(labeler->clusters),
            KMCL_SCORING_ARGUMENTS(state, chunk), KMCL_DOUBLE(state->sketcher.scale),
            KMCL_MEM(scorer->scores), KMCL_UINT(scorer->pitch), KMCL_MEM(labeler->tally),
            KMCL_MEM(state->sketcher.origin), KMCL_MEM(arranger->sketches),
            KMCL_MEM(scorer->pair_bounds ? scorer->pair_bounds[chunk] : nullptr),
            KMCL_MEM(arranger->travels), KMCL_MEM(arranger->order), KMCL_MEM(arranger->boxes)));
}

static void prepare_screen(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    cpu_scorer *scorer = state->scorer = kmcl_host_array(job, 1, sizeof *scorer);
    if (!scorer)
        return;
    scorer->recipe = kmcl_recipe_for_rows(labeler->rows);
    define_scores(&scorer->recipe, state, true, false, false);
    scorer->scores =
        kmcl_device_array(job, job->context->device.info.compute_units * (size_t)SMALL_BATCH_ROWS,
                          state->layout.panel * sizeof(cl_int));
}

static void screen(kmcl_job *job, const kmcl_sketch_state *state, size_t count,
                   kmcl_arguments *arguments)
{
    const cpu_scorer *scorer = state->scorer;
    const size_t row_cost =
        cost(job->context, state->sketcher.shape, state->layout.count * state->layout.panel);
    kmcl_arguments_append(arguments, KMCL_ARGUMENTS(KMCL_MEM(scorer->scores)));
    kmcl_launch(job, kmcl_kernel_of(job, scorer->recipe, "labeling/screen_cpu.cl", "screen_rows"),
                kmcl_items_for(job->context, count, row_cost), arguments);
}

const kmcl_scorer kmcl_cpu_scorer = {layout,  cost,  prepare_panels, arrange,
                                     prepare, label, prepare_screen, screen};
