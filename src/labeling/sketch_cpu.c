/* The host side of kernels/labeling/sketch_cpu.cl. */
#include "labeling/sketch.h"

/* Tuned on Zen 5. */
enum {
    SMALL_BATCH_ROWS = 16,
    LARGE_BATCH_ROWS = 64,
    /* From here on, fetching a panel costs more than keeping more scores. */
    LONG_SKETCH = 256,
    /* With no more, looking through them all is faster than through their minima first. */
    FEW_PANELS = 2,
    ROW_COST = 70
};

typedef struct cpu_scorer {
    const kmcl_kernel *kernel;
    cl_mem scores;
    size_t pitch; /* vectors in a row of scores */
} cpu_scorer;

/* As wide as the registers allow, unless a narrower one saves much padding. */
static kmcl_panel_layout layout(const kmcl_context *context, kmcl_sketch_shape shape,
                                size_t clusters)
{
    (void)shape;
    const size_t needed = kmcl_divide_up(clusters, context->lanes);
    const size_t widest = context->lanes == 16 ? 4 : 2;
    const size_t panels = kmcl_divide_up(needed, widest);
    return (kmcl_panel_layout){.panel = kmcl_divide_up(needed, panels) * context->lanes,
                               .count = panels};
}

static size_t cost(const kmcl_context *context, kmcl_sketch_shape shape, size_t padded_clusters)
{
    return ROW_COST + padded_clusters / context->lanes * (shape.width + 6);
}

static void prepare(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    const kmcl_context *context = job->context;
    cpu_scorer *scorer = state->scorer = kmcl_host_array(job, 1, sizeof *scorer);
    if (!scorer)
        return;
    const bool few = state->layout.count <= FEW_PANELS;
    const size_t scored_rows =
        state->sketcher.shape.width >= LONG_SKETCH ? LARGE_BATCH_ROWS : SMALL_BATCH_ROWS;
    const size_t batch_rows = few ? LARGE_BATCH_ROWS : scored_rows;
    kmcl_recipe recipe = kmcl_labeling_recipe(context, labeler);
    kmcl_define_scoring(&recipe, state);
    kmcl_recipe_define(&recipe, "BATCH_ROWS", batch_rows);
    kmcl_recipe_define(&recipe, "SCORED_ROWS", scored_rows);
    kmcl_recipe_define(&recipe, "FEW_PANELS", few ? state->layout.count : 0);
    scorer->kernel = kmcl_kernel_of(job, recipe, "labeling/sketch_cpu.cl", "label_by_sketch");
    /* Odd, so that rows of scores fall in different cache sets. */
    scorer->pitch = state->layout.count * (state->layout.panel / context->lanes + 1) | 1;
    scorer->scores = kmcl_device_array(job, kmcl_labeling_walk(context, labeler).items * batch_rows,
                                       scorer->pitch * context->lanes * sizeof(cl_int));
}

static void label(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_sketch_state *state,
                  const kmcl_labeling_pass *pass, size_t chunk)
{
    const cpu_scorer *scorer = state->scorer;
    kmcl_launch_labeling(
        job, labeler, scorer->kernel, pass, chunk,
        KMCL_ARGUMENTS(KMCL_MEM(labeler->rows->values[chunk]),
                       KMCL_UINT(kmcl_rows_in(labeler->rows, chunk)), KMCL_MEM(pass->centroids),
                       KMCL_SCORING_ARGUMENTS(state, chunk), KMCL_DOUBLE(state->sketcher.scale),
                       KMCL_MEM(scorer->scores), KMCL_UINT(scorer->pitch)));
}

static void prepare_screen(kmcl_job *job, const kmcl_labeler *labeler, kmcl_sketch_state *state)
{
    cpu_scorer *scorer = state->scorer = kmcl_host_array(job, 1, sizeof *scorer);
    if (!scorer)
        return;
    kmcl_recipe recipe = kmcl_recipe_for_rows(labeler->rows);
    kmcl_define_scoring(&recipe, state);
    kmcl_recipe_define(&recipe, "FEW_PANELS", state->layout.count);
    scorer->kernel = kmcl_kernel_of(job, recipe, "labeling/screen_cpu.cl", "screen_rows");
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
    kmcl_launch(job, scorer->kernel, kmcl_items_for(job->context, count, row_cost), arguments);
}

const kmcl_scorer kmcl_cpu_scorer = {layout, cost, prepare, label, prepare_screen, screen};
