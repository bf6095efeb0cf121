/* The mean silhouette of labelings, on one sample of the rows. */
#ifndef KMCL_ENGINE_SILHOUETTE_H
#define KMCL_ENGINE_SILHOUETTE_H

#include "engine/problem.h"

/* In the job's memory. */
typedef struct kmcl_silhouette_sample {
    size_t count;
    uint64_t *rows;
    double *weights;   /* how much of the data each stands for; the largest is 1 */
    double *distances; /* count x count */
} kmcl_silhouette_sample;

/* Draws by weight, as many rows as suit labelings of `first` to `last` clusters. */
kmcl_silhouette_sample kmcl_draw_silhouette_sample(kmcl_job *job, const kmcl_problem *problem,
                                                   size_t first, size_t last, uint64_t key);

/* `labels` is a per-row array of all the rows. */
double kmcl_measure_silhouette(kmcl_job *job, const kmcl_silhouette_sample *sample,
                               const kmcl_rows *rows, const cl_mem *labels, size_t clusters);

#endif
