/* What the engine needs of a model beyond its public interface. */
#ifndef KMCL_MODEL_MODEL_H
#define KMCL_MODEL_MODEL_H

#include <kmeans_cl/model.h>

/* Refuses a scaling that breaks the rules of kmcl_scaling. */
kmcl_status kmcl_scaling_check(kmcl_scaling scaling, size_t features);

/* Takes over finite, dense centroids from malloc(), even if it fails. The scaling has been checked.
 */
kmcl_status kmcl_model_adopt(void *centroids, kmcl_layout layout, kmcl_scaling scaling,
                             kmcl_model **model);

#endif
