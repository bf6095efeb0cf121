/* `metric: cosine`. Rows and centroids get length 1. Their squared distance is then twice 1 - cos,
 * so the rest of the engine serves as it is. A blank row is all zeros, and has no direction. */
#ifndef KMCL_ENGINE_COSINE_H
#define KMCL_ENGINE_COSINE_H

#include "engine/problem.h"

/* Gives a checked problem the metric: its rows length 1, and the blank ones weight 0. */
void kmcl_apply_metric(kmcl_job *job, kmcl_problem *problem, kmcl_metric metric);

/* The rest do nothing for other metrics. */

/* Fails the job if no row of positive weight has a direction. */
void kmcl_require_directions(kmcl_job *job, const kmcl_problem *problem);

/* The directions of given centroids, perhaps in a new buffer of the job's. It refuses a blank one;
 * `what` says where they come from. */
cl_mem kmcl_directions_of(kmcl_job *job, const kmcl_problem *problem, cl_mem centroids,
                          size_t clusters, const char *what);

/* Turns `means` into directions, and adds their shift from `centroids` to records[slot], unless
 * `records` is NULL. */
void kmcl_normalise_means(kmcl_job *job, const kmcl_problem *problem, cl_mem centroids,
                          cl_mem means, size_t clusters, double shift_scale, cl_mem records,
                          size_t slot);

/* All centroids are equally far from a blank row, so it belongs to the first. */
void kmcl_label_blank_rows(kmcl_job *job, const kmcl_problem *problem, const cl_mem *labels,
                           size_t clusters);

/* A sum of squared distances, as callers are given it. */
static inline double kmcl_reported_inertia(const kmcl_problem *problem, double inertia)
{
    return problem->metric == KMCL_METRIC_COSINE ? inertia / 2 : inertia;
}

#endif
