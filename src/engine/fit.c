#include "base/hash.h"
#include "base/layout.h"
#include "engine/cosine.h"
#include "engine/identity.h"
#include "engine/inertia.h"
#include "engine/memory.h"
#include "engine/minibatch.h"
#include "engine/refine.h"
#include "engine/result.h"
#include "engine/seed.h"
#include "engine/silhouette.h"
#include "model/model.h"
#include "runtime/launch.h"
#include "runtime/transfer.h"

#include <math.h>
#include <string.h>

/* The independent uses of a seed. */
enum {
    SEEDING_STREAM,
    SILHOUETTE_STREAM,
    REFINING_STREAM,
    BATCH_STREAM,
    INIT_SAMPLE_STREAM
};

static uint64_t key_of(const kmcl_settings *settings, uint64_t stream, size_t run)
{
    return kmcl_random(kmcl_random(settings->seed, stream), run);
}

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
                                                                         : NULL;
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

static void seed(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                 const kmcl_fit_extras *extras, size_t run, const kmcl_reporter *reporter,
                 cl_mem centroids)
{
    const uint64_t key = key_of(settings, SEEDING_STREAM, run);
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

/* Seeds on a sample, and goes through the batches. */
static void start_by_batches(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                             const kmcl_fit_extras *extras, size_t run,
                             const kmcl_reporter *reporter, cl_mem centroids)
{
    const size_t size = kmcl_batching_for(settings, &problem->rows).init_size;
    const bool sampled = !extras->start && size < kmcl_total_rows(&problem->rows);
    const bool seeded = kmcl_resumes_in_batches(job, reporter->checkpoint);
    if (!sampled && !seeded)
        seed(job, problem, settings, extras, run, reporter, centroids);
    const kmcl_holding *mark = kmcl_job_mark(job);
    const kmcl_urn urn = kmcl_urn_create(job, problem);
    if (sampled && !seeded) {
        cl_mem drawn =
            kmcl_draw_from_urn(job, &urn, size, key_of(settings, INIT_SAMPLE_STREAM, run));
        kmcl_problem sample = kmcl_problem_of_draw(&urn, &drawn, size);
        seed(job, &sample, settings, extras, run, reporter, centroids);
    }
    kmcl_run_batches(job, &urn, settings, key_of(settings, BATCH_STREAM, run), reporter, centroids);
    kmcl_job_free_since(job, mark);
}

typedef struct runs {
    size_t done;
    const kmcl_settings *settings;
    kmcl_outcome best;
} runs;

static void list_runs(kmcl_archive *archive, void *state)
{
    runs *so_far = state;
    kmcl_archive_count(archive, "done", &so_far->done, so_far->settings->n_init - 1);
    if (so_far->done > 0)
        kmcl_archive_outcome(archive, "runs.best", &so_far->best, so_far->settings->clusters);
}

static kmcl_outcome best_run(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_problem *problem,
                             const kmcl_settings *settings, const kmcl_fit_extras *extras,
                             kmcl_reporter *reporter)
{
    cl_mem start = kmcl_device_array(job, settings->clusters, kmcl_row_bytes(&problem->rows));
    const kmcl_batching batching = kmcl_batching_for(settings, &problem->rows);
    kmcl_settings looping = *settings;
    if (batching.batches) {
        looping.max_iter = 1;
        looping.refine = KMCL_REFINE_NONE;
    }
    runs so_far = {.settings = settings};
    kmcl_outcome *best = &so_far.best;
    kmcl_outcome latest = {0};
    kmcl_section section = {.name = "runs", .list = list_runs, .state = &so_far};
    kmcl_enter_section(job, reporter->checkpoint, &section);
    const size_t first = so_far.done;
    reporter->run += first;
    for (size_t run = first; kmcl_ok(job) && run < settings->n_init;
         so_far.done = ++run, reporter->run++) {
        job->stamp.run = run;
        if (!kmcl_resumes_in_run(job, reporter->checkpoint, settings->clusters, start))
            (batching.batches ? start_by_batches : seed)(job, problem, settings, extras, run,
                                                         reporter, start);
        if (run == first)
            kmcl_lloyd_prepare(job, lloyd, problem, settings->clusters, &looping, start);
        kmcl_run_and_refine(job, lloyd, looping.refine, key_of(settings, REFINING_STREAM, run),
                            reporter, &latest);
        if (run == 0 || latest.inertia < best->inertia) {
            /* The next run writes over the one that has just lost. */
            const kmcl_outcome loser = *best;
            *best = latest;
            latest = loser;
        }
    }
    kmcl_leave_section(reporter->checkpoint);
    kmcl_relabel_outcome(job, lloyd, best);
    kmcl_check_inertia(job, best->inertia);
    best->batches = batching.batches;
    best->batch_size = batching.batch_size;
    return *best;
}

static kmcl_result *fit_one(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                            const kmcl_fit_extras *extras, kmcl_reporter reporter)
{
    kmcl_lloyd lloyd = {0};
    const kmcl_outcome best = best_run(job, &lloyd, problem, settings, extras, &reporter);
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
    kmcl_lloyd lloyd = {0};
    kmcl_outcome outcome = {0};
    settings.n_init = settings.max_iter = 1;
    settings.tol = 0;
    seed(job, problem, &settings, extras, 0, &reporter, centroids);
    kmcl_lloyd_prepare(job, &lloyd, problem, settings.clusters, &settings, centroids);
    kmcl_absorb_rows(job, &lloyd, seen);
    kmcl_lloyd_assign(job, &lloyd);
    kmcl_keep_first_run(job, &lloyd,
                        &(kmcl_run){.iterations = 1, .moved = &moved, .centroids = centroids},
                        &outcome);
    kmcl_check_inertia(job, outcome.inertia);
    return kmcl_result_create(job, &outcome, &lloyd, extras->scaling);
}

typedef struct range {
    size_t count;
    size_t done;
    double *inertias;
    double *silhouettes;
} range;

static void list_range(kmcl_archive *archive, void *state)
{
    range *so_far = state;
    kmcl_archive_count(archive, "done", &so_far->done, so_far->count);
    kmcl_archive_doubles(archive, "inertias", so_far->inertias, so_far->done);
    kmcl_archive_doubles(archive, "silhouettes", so_far->silhouettes, so_far->done);
}

/* The first of highest silhouette. */
static size_t leader_of(const range *so_far)
{
    size_t leader = 0;
    for (size_t i = 1; i < so_far->done; i++)
        leader = so_far->silhouettes[i] > so_far->silhouettes[leader] ? i : leader;
    return leader;
}

/* Fits each number of clusters as fit_one() would, and keeps the leader. A checkpoint does not hold
 * that fit, so one from before it is made again at the end. */
static kmcl_result *fit_range(kmcl_job *job, kmcl_problem *problem, kmcl_settings settings,
                              const kmcl_fit_extras *extras, kmcl_reporter reporter)
{
    const size_t fewest = settings.clusters, count = settings.last_clusters - fewest + 1;
    range so_far = {count, 0, kmcl_host_array(job, count, sizeof(double)),
                    kmcl_host_array(job, count, sizeof(double))};
    const kmcl_silhouette_sample sample =
        kmcl_draw_silhouette_sample(job, problem, settings.clusters, settings.last_clusters,
                                    kmcl_random(settings.seed, SILHOUETTE_STREAM));
    /* Now, or it would be freed with the first fit's memory. */
    kmcl_take_sample(job, &problem->rows, &problem->sample);
    kmcl_section section = {.name = "range", .list = list_range, .state = &so_far};
    kmcl_enter_section(job, reporter.checkpoint, &section);
    kmcl_result *chosen = NULL;
    while (kmcl_ok(job) && (so_far.done < count || !chosen)) {
        const size_t i = so_far.done < count ? so_far.done : leader_of(&so_far);
        settings.clusters = fewest + i;
        reporter.run = so_far.done * settings.n_init;
        reporter.runs = kmcl_max(count, so_far.done + 1) * settings.n_init;
        const kmcl_holding *mark = kmcl_job_mark(job);
        kmcl_release_timings(job);
        job->measuring = settings.measurements;
        kmcl_lloyd lloyd = {0};
        const kmcl_outcome best = best_run(job, &lloyd, problem, &settings, extras, &reporter);
        job->measuring = false; /* the measurements are those of the chosen fit alone */
        so_far.inertias[i] = kmcl_reported_inertia(problem, best.inertia);
        so_far.silhouettes[i] =
            kmcl_measure_silhouette(job, &sample, &problem->rows, best.labels, settings.clusters);
        so_far.done = kmcl_max(so_far.done, i + 1);
        if (leader_of(&so_far) == i) {
            kmcl_result_free(chosen);
            chosen = kmcl_result_create(job, &best, &lloyd, extras->scaling);
        }
        kmcl_job_free_since(job, mark);
    }
    kmcl_leave_section(reporter.checkpoint);
    kmcl_candidate *candidates = kmcl_host_array(job, count, sizeof *candidates);
    for (size_t i = 0; candidates && i < count; i++)
        candidates[i] = (kmcl_candidate){fewest + i, so_far.inertias[i], so_far.silhouettes[i]};
    kmcl_result_add_candidates(job, chosen, candidates, count, sample.count);
    return chosen;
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
                              ? fit_range(job, problem, *settings, extras, reporter)
                              : fit_one(job, problem, settings, extras, reporter);
    kmcl_checkpoint_close(reporter.checkpoint);
    return result;
}

/* `seen` is the caller's array of a partial fit, or NULL for a whole one. */
static kmcl_status fit(const kmcl_data *data, const kmcl_options *options,
                       const kmcl_fit_extras *extras, double *seen, kmcl_result **result)
{
    const kmcl_fit_extras given = extras ? *extras : (kmcl_fit_extras){0};
    if (result)
        *result = NULL;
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
    KMCL_STEP(&job, kmcl_check_batching(&settings, seen != NULL));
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
    job.measuring = settings.measurements;
    kmcl_plan_memory(
        &job,
        &(kmcl_demand){data, given.weights, data->rows.precision,
                       (given.scaling.offset != NULL) + (settings.metric == KMCL_METRIC_COSINE),
                       kmcl_max(settings.clusters, settings.last_clusters), settings.memory_limit,
                       seen ? 0 : kmcl_most_rows_drawn(settings, &shape)});
    kmcl_problem problem = kmcl_problem_create(&job, data, given.weights, data->rows.precision,
                                               given.scaling, settings.metric, &link);
    if (!seen || !given.start)
        kmcl_require_directions(&job, &problem);
    double *masses = seen ? copy_seen(&job, given.start ? seen : NULL, settings.clusters) : NULL;
    if (kmcl_ok(&job))
        *result = seen ? fit_partly(&job, &problem, settings, &given, masses)
                       : fit_whole(&job, &problem, &settings, options, &given);
    kmcl_link_close(&job, &link);
    if (masses && kmcl_wait(&job))
        memcpy(seen, masses, settings.clusters * sizeof *seen);
    const kmcl_status status = kmcl_job_end(&job);
    if (status != KMCL_OK) {
        kmcl_result_free(*result);
        *result = NULL;
    }
    return status;
}

kmcl_status kmcl_fit(const kmcl_data *data, const kmcl_options *options,
                     const kmcl_fit_extras *extras, kmcl_result **result)
{
    return fit(data, options, extras, NULL, result);
}

kmcl_status kmcl_partial_fit(const kmcl_data *data, const kmcl_options *options,
                             const kmcl_fit_extras *extras, double *seen, kmcl_result **result)
{
    if (seen)
        return fit(data, options, extras, seen, result);
    if (result)
        *result = NULL;
    return kmcl_fail_ranks(extras ? extras->ranks : NULL,
                           KMCL_FAIL(KMCL_ERROR_INPUT, "kmcl_partial_fit: `seen` is NULL"));
}
