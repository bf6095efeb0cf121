#include "engine/outcome.h"

#include "engine/inertia.h"
#include "runtime/transfer.h"

#include <string.h>

constexpr int MOST_HOST_LABELS = 65536;

double kmcl_inertia_of_run(kmcl_job *job, const kmcl_lloyd *lloyd, const kmcl_run *run)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    return kmcl_measure_inertia(job, sums->rows, lloyd->stages.labels, run->centroids,
                                sums->clusters);
}

static void provide_arrays(kmcl_job *job, const kmcl_rows *rows, size_t clusters,
                           kmcl_outcome *outcome)
{
    if (!outcome->centroids) {
        outcome->centroids = kmcl_host_block(job, clusters * kmcl_row_bytes(rows));
        outcome->masses = kmcl_host_array(job, clusters, sizeof *outcome->masses);
    }
}

static void take_labels(kmcl_lloyd *lloyd, kmcl_outcome *outcome)
{
    cl_mem *old_labels = outcome->labels;
    outcome->labels = lloyd->stages.labels;
    lloyd->stages.labels = old_labels;
}

/* The labels of a cosine fit may still change, for its blank rows. */
static void copy_few_labels(kmcl_job *job, const kmcl_lloyd *lloyd, kmcl_outcome *outcome)
{
    const kmcl_rows *rows = lloyd->stages.sums.rows;
    if (!kmcl_ok(job) || !kmcl_shares_host_memory(job->context) || rows->chunks != 1 ||
        rows->paged || rows->count > MOST_HOST_LABELS ||
        lloyd->problem->metric == KMCL_METRIC_COSINE)
        return;
    const size_t bytes = rows->count * kmcl_label_bytes(lloyd->stages.sums.clusters);
    if (!outcome->host_labels)
        outcome->host_labels = kmcl_host_array(job, bytes, 1);
    kmcl_read(job, lloyd->stages.labels[0], outcome->host_labels, bytes);
}

/* Takes the inertia too if `measure`, within the same wait. */
static void keep(kmcl_job *job, kmcl_lloyd *lloyd, const kmcl_run *run, bool measure,
                 kmcl_outcome *outcome)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    provide_arrays(job, sums->rows, sums->clusters, outcome);
    copy_few_labels(job, lloyd, outcome);
    const kmcl_holding *mark = kmcl_job_mark(job);
    kmcl_download(job, run->centroids, outcome->centroids,
                  sums->clusters * kmcl_row_bytes(sums->rows));
    const cl_long *counters = kmcl_read_masses(job, sums);
    if (measure)
        outcome->inertia = kmcl_inertia_of_run(job, lloyd, run);
    kmcl_wait(job);
    for (size_t cluster = 0; kmcl_ok(job) && cluster < sums->clusters; cluster++)
        outcome->masses[cluster] = kmcl_mass_of(sums, counters, cluster);
    kmcl_job_free_since(job, mark);

    take_labels(lloyd, outcome);
    outcome->converged = run->converged;
}

void kmcl_keep_run(kmcl_job *job, kmcl_lloyd *lloyd, const kmcl_run *run, double inertia,
                   kmcl_outcome *outcome)
{
    keep(job, lloyd, run, false, outcome);
    outcome->inertia = inertia;
}

void kmcl_keep_first_run(kmcl_job *job, kmcl_lloyd *lloyd, const kmcl_run *run,
                         kmcl_outcome *outcome)
{
    keep(job, lloyd, run, true, outcome);
    outcome->refinement = (kmcl_refinement){.inertia_before = outcome->inertia};
    outcome->iterations = run->iterations;
    outcome->moved = kmcl_host_array(job, run->iterations, sizeof *outcome->moved);
    if (kmcl_ok(job))
        memcpy(outcome->moved, run->moved, run->iterations * sizeof *outcome->moved);
}

void kmcl_archive_outcome(kmcl_archive *archive, const char *name, kmcl_outcome *outcome,
                          size_t clusters)
{
    kmcl_refinement *refinement = &outcome->refinement;
    const char *section = archive->section;
    archive->section = name;
    kmcl_archive_count(archive, "iterations", &outcome->iterations, INT32_MAX);
    if (archive->loading) {
        provide_arrays(archive->job, archive->rows, clusters, outcome);
        outcome->moved = kmcl_host_array(archive->job, outcome->iterations, sizeof *outcome->moved);
    }
    kmcl_archive_counts(archive, "moved", outcome->moved, outcome->iterations);
    kmcl_archive_flag(archive, "converged", &outcome->converged);
    kmcl_archive_amounts(archive, "inertia", &outcome->inertia, 1);
    kmcl_archive_count(archive, "trials", &refinement->trials, SIZE_MAX);
    kmcl_archive_count(archive, "kept_trials", &refinement->kept, SIZE_MAX);
    kmcl_archive_count(archive, "trial_iterations", &refinement->iterations, SIZE_MAX);
    kmcl_archive_amounts(archive, "inertia_before", &refinement->inertia_before, 1);
    kmcl_archive_centroids(archive, "centroids", outcome->centroids, clusters);
    kmcl_archive_amounts(archive, "masses", outcome->masses, clusters);
    archive->section = section;
}

void kmcl_relabel_outcome(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_outcome *outcome)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    if (!kmcl_ok(job) || outcome->labels)
        return;
    kmcl_write(job, lloyd->centroids[0], outcome->centroids,
               sums->clusters * kmcl_row_bytes(sums->rows));
    kmcl_lloyd_assign(job, lloyd);
    outcome->host_labels = nullptr;
    take_labels(lloyd, outcome);
}
