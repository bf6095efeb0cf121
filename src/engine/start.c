#include "engine/start.h"

#include "base/layout.h"
#include "engine/cosine.h"
#include "engine/minibatch.h"
#include "runtime/transfer.h"

#include <math.h>

static void upload_start(kmcl_job *job, const kmcl_rows *rows, const kmcl_fit_extras *extras,
                         cl_mem centroids)
{
    const size_t count = kmcl_model_clusters(extras->start) * rows->features;
    const void *given = kmcl_model_centroids(extras->start);
    const kmcl_type given_precision = kmcl_model_precision(extras->start);
    const kmcl_scaling scaling = extras->scaling;
    if (given_precision == rows->precision && !scaling.offset) {
        kmcl_upload(job, centroids, given, count * kmcl_type_size(given_precision));
        return;
    }
    void *values = kmcl_host_array(job, count, kmcl_type_size(rows->precision));
    for (size_t first = 0; kmcl_ok(job) && first < count; first += rows->features)
        for (size_t j = 0; j < rows->features; j++) {
            const double value = kmcl_real_at(given, given_precision, first + j);
            kmcl_set_real(values, rows->precision, first + j,
                          scaling.offset ? (value - scaling.offset[j]) / scaling.scale[j] : value);
            if (!isfinite(kmcl_real_at(values, rows->precision, first + j)))
                KMCL_JOB_FAIL(
                    job, KMCL_ERROR_INPUT,
                    "the start is too large for the data's precision at row %zu, column %zu",
                    first / rows->features, j);
        }
    kmcl_upload(job, centroids, values, count * kmcl_type_size(rows->precision));
}

static void take_start(kmcl_job *job, const kmcl_problem *problem, const kmcl_fit_extras *extras,
                       cl_mem centroids)
{
    const size_t clusters = kmcl_model_clusters(extras->start);
    upload_start(job, &problem->rows, extras, centroids);
    cl_mem directions = kmcl_directions_of(job, problem, centroids, clusters, "the start");
    if (directions != centroids)
        kmcl_copy(job, directions, centroids, clusters * kmcl_row_bytes(&problem->rows));
}

void kmcl_start(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                const kmcl_fit_extras *extras, size_t run, const kmcl_reporter *reporter,
                cl_mem centroids)
{
    const uint64_t key = kmcl_key_of(settings, KMCL_SEEDING_STREAM, run);
    const kmcl_seeding seeding = {settings->clusters, key, settings->labeling, reporter, centroids};
    job->stamp.iteration = 0;
    if (extras->start)
        take_start(job, problem, extras, centroids);
    else if (settings->init == KMCL_INIT_RANDOM)
        kmcl_seed_randomly(job, problem, settings->clusters, key, centroids);
    else if (settings->init == KMCL_INIT_PARALLEL)
        kmcl_seed_in_parallel(job, problem, &seeding);
    else
        kmcl_seed_greedily(job, problem, &seeding);
}

void kmcl_start_by_batches(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                           const kmcl_fit_extras *extras, size_t run, const kmcl_reporter *reporter,
                           cl_mem centroids)
{
    const size_t size = kmcl_batching_for(settings, &problem->rows).init_size;
    const bool sampled = !extras->start && size < kmcl_total_rows(&problem->rows);
    const bool seeded = kmcl_resumes_in_batches(job, reporter->checkpoint);
    if (!sampled && !seeded)
        kmcl_start(job, problem, settings, extras, run, reporter, centroids);
    const kmcl_holding *mark = kmcl_job_mark(job);
    const kmcl_urn urn = kmcl_urn_create(job, problem);
    if (sampled && !seeded) {
        cl_mem drawn = kmcl_draw_from_urn(job, &urn, size,
                                          kmcl_key_of(settings, KMCL_INIT_SAMPLE_STREAM, run));
        kmcl_problem sample = kmcl_problem_of_draw(&urn, &drawn, size);
        kmcl_start(job, &sample, settings, extras, run, reporter, centroids);
    }
    kmcl_run_batches(job, &urn, settings, kmcl_key_of(settings, KMCL_BATCH_STREAM, run), reporter,
                     centroids);
    kmcl_job_free_since(job, mark);
}
