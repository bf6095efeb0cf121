/* The registry of update strategies. A strategy says where the counters live while masses and
 * centroid sums are updated. It changes the time and nothing else. */
#ifndef KMEANS_CL_STRATEGY_H
#define KMEANS_CL_STRATEGY_H

#include <kmeans_cl/common.h>

typedef struct kmcl_strategy_info {
    const char *name;
    const char *description;
} kmcl_strategy_info;

/* An entry of the registry; NULL past the last. */
KMCL_API const kmcl_strategy_info *kmcl_strategy_at(size_t index);

#endif
