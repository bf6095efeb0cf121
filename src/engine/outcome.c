#include "engine/outcome.h"

#include "engine/inertia.h"
#include "runtime/transfer.h"

#include <string.h>

double kmcl_inertia_of_run(kmcl_job *job, const kmcl_lloyd *lloyd, const kmcl_run *run)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    return kmcl_measure_inertia(job, sums->rows, lloyd->stages.labels, run->centroids,
                                sums->clusters);
}

/* Takes the inertia too if `measure`, within the same wait. */
static void keep(kmcl_job *job, kmcl_lloyd *lloyd, const kmcl_run *run, bool measure,
                 kmcl_outcome *outcome)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    if (!outcome->centroids) {
        outcome->centroids = kmcl_host_array(job, sums->clusters, kmcl_row_bytes(sums->rows));
        outcome->masses = kmcl_host_array(job, sums->clusters, sizeof *outcome->masses);
    }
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

    cl_mem *old_labels = outcome->labels;
    outcome->labels = lloyd->stages.labels;
    lloyd->stages.labels = old_labels;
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
