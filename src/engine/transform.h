/* The Euclidean distance from every row to every centroid. */
#ifndef KMCL_ENGINE_TRANSFORM_H
#define KMCL_ENGINE_TRANSFORM_H

#include "runtime/rows.h"

#include <kmeans_cl/model.h>

/* Writes values of `size` bytes to `host` through a slab, or else to `buffer` from value `first`.
 * Only enqueues. */
void kmcl_write_distances(kmcl_job *job, const kmcl_rows *rows, kmcl_metric metric,
                          cl_mem centroids, size_t clusters, size_t size, void *host, cl_mem buffer,
                          size_t first);

#endif
