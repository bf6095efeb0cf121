#include "engine/cosine.h"
#include "engine/identity.h"
#include "engine/inertia.h"
#include "engine/memory.h"
#include "engine/minibatch.h"
#include "engine/range.h"
#include "engine/runs.h"
#include "engine/start.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

static kmcl_status check_start(const kmcl_data *data, const kmcl_settings *settings,
                               const kmcl_model *start)
{
    if (settings->last_clusters && (start || settings->init == KMCL_INIT_FILE))
        return KMCL_FAIL(KMCL_ERROR_OPTION,
                         "clusters is the range %zu..%zu, but a given start fixes the number of "
                         "clusters: leave out one of them",
                         settings->clusters, settings->last_clusters);
    if (!start && settings->init == KMCL_INIT_FILE)
        return KMCL_FAIL(KMCL_ERROR_OPTION, "init names a file, which only the command reads: give "
                                            "the library the centroids as the start");
    if (start && kmcl_model_features(start) != data->rows.features)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the start has %zu features, but the data has %zu",
                         kmcl_model_features(start), data->rows.features);
    if (start && settings->clusters && settings->clusters != kmcl_model_clusters(start))
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the start has %zu centroids, but clusters is %zu",
                         kmcl_model_clusters(start), settings->clusters);
    return KMCL_OK;
}

/* A config that asks for weights or scaling must not be fitted without them. */
static kmcl_status check_input_keys(const kmcl_options *options, const kmcl_fit_extras *extras)
{
    const char *scale = kmcl_options_get(options, "input.scale");
    const char *ignored =
        scale && strcmp(scale, "none") != 0 && !extras->scaling.offset   ? "input.scale"
        : kmcl_options_get(options, "input.weights") && !extras->weights ? "input.weights"
                                                                         : nullptr;
    if (ignored)
        return KMCL_FAIL(KMCL_ERROR_OPTION,
                         "%s is set, which only the command applies: give the library the scaling "
                         "and the weights in kmcl_fit_extras",
                         ignored);
    return KMCL_OK;
}

static void check_enough_rows(kmcl_job *job, const kmcl_rows *rows, const kmcl_settings *settings)
{
    const size_t most_clusters = kmcl_max(settings->clusters, settings->last_clusters);
    if (most_clusters > kmcl_total_rows(rows))
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                      "too few points: %zu clusters need as many rows, and the data has %zu",
                      most_clusters, kmcl_total_rows(rows));
}

static kmcl_result *fit_one(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                            const kmcl_fit_extras *extras, kmcl_reporter reporter)
{
    kmcl_lloyd lloyd = {};
    const kmcl_outcome best = kmcl_best_run(job, &lloyd, problem, settings, extras, &reporter);
    return kmcl_result_create(job, &best, &lloyd, extras->scaling);
}

/* Zeros for NULL. */
static double *copy_seen(kmcl_job *job, const double *seen, size_t clusters)
{
    double *copy = kmcl_host_array(job, clusters, sizeof *copy);
    for (size_t cluster = 0; copy && seen && cluster < clusters; cluster++) {
        copy[cluster] = seen[cluster];
        if (!isfinite(seen[cluster]) || seen[cluster] < 0)
            KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                          "the mass seen by cluster %zu is negative or not finite", cluster);
    }
    return copy;
}

static kmcl_result *fit_partly(kmcl_job *job, kmcl_problem *problem, kmcl_settings settings,
                               const kmcl_fit_extras *extras, double *seen)
{
    const kmcl_reporter reporter = {.callback = extras->progress, .user = extras->user, .runs = 1};
    const uint64_t moved = kmcl_total_rows(&problem->rows);
    cl_mem centroids = kmcl_device_array(job, settings.clusters, kmcl_row_bytes(&problem->rows));
    kmcl_lloyd lloyd = {};
    kmcl_outcome outcome = {};
    settings.n_init = settings.max_iter = 1;
    settings.tol = 0;
    kmcl_start(job, problem, &settings, extras, 0, &reporter, centroids);
    kmcl_lloyd_prepare(job, &lloyd, problem, settings.clusters, &settings, centroids);
    kmcl_absorb_rows(job, &lloyd, seen);
    kmcl_lloyd_assign(job, &lloyd);
    kmcl_keep_first_run(job, &lloyd,
                        &(kmcl_run){.iterations = 1, .moved = &moved, .centroids = centroids},
                        &outcome);
    kmcl_check_inertia(job, outcome.inertia);
    return kmcl_result_create(job, &outcome, &lloyd, extras->scaling);
}

