/* Deciding which rows leave the clusters that have too many, and where they go. */
#ifndef KMCL_ENGINE_SHED_H
#define KMCL_ENGINE_SHED_H

#include "engine/problem.h"

typedef struct kmcl_shedding {
    kmcl_problem *problem; /* with its sample taken */
    cl_mem centroids;
    size_t clusters;
    size_t most_rows;
    const char *labeling;
} kmcl_shedding;

/* Changes this rank's labels, from the nearest centroids to the nearest with room. Returns whether
 * any rank's changed. */
bool kmcl_shed_rows(kmcl_job *job, const kmcl_shedding *task, int32_t *labels);

#endif
