/* Labeling by sketches, of all features or of a projection. The rows are sketched once, and the
 * centroids on every pass; only the kernels that score them differ between CPUs and GPUs. */
#include "labeling/sketch.h"

static bool is_projected(const kmcl_labeler *labeler)
{
    return labeler->method == &kmcl_projected_labeling;
}

const kmcl_scorer *kmcl_scorer_of(const kmcl_context *context)
{
    return context->cpu_kernels ? &kmcl_cpu_scorer : &kmcl_gpu_scorer;
}

static size_t cost(const kmcl_context *context, const kmcl_labeler *labeler)
{
    const kmcl_sketch_shape shape =
        kmcl_sketch_shape_for(context, labeler->rows->features, is_projected(labeler));
    const kmcl_scorer *scorer = kmcl_scorer_of(context);
    const kmcl_panel_layout layout = scorer->layout(context, shape, labeler->clusters);
    return scorer->cost(context, shape, layout.count * layout.panel);
}

void kmcl_define_layout(kmcl_recipe *recipe, kmcl_panel_layout layout)
{
    kmcl_recipe_define(recipe, "PANEL", layout.panel);
    kmcl_recipe_define(recipe, "WARP_GROUPS", layout.warp_groups);
}

void kmcl_define_scoring(kmcl_recipe *recipe, const kmcl_sketch_state *state)
{
    kmcl_define_sketch_shape(recipe, state->sketcher.shape);
    kmcl_define_layout(recipe, state->layout);
}

/* A tile for each work-item, the same for all chunks. */
static const kmcl_sketches *room_for_tiles(kmcl_job *job, const kmcl_labeler *labeler,
                                           kmcl_sketch_shape shape)
{
    const size_t count = kmcl_labeling_walk(job->context, labeler).items * KMCL_CPU_TILE_ROWS;
    const kmcl_sketches room = {kmcl_device_array(job, count, shape.pitch * sizeof(cl_ushort)),
                                kmcl_device_array(job, count, sizeof(cl_float2))};
    kmcl_sketches *each = kmcl_host_array(job, labeler->rows->chunks, sizeof *each);
    for (size_t chunk = 0; each && chunk < labeler->rows->chunks; chunk++)
        each[chunk] = room;
    return each;
}

kmcl_sketch_state *kmcl_prepare_sketches(kmcl_job *job, kmcl_labeler *labeler, bool is_fleeting)
{
    const kmcl_context *context = job->context;
    const kmcl_rows *rows = labeler->rows;
    if (kmcl_take_sample(job, rows, labeler->sample) && is_projected(labeler) && !labeler->axes)
        labeler->axes = kmcl_find_axes(job, labeler->sample, rows->features,
                                       kmcl_sketch_shape_for(context, rows->features, true).width);
    kmcl_sketch_state *state = labeler->state = kmcl_host_array(job, 1, sizeof *state);
    if (!kmcl_ok(job))
        return nullptr;
    state->sketcher =
        kmcl_sketcher_create(job, labeler, is_projected(labeler) ? labeler->axes : nullptr);
    state->is_fleeting = is_fleeting;
    state->of_rows = is_fleeting ? room_for_tiles(job, labeler, state->sketcher.shape)
                                 : kmcl_sketch_rows(job, &state->sketcher);

    state->layout =
        kmcl_scorer_of(context)->layout(context, state->sketcher.shape, labeler->clusters);
    const size_t padded = state->layout.count * state->layout.panel;
    const size_t coordinate_bytes =
        context->cpu_kernels || context->tensor_cores ? sizeof(cl_ushort) : sizeof(cl_float);
    state->panels = kmcl_device_array(job, padded * state->sketcher.shape.pitch, coordinate_bytes);
    state->biases = kmcl_device_array(job, padded, 2 * sizeof(cl_uint));
    kmcl_scorer_of(context)->prepare_panels(job, labeler, state);
    return state;
}

static void prepare(kmcl_job *job, kmcl_labeler *labeler)
{
    const bool is_fleeting =
        job->context->cpu_kernels && labeler->passes == 1 && !is_projected(labeler);
    kmcl_sketch_state *state = kmcl_prepare_sketches(job, labeler, is_fleeting);
    if (kmcl_ok(job))
        kmcl_scorer_of(job->context)->prepare(job, labeler, state);
}

static void begin(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass)
{
    kmcl_scorer_of(job->context)->arrange(job, labeler, labeler->state, pass);
}

static void label(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass,
                  size_t chunk)
{
    kmcl_scorer_of(job->context)->label(job, labeler, labeler->state, pass, chunk);
}

const kmcl_labeling_method kmcl_sketch_labeling = {.name = "sketch",
                                                   .screens = true,
                                                   .fallback = &kmcl_direct_labeling,
                                                   .sifts = true,
                                                   .loops = true,
                                                   .cost = cost,
                                                   .prepare = prepare,
                                                   .begin = begin,
                                                   .label = label};
const kmcl_labeling_method kmcl_projected_labeling = {.name = "projected",
                                                      .fewest_features =
                                                          KMCL_FEWEST_PROJECTED_FEATURES,
                                                      .screens = true,
                                                      .fallback = &kmcl_sketch_labeling,
                                                      .sifts = true,
                                                      .cost = cost,
                                                      .prepare = prepare,
                                                      .begin = begin,
                                                      .label = label};