static kmcl_result *fit_whole(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                              const kmcl_options *options, const kmcl_fit_extras *extras)
{
    const kmcl_reporter reporter = {
        .callback = extras->progress,
        .user = extras->user,
        .checkpoint = kmcl_checkpoint_open(job, &problem->rows, settings, options, extras),
        .runs = settings->n_init};
    kmcl_result *result = settings->last_clusters
                              ? kmcl_fit_range(job, problem, *settings, extras, reporter)
                              : fit_one(job, problem, settings, extras, reporter);
    kmcl_checkpoint_close(reporter.checkpoint);
    return result;
}

/* `seen` is the caller's array of a partial fit, or NULL for a whole one. */
static kmcl_status fit(const kmcl_data *data, const kmcl_options *options,
                       const kmcl_fit_extras *extras, double *seen, kmcl_result **result)
{
    const kmcl_fit_extras given = extras ? *extras : (kmcl_fit_extras){};
    if (result)
        *result = nullptr;
    if (!data || !result)
        return kmcl_fail_ranks(given.ranks, KMCL_FAIL(KMCL_ERROR_INPUT, "kmcl_fit: `%s` is NULL",
                                                      result ? "data" : "result"));
    kmcl_settings settings = kmcl_settings_of(options, kmcl_context_device(data->context));
    KMCL_TRY(kmcl_ranks_check(given.ranks));
    kmcl_link link = kmcl_link_open(given.ranks);
    /* From here on, a failure must reach kmcl_link_close(), which tells the other ranks. */
    kmcl_job job = kmcl_job_start(data->context);
    KMCL_STEP(&job, check_start(data, &settings, given.start));
    KMCL_STEP(&job, check_input_keys(options, &given));
    KMCL_STEP(&job, kmcl_scaling_check(given.scaling, data->rows.features));
    KMCL_STEP(&job, kmcl_check_batching(&settings, seen != nullptr));
    if (given.start) {
        settings.clusters = kmcl_model_clusters(given.start);
        settings.n_init = 1;
        if (settings.refine == KMCL_REFINE_AUTO)
            settings.refine = KMCL_REFINE_NONE;
    } else if (!settings.clusters) {
        settings.clusters = KMCL_DEFAULT_CLUSTERS;
    }
    kmcl_rows shape = data->rows;
    kmcl_share_rows(&job, &link, &shape);
    kmcl_check_ranks_alike(&job, &shape, options, &given);
    if (!seen || !given.start)
        check_enough_rows(&job, &shape, &settings);
    kmcl_check_cap(&job, &shape, settings.clusters, settings.max_cluster_size);
    double *masses =
        seen ? copy_seen(&job, given.start ? seen : nullptr, settings.clusters) : nullptr;
    const kmcl_holding *mark = kmcl_job_mark(&job);
    job.measuring = settings.measurements;
    kmcl_plan_memory(
        &job,
        &(kmcl_demand){data, given.weights, data->rows.precision,
                       (given.scaling.offset != nullptr) + (settings.metric == KMCL_METRIC_COSINE),
                       kmcl_max(settings.clusters, settings.last_clusters), settings.memory_limit,
                       seen ? 0 : kmcl_most_rows_drawn(settings, &shape)});
    kmcl_problem problem = kmcl_problem_create(&job, data, given.weights, data->rows.precision,
                                               given.scaling, settings.metric, &link);
    if (!seen || !given.start)
        kmcl_require_directions(&job, &problem);
    if (kmcl_ok(&job))
        *result = seen ? fit_partly(&job, &problem, settings, &given, masses)
                       : fit_whole(&job, &problem, &settings, options, &given);
    /* This fetches streamed labels, which may still fail. */
    kmcl_wait(&job);
    kmcl_job_free_since(&job, mark);
    kmcl_link_close(&job, &link);
    if (masses && kmcl_wait(&job))
        memcpy(seen, masses, settings.clusters * sizeof *seen);
    const kmcl_status status = kmcl_job_end(&job);
    if (status != KMCL_OK) {
        kmcl_result_free(*result);
        *result = nullptr;
    }
    return status;
}

kmcl_status kmcl_fit(const kmcl_data *data, const kmcl_options *options,
                     const kmcl_fit_extras *extras, kmcl_result **result)
{
    return fit(data, options, extras, nullptr, result);
}

kmcl_status kmcl_partial_fit(const kmcl_data *data, const kmcl_options *options,
                             const kmcl_fit_extras *extras, double *seen, kmcl_result **result)
{
    if (seen)
        return fit(data, options, extras, seen, result);
    if (result)
        *result = nullptr;
    return kmcl_fail_ranks(extras ? extras->ranks : nullptr,
                           KMCL_FAIL(KMCL_ERROR_INPUT, "kmcl_partial_fit: `seen` is NULL"));
}
