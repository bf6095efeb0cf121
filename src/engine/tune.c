/* The tuner: every strategy in both pipelines, then one setting of the leader at a time. */
#include "base/clock.h"
#include "base/hash.h"
#include "config/settings.h"
#include "engine/data.h"
#include "engine/shape_class.h"
#include "primitives/fold.h"
#include "runtime/tuning.h"

#include <kmeans_cl/tune.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_ITERATIONS = 30;
constexpr int FEWEST_TIMINGS = 3;
constexpr int MOST_TIMINGS = 100;
constexpr double SECONDS_PER_TRIAL = 0.1;
/* A trial this many times slower than the leader is timed only once. */
constexpr double HOPELESS = 1.5;
/* A change to the leader has to take it below this share of its time, or may be noise. */
constexpr double CLEAR_GAIN = 0.97;

static const char fused[] = "fused";
static const char three_stage[] = "three_stage";

typedef struct search {
    kmcl_job job;
    const kmcl_data *data;
    kmcl_options *options;
    kmcl_fit_extras extras;
    kmcl_trial_callback report;
    void *user;
    int32_t *labels;
    size_t clusters;
    uint64_t expected; /* the digest of the first trial */
    kmcl_trial leader;
} search;

static kmcl_status set_size(kmcl_options *options, const char *section, const char *name,
                            size_t size)
{
    char key[64], value[32];
    snprintf(key, sizeof key, "%s.%s", section, name);
    snprintf(value, sizeof value, "%zu", size);
    return kmcl_options_set(options, key, size ? value : "auto");
}

static kmcl_status set_sizes(kmcl_options *options, const char *section,
                             const kmcl_update_settings *settings)
{
    KMCL_TRY(set_size(options, section, "global_size", settings->global_size));
    KMCL_TRY(set_size(options, section, "local_size", settings->local_size));
    return set_size(options, section, "vector_length", settings->vector_length);
}

static const char *or_auto(const char *name)
{
    return name ? name : "auto";
}

static kmcl_status set_trial(kmcl_options *options, const kmcl_trial *trial)
{
    KMCL_TRY(kmcl_options_set(options, "pipeline", or_auto(trial->pipeline)));
    KMCL_TRY(kmcl_options_set(options, "strategy", "auto"));
    KMCL_TRY(
        kmcl_options_set(options, "mass_update.strategy", or_auto(trial->mass_update.strategy)));
    KMCL_TRY(kmcl_options_set(options, "centroid_update.strategy",
                              or_auto(trial->centroid_update.strategy)));
    KMCL_TRY(set_sizes(options, "mass_update", &trial->mass_update));
    return set_sizes(options, "centroid_update", &trial->centroid_update);
}

/* Seeding is the same work for every trial, so the cheapest will do. */
static kmcl_status shorten_fits(kmcl_options *options)
{
    const size_t iterations = strtoul(kmcl_options_get(options, "max_iter"), nullptr, 10);
    char text[32];
    snprintf(text, sizeof text, "%zu", kmcl_min(iterations, MOST_ITERATIONS));
    KMCL_TRY(kmcl_options_set(options, "max_iter", text));
    KMCL_TRY(kmcl_options_set(options, "n_init", "1"));
    KMCL_TRY(kmcl_options_set(options, "init", "random"));
    KMCL_TRY(kmcl_options_set(options, "checkpoint", nullptr));
    KMCL_TRY(kmcl_options_set(options, "resume", nullptr));
    return kmcl_options_set(options, "output.measurements", "false");
}

