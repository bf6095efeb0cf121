#include "labeling/screen.h"

#include "labeling/sketch.h"

/* Tuned on Zen 5 and on an H100. */
constexpr int FEWEST_POINTS = 24;
/* Short rows have a fast way of their own, which only wins against few points. */
constexpr int FEWEST_POINTS_FOR_SHORT_ROWS = 2048;
constexpr int FEWEST_POINTS_WITHOUT_SKETCHES = 1024;
constexpr int MOST_UNSKETCHED_FEATURES = 8;
constexpr int FEWEST_VALUES_PER_UNIT = 32768;

static bool needs_sketches(const kmcl_context *context, const kmcl_rows *rows)
{
    return !context->cpu_kernels || rows->features > MOST_UNSKETCHED_FEATURES;
}

bool kmcl_screening_pays(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample,
                         const char *method, size_t points)
{
    const bool sketches = needs_sketches(job->context, rows);
    if (method)
        return kmcl_labeling_named(method)->screens &&
               (!sketches || kmcl_take_sample(job, rows, sample));
    const bool is_short = rows->features <= KMCL_CHAIN_FEATURES;
    const size_t units =
        job->context->cpu_kernels ? 1 : job->context->device.info.compute_units / 16 + 1;
    if (rows->count * rows->features < units * FEWEST_VALUES_PER_UNIT)
        return false;
    if (!sketches)
        return points >= FEWEST_POINTS_WITHOUT_SKETCHES;
    if (points < (is_short ? FEWEST_POINTS_FOR_SHORT_ROWS : FEWEST_POINTS))
        return false;
    return is_short ? kmcl_sketches_resolve(job, &(kmcl_labeler){.rows = rows, .sample = sample})
                    : kmcl_take_sample(job, rows, sample);
}

void kmcl_screen_prepare(kmcl_job *job, kmcl_screen *screen, const kmcl_rows *rows,
                         kmcl_sample *sample, cl_mem points)
{
    screen->labeler = (kmcl_labeler){.method = &kmcl_sketch_labeling,
                                     .rows = rows,
                                     .clusters = KMCL_SCREENED_POINTS,
                                     .sample = sample,
                                     .start = points};
    screen->near = kmcl_per_row_array(job, rows, sizeof(cl_ulong));
    if (!needs_sketches(job->context, rows))
        return;
    kmcl_sketch_state *state = kmcl_prepare_sketches(job, &screen->labeler, false);
    if (kmcl_ok(job))
        kmcl_scorer_of(job->context)->prepare_screen(job, &screen->labeler, state);
}

static void screen_by_distances(kmcl_job *job, const kmcl_screen *screen, cl_mem points,
                                const cl_mem *potentials)
{
    const kmcl_rows *rows = screen->labeler.rows;
    const kmcl_kernel *kernel = kmcl_kernel_of(job, kmcl_recipe_for_weighted_rows(rows),
                                               "labeling/screen_short_cpu.cl", "screen_short_rows");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 16 * (rows->features + 1)),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                   KMCL_MEM(kmcl_weights_in(rows, chunk)),
                                   KMCL_MEM(potentials[chunk]), KMCL_MEM(points),
                                   KMCL_MEM(screen->near[chunk])));
    }
}

static void screen_by_sketches(kmcl_job *job, kmcl_screen *screen, cl_mem points,
                               const cl_mem *potentials)
{
    kmcl_labeler *labeler = &screen->labeler;
    const kmcl_rows *rows = labeler->rows;
    const kmcl_sketch_state *state = labeler->state;
    if (kmcl_ok(job))
        labeler->method->begin(job, labeler, &(kmcl_labeling_pass){.centroids = points});
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_scorer_of(job->context)
            ->screen(job, state, count,
                     KMCL_ARGUMENTS(KMCL_UINT(count), KMCL_SCORING_ARGUMENTS(state, chunk),
                                    KMCL_DOUBLE(state->sketcher.scale),
                                    KMCL_MEM(kmcl_weights_in(rows, chunk)),
                                    KMCL_MEM(potentials[chunk]), KMCL_MEM(screen->near[chunk])));
    }
}

void kmcl_screen_rows(kmcl_job *job, kmcl_screen *screen, cl_mem points, const cl_mem *potentials)
{
    if (needs_sketches(job->context, screen->labeler.rows))
        screen_by_sketches(job, screen, points, potentials);
    else
        screen_by_distances(job, screen, points, potentials);
}
