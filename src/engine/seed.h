/* Choosing starting centroids among the rows. The choice depends on the rows and the key alone. */
#ifndef KMCL_ENGINE_SEED_H
#define KMCL_ENGINE_SEED_H

#include "engine/problem.h"
#include "engine/progress.h"

/* Distinct rows, each drawn in proportion to its weight. */
void kmcl_seed_randomly(kmcl_job *job, const kmcl_problem *problem, size_t clusters, uint64_t key,
                        cl_mem centroids);

/* Greedy k-means++. */
void kmcl_seed_greedily(kmcl_job *job, const kmcl_problem *problem, size_t clusters, uint64_t key,
                        const kmcl_reporter *reporter, cl_mem centroids);

#endif