/* Fits, and hashes all that the guarantees cover. */
static kmcl_status digest_fit(search *tuner, uint64_t *digest)
{
    kmcl_result *result = nullptr;
    kmcl_status status = kmcl_fit(tuner->data, tuner->options, &tuner->extras, &result);
    if (status == KMCL_OK)
        status = kmcl_result_labels(result, tuner->labels);
    if (status == KMCL_OK) {
        const kmcl_summary *summary = kmcl_result_summary(result);
        tuner->clusters = summary->clusters;
        *digest = kmcl_hash(summary->iterations, &summary->inertia, sizeof summary->inertia);
        *digest = kmcl_hash(*digest, summary->masses, summary->clusters * sizeof(double));
        *digest = kmcl_hash(*digest, kmcl_model_scaled_centroids(kmcl_result_model(result)),
                            summary->clusters * kmcl_row_bytes(&tuner->data->rows));
        for (size_t row = 0; row < summary->points; row++)
            *digest += kmcl_random(row, (uint64_t)tuner->labels[row]);
    }
    kmcl_result_free(result);
    return status;
}

/* The least of several times, since whatever disturbs one only adds to it. */
static kmcl_status time_fits(const search *tuner, double *best)
{
    const double first_started = kmcl_seconds();
    *best = INFINITY;
    for (size_t done = 1; done <= MOST_TIMINGS; done++) {
        kmcl_result *result = nullptr;
        const double started = kmcl_seconds();
        KMCL_TRY(kmcl_fit(tuner->data, tuner->options, &tuner->extras, &result));
        *best = fmin(*best, kmcl_seconds() - started);
        kmcl_result_free(result);
        const bool may_win = *best < HOPELESS * tuner->leader.seconds;
        if (kmcl_seconds() - first_started > SECONDS_PER_TRIAL &&
            (done >= FEWEST_TIMINGS || !may_win))
            break;
    }
    return KMCL_OK;
}

static kmcl_status check_and_time(search *tuner, kmcl_trial *trial)
{
    uint64_t digest = 0;
    KMCL_TRY(set_trial(tuner->options, trial));
    KMCL_TRY(digest_fit(tuner, &digest));
    if (!trial->pipeline)
        tuner->expected = digest;
    if (digest != tuner->expected)
        return KMCL_FAIL(KMCL_ERROR_DEVICE, "its result differs from that of `auto`");
    return time_fits(tuner, &trial->seconds);
}

/* Reports the trial, and makes it the leader if it takes less than `share` of the leader's time.
 * The first one, with no pipeline, only sets the result to expect. */
static void try_out(search *tuner, kmcl_trial trial, double share)
{
    if (!kmcl_ok(&tuner->job))
        return;
    const kmcl_status status = check_and_time(tuner, &trial);
    if (status == KMCL_CANCELLED || (status != KMCL_OK && !trial.pipeline)) {
        tuner->job.status = status;
        return;
    }
    char failure[512];
    snprintf(failure, sizeof failure, "%s", kmcl_last_error());
    if (status != KMCL_OK) {
        trial.seconds = INFINITY;
        trial.failure = failure;
    }
    if (trial.pipeline && trial.seconds < share * tuner->leader.seconds)
        tuner->leader = trial;
    if (tuner->report && !tuner->report(&trial, tuner->user))
        KMCL_JOB_FAIL(&tuner->job, KMCL_CANCELLED, "cancelled");
}

static void try_strategies(search *tuner)
{
    const kmcl_strategy_info *strategy = nullptr;
    for (size_t i = 0; (strategy = kmcl_strategy_at(i)); i++) {
        const kmcl_update_settings both = {.strategy = strategy->name};
        try_out(tuner, (kmcl_trial){fused, both, both, 0, nullptr}, 1);
        try_out(tuner, (kmcl_trial){three_stage, both, both, 0, nullptr}, 1);
    }
    const kmcl_trial common = tuner->leader;
    for (size_t i = 0; common.pipeline == three_stage && (strategy = kmcl_strategy_at(i)); i++) {
        kmcl_trial mixed = common;
        mixed.mass_update.strategy = strategy->name;
        if (strategy->name != common.mass_update.strategy)
            try_out(tuner, mixed, CLEAR_GAIN);
    }
}

/* Tries `unit` times each power of two from `least` to `most` as the size at `offset` in the
 * settings of the mass update, the centroid update or, if fused, both. */
