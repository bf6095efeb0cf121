/* What the engine needs of a model beyond its public interface. */
#ifndef KMCL_MODEL_MODEL_H
#define KMCL_MODEL_MODEL_H

#include <kmeans_cl/model.h>

/* Refuses a scaling that breaks the rules of kmcl_scaling. */
kmcl_status kmcl_scaling_check(kmcl_scaling scaling, size_t features);

/* From centroids in scaled units. Copies all its arguments. */
kmcl_status kmcl_model_create_scaled(const void *centroids, kmcl_layout layout,
                                     kmcl_scaling scaling, kmcl_model **model);

/* The centroids that distances are measured to: kmcl_model_centroids() if there is no scaling. */
const void *kmcl_model_scaled_centroids(const kmcl_model *model);

#endif
