/* Labeling rows once, and handing a per-row array of labels on as 32-bit integers. */
#ifndef KMCL_ENGINE_LABELS_H
#define KMCL_ENGINE_LABELS_H

#include "engine/problem.h"

/* A new per-row array with each row's nearest centroid. `method` is NULL for the fastest. */
const cl_mem *kmcl_nearest_labels(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample,
                                  const char *method, cl_mem centroids, size_t clusters);
/* The same for rows that may not have been checked yet. A CPU does both in one pass. */
const cl_mem *kmcl_check_and_label(kmcl_job *job, kmcl_problem *problem, const char *method,
                                   cl_mem centroids, size_t clusters);

void kmcl_widen_labels(const void *labels, size_t label_bytes, size_t count,
                       int32_t *restrict target);
void kmcl_labels_to_host(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                         size_t clusters, int32_t *target);
void kmcl_labels_to_buffer(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                           size_t clusters, cl_mem target, size_t offset);

#endif
