/* The best that a run has reached so far. */
#ifndef KMCL_ENGINE_OUTCOME_H
#define KMCL_ENGINE_OUTCOME_H

#include "engine/lloyd.h"

/* In the job's memory. */
typedef struct kmcl_outcome {
    size_t iterations; /* before refining, as is `moved` */
    uint64_t *moved;
    bool converged;
    double inertia;
    kmcl_refinement refinement;
    size_t batches;
    size_t batch_size;
    void *centroids;
    double *masses;
    cl_mem *labels;
    void *host_labels; /* a copy of few labels, which saves their reader a wait; or NULL */
} kmcl_outcome;

/* The inertia of the run that has just ended. */
double kmcl_inertia_of_run(kmcl_job *job, const kmcl_lloyd *lloyd, const kmcl_run *run);

/* Makes that run the outcome, which starts zeroed. The loop gets the old labels to write over. */
void kmcl_keep_run(kmcl_job *job, kmcl_lloyd *lloyd, const kmcl_run *run, double inertia,
                   kmcl_outcome *outcome);

/* The same for a run from a new start, whose iterations are kept too. */
void kmcl_keep_first_run(kmcl_job *job, kmcl_lloyd *lloyd, const kmcl_run *run,
                         kmcl_outcome *outcome);

/* For a checkpoint, with `name` before each variable's. Loading leaves the outcome without labels,
 * which the second function finds again. That takes the loop's start. */
void kmcl_archive_outcome(kmcl_archive *archive, const char *name, kmcl_outcome *outcome,
                          size_t clusters);
void kmcl_relabel_outcome(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_outcome *outcome);

#endif