static void try_size(search *tuner, bool masses, size_t offset, size_t unit, size_t least,
                     size_t most)
{
    const kmcl_trial before = tuner->leader;
    for (size_t size = least * unit; size <= most * unit; size *= 2) {
        kmcl_trial trial = before;
        memcpy((char *)(masses ? &trial.mass_update : &trial.centroid_update) + offset, &size,
               sizeof size);
        if (trial.pipeline == fused)
            trial.mass_update = trial.centroid_update;
        try_out(tuner, trial, CLEAR_GAIN);
    }
}

static void try_sizes(search *tuner, bool masses)
{
    const kmcl_context *context = tuner->job.context;
    const size_t units = context->device.info.compute_units;
    try_size(tuner, masses, offsetof(kmcl_update_settings, vector_length), 1, 1, 16);
    if (context->cpu_kernels) {
        try_size(tuner, masses, offsetof(kmcl_update_settings, global_size), 1, 1, units > 1);
        try_size(tuner, masses, offsetof(kmcl_update_settings, global_size), units, 1, 4);
    } else {
        try_size(tuner, masses, offsetof(kmcl_update_settings, local_size), 1, 64,
                 kmcl_min(512, context->device.max_local_size));
        try_size(tuner, masses, offsetof(kmcl_update_settings, global_size), units, 512, 16384);
    }
}

static void tune(search *tuner)
{
    kmcl_job *job = &tuner->job;
    const kmcl_trial *leader = &tuner->leader;
    try_out(tuner, (kmcl_trial){}, 0);
    try_strategies(tuner);
    if (!leader->pipeline)
        KMCL_JOB_FAIL(job, KMCL_ERROR_DEVICE, "no strategy passed its trial; the last: %s",
                      kmcl_last_error());
    try_sizes(tuner, false);
    if (leader->pipeline == three_stage)
        try_sizes(tuner, true);
    const size_t serial_limit = kmcl_measure_serial_limit(job);
    if (!kmcl_ok(job))
        return;
    const kmcl_shape_class shapes =
        kmcl_shape_class_of(&tuner->data->rows, tuner->extras.weights != nullptr, tuner->clusters);
    const kmcl_tuned tuned = {leader->pipeline == fused, leader->mass_update,
                              leader->centroid_update};
    job->status = kmcl_tuning_store(job->context, shapes.name, &tuned, serial_limit);
}

kmcl_status kmcl_tune(const kmcl_data *data, const kmcl_options *options,
                      const kmcl_fit_extras *extras, kmcl_trial_callback report, void *user,
                      kmcl_trial *winner)
{
    KMCL_REQUIRE(data);
    if (data->rows.count == 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "data: there are no rows");
    if (extras && extras->ranks)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "tuning takes no ranks: tune each host by itself");
    if (kmcl_settings_of(options, nullptr).last_clusters)
        return KMCL_FAIL(KMCL_ERROR_OPTION, "tuning takes one number of clusters, not a range");
    if (!kmcl_tuning_path(data->context))
        return KMCL_FAIL(KMCL_ERROR_FILE, "there is no place to keep the winners: set "
                                          "KMEANS_CL_TUNING_DIR to a folder");
    search tuner = {.job = kmcl_job_start(data->context),
                    .data = data,
                    .extras = extras ? *extras : (kmcl_fit_extras){},
                    .report = report,
                    .user = user,
                    .leader = {.seconds = INFINITY}};
    tuner.labels = kmcl_host_array(&tuner.job, data->rows.count, sizeof *tuner.labels);
    KMCL_STEP(&tuner.job, options ? kmcl_options_copy(options, &tuner.options)
                                  : kmcl_options_create(&tuner.options));
    KMCL_STEP(&tuner.job, shorten_fits(tuner.options));
    tune(&tuner);
    if (winner && kmcl_ok(&tuner.job))
        *winner = tuner.leader;
    kmcl_options_free(tuner.options);
    return kmcl_job_end(&tuner.job);
}
