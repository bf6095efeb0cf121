#include "engine/minibatch.h"

#include "base/hash.h"
#include "engine/cosine.h"

#include <math.h>

/* These decide results, so changing one changes what a seed gives. */
constexpr int LEAST_BATCH_SIZE = 1024;
constexpr int LEAST_INIT_SIZE = 3072;
constexpr int ROWS_PER_CLUSTER = 16;
constexpr int FEWEST_BATCHES = 16;
/* Batch t counts about t^FORGETTING times: the early ones met centroids that were still far
 * off. */
constexpr int FORGETTING = 8;
/* A centroid that jumped onto its only row of a batch would, in many dimensions, never win
 * another. */
constexpr int LEAST_SEEN = 2;

kmcl_status kmcl_check_batching(const kmcl_settings *settings, bool partial)
{
    if (partial || settings->algorithm == KMCL_ALGORITHM_MINIBATCH) {
        const char *other = settings->max_cluster_size                 ? "max_cluster_size"
                            : settings->refine == KMCL_REFINE_THOROUGH ? "refine: thorough"
                            : partial && settings->last_clusters       ? "a range of clusters"
                                                                       : nullptr;
        return other ? KMCL_FAIL(KMCL_ERROR_OPTION,
                                 "%s cannot be combined with %s: leave out one of them",
                                 partial ? "a partial fit" : "algorithm: minibatch", other)
                     : KMCL_OK;
    }
    const char *unused = settings->batch_size  ? "batch_size"
                         : settings->batches   ? "batches"
                         : settings->init_size ? "init_size"
                                               : nullptr;
    return unused
               ? KMCL_FAIL(KMCL_ERROR_OPTION, "%s is set, which needs algorithm: minibatch", unused)
               : KMCL_OK;
}

kmcl_batching kmcl_batching_for(const kmcl_settings *settings, const kmcl_rows *rows)
{
    const size_t total = kmcl_total_rows(rows);
    const size_t plenty = ROWS_PER_CLUSTER * settings->clusters;
    kmcl_batching made = {
        .init_size = settings->init_size ? kmcl_max(settings->init_size, settings->clusters)
                                         : kmcl_max(LEAST_INIT_SIZE, plenty),
        .batch_size =
            settings->batch_size ? settings->batch_size : kmcl_max(LEAST_BATCH_SIZE, plenty),
    };
    if (settings->algorithm != KMCL_ALGORITHM_MINIBATCH || made.batch_size >= total)
        return (kmcl_batching){};
    const size_t wanted = settings->batches
                              ? settings->batches
                              : kmcl_max(FEWEST_BATCHES, kmcl_divide_up(total, made.batch_size));
    made.batches = kmcl_min(wanted, kmcl_times(settings->max_iter, total) / made.batch_size);
    return made;
}

size_t kmcl_most_rows_drawn(kmcl_settings settings, const kmcl_rows *rows)
{
    size_t most = 0;
    do {
        const kmcl_batching batching = kmcl_batching_for(&settings, rows);
        most = kmcl_max(most, kmcl_max(batching.batch_size,
                                       kmcl_min(batching.init_size, kmcl_total_rows(rows))));
    } while (settings.clusters++ < settings.last_clusters);
    return most;
}

static void find_rates(kmcl_job *job, const kmcl_sums *sums, double *seen, double *rates)
{
    const cl_long *counters = kmcl_read_masses(job, sums);
    kmcl_wait(job);
    for (size_t cluster = 0; kmcl_ok(job) && cluster < sums->clusters; cluster++) {
        const double mass = kmcl_mass_of(sums, counters, cluster);
        seen[cluster] += mass;
        rates[cluster] = mass > 0 ? mass / seen[cluster] : 0;
        if (isinf(seen[cluster]))
            KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                          "the weight of a cluster overflows float64: scale the weights down");
    }
}

