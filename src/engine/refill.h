#ifndef KMCL_ENGINE_REFILL_H
#define KMCL_ENGINE_REFILL_H

#include "engine/pipeline.h"

/* Empty clusters, in index order, take the rows farthest from their centroids. Returns how many
 * rows moved. */
size_t kmcl_refill_empty_clusters(kmcl_job *job, kmcl_stages *stages, cl_mem centroids,
                                  size_t empty);

#endif
