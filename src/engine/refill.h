#ifndef KMCL_ENGINE_REFILL_H
#define KMCL_ENGINE_REFILL_H

#include "engine/pipeline.h"

/* Kept from one refill to the next; starts zeroed. */
typedef struct kmcl_refill_lists {
    uint64_t *rows;
    uint32_t *clusters;
} kmcl_refill_lists;

/* Empty clusters, in index order, take the rows farthest from their centroids. Returns how many
 * rows moved. */
size_t kmcl_refill_empty_clusters(kmcl_job *job, kmcl_stages *stages, cl_mem centroids,
                                  size_t empty, kmcl_refill_lists *lists);

#endif
