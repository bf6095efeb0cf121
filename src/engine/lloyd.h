/* The Lloyd loop. */
#ifndef KMCL_ENGINE_LLOYD_H
#define KMCL_ENGINE_LLOYD_H

#include "engine/cap.h"
#include "engine/progress.h"
#include "engine/refill.h"

typedef struct kmcl_lloyd {
    const kmcl_problem *problem;
    kmcl_stages stages;
    kmcl_cap *cap; /* or NULL */
    size_t max_iter;
    double shift_scale;
    const kmcl_kernel *divide; /* this and the next are made when first needed */
    cl_mem crew;
    cl_mem centroids[2]; /* iteration i, from 0, reads number i % 2 and writes the other */
    cl_mem records;
    kmcl_refill_lists refill_lists;
    uint64_t *moved;
    size_t capacity; /* of `moved` */
} kmcl_lloyd;

typedef struct kmcl_run {
    size_t iterations;
    bool converged;
    const uint64_t *moved; /* per iteration; until the next run */
    cl_mem centroids;
} kmcl_run;

/* `start` holds the first run's centroids, and is where later runs' are put. */
void kmcl_lloyd_prepare(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_problem *problem, size_t clusters,
                        const kmcl_settings *settings, cl_mem start);

/* Afterwards, the stages' labels and sums belong to the run's centroids. */
kmcl_run kmcl_lloyd_run(kmcl_job *job, kmcl_lloyd *lloyd, size_t max_iter,
                        const kmcl_reporter *reporter);

/* Whether a checkpoint goes on inside a run, which then needs no start. `start` gets centroids of
 * that run, to prepare with. */
bool kmcl_resumes_in_run(kmcl_job *job, kmcl_checkpoint *checkpoint, size_t clusters, cl_mem start);

/* The halves of a lone iteration from the start, with no refill. The first takes the rows afresh;
 * the second leaves their means in centroids[1]. */
void kmcl_lloyd_assign(kmcl_job *job, kmcl_lloyd *lloyd);
void kmcl_lloyd_divide(kmcl_job *job, kmcl_lloyd *lloyd);

/* Makes the run's centroids the next start. */
void kmcl_lloyd_restart_from(kmcl_job *job, const kmcl_lloyd *lloyd, const kmcl_run *run);

#endif
