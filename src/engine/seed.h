/* Choosing starting centroids among the rows. The choice depends on the rows and the key alone. */
#ifndef KMCL_ENGINE_SEED_H
#define KMCL_ENGINE_SEED_H

#include "engine/problem.h"
#include "engine/progress.h"

typedef struct kmcl_seeding {
    size_t clusters;
    uint64_t key;
    const char *labeling; /* labeling.method, or NULL */
    const kmcl_reporter *reporter;
    cl_mem centroids; /* the result */
} kmcl_seeding;

/* Distinct rows, each drawn in proportion to its weight. */
void kmcl_seed_randomly(kmcl_job *job, const kmcl_problem *problem, size_t clusters, uint64_t key,
                        cl_mem centroids);

/* Greedy k-means++, and kmeans||. Both may take the problem's sample. */
void kmcl_seed_greedily(kmcl_job *job, kmcl_problem *problem, const kmcl_seeding *seeding);
void kmcl_seed_in_parallel(kmcl_job *job, kmcl_problem *problem, const kmcl_seeding *seeding);

/* A double per row: its weight, times the scale, over an exponential variate. The rows of the
 * largest are a draw by weight without replacement. */
cl_mem *kmcl_draw_keys(kmcl_job *job, const kmcl_problem *problem, uint64_t key);
double kmcl_key_scale(const kmcl_problem *problem);

#endif