void kmcl_absorb_rows(kmcl_job *job, kmcl_lloyd *lloyd, double *seen)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    const kmcl_rows *rows = sums->rows;
    const size_t clusters = sums->clusters;
    cl_mem centroids = lloyd->centroids[0];
    cl_mem means = lloyd->centroids[1];
    kmcl_lloyd_assign(job, lloyd);
    kmcl_lloyd_divide(job, lloyd);

    const kmcl_holding *mark = kmcl_job_mark(job);
    double *rates = kmcl_host_array(job, clusters, sizeof *rates);
    find_rates(job, sums, seen, rates);
    cl_mem uploaded = kmcl_device_copy(job, rates, clusters, sizeof *rates);
    kmcl_launch(
        job, kmcl_kernel_of(job, kmcl_recipe_for_rows(rows), "engine/blend.cl", "blend_centroids"),
        kmcl_items_for(job->context, clusters * rows->features, 2),
        KMCL_ARGUMENTS(KMCL_MEM(centroids), KMCL_UINT(clusters), KMCL_MEM(uploaded),
                       KMCL_MEM(means)));
    kmcl_normalise_means(job, lloyd->problem, centroids, means, clusters, 0, nullptr, 0);
    kmcl_copy(job, means, centroids, clusters * kmcl_row_bytes(rows));
    kmcl_job_free_since(job, mark);
}

typedef struct learning {
    size_t done;
    size_t batches;
    size_t clusters;
    double *seen;
    cl_mem centroids;
} learning;

static void list_batches(kmcl_archive *archive, void *state)
{
    learning *now = state;
    kmcl_archive_count(archive, "done", &now->done, now->batches);
    kmcl_archive_amounts(archive, "seen", now->seen, now->clusters);
    kmcl_archive_buffer(archive, "centroids", now->centroids, now->clusters);
}

bool kmcl_resumes_in_batches(kmcl_job *job, kmcl_checkpoint *checkpoint)
{
    return kmcl_resumes_in(job, checkpoint, &(kmcl_section){.name = "batches"});
}

void kmcl_run_batches(kmcl_job *job, const kmcl_urn *urn, const kmcl_settings *settings,
                      uint64_t key, const kmcl_reporter *reporter, cl_mem centroids)
{
    const kmcl_batching batching = kmcl_batching_for(settings, &urn->problem->rows);
    /* A batch is labeled once, with no test of convergence. */
    kmcl_settings once = *settings;
    once.n_init = 1;
    once.max_iter = 0;
    once.tol = 0;

    const kmcl_holding *start = kmcl_job_mark(job);
    const kmcl_holding *mark = nullptr;
    double *seen = kmcl_host_array(job, settings->clusters, sizeof *seen);
    cl_mem drawn = nullptr;
    kmcl_problem batch = kmcl_problem_of_draw(urn, &drawn, batching.batch_size);
    kmcl_lloyd lloyd = {};
    learning now = {0, batching.batches, settings->clusters, seen, centroids};
    kmcl_section section = {.name = "batches", .list = list_batches, .state = &now};
    kmcl_enter_section(job, reporter->checkpoint, &section);
    const size_t first = now.done;
    for (size_t step = first; kmcl_ok(job) && step < batching.batches; now.done = ++step) {
        kmcl_offer_checkpoint(job, reporter->checkpoint);
        const double kept = (double)step / (double)(step + FORGETTING);
        for (size_t cluster = 0; cluster < settings->clusters; cluster++)
            seen[cluster] = fmax(LEAST_SEEN, seen[cluster] * kept);
        drawn = kmcl_draw_from_urn(job, urn, batching.batch_size, kmcl_random(key, step));
        if (step == first)
            kmcl_lloyd_prepare(job, &lloyd, &batch, settings->clusters, &once, centroids);
        else
            lloyd.stages.labeler.method->prepare(job, &lloyd.stages.labeler);
        kmcl_absorb_rows(job, &lloyd, seen);
        /* The first step makes the plan and the tables that all steps use. */
        mark = step == first ? kmcl_job_mark(job) : mark;
        kmcl_job_free_since(job, mark);
        kmcl_report(job, reporter, KMCL_STAGE_BATCHES, step + 1, batching.batches, 0);
    }
    kmcl_leave_section(reporter->checkpoint);
    kmcl_job_free_since(job, start);
}
