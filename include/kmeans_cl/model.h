/* Centroids and all else that predicting needs. A model lives on the host and is tied to no
 * device. */
#ifndef KMEANS_CL_MODEL_H
#define KMEANS_CL_MODEL_H

#include <kmeans_cl/common.h>

typedef struct kmcl_model kmcl_model;

/* With the cosine, a distance is 1 - cos between the scaled values, and the inertia is their
 * weighted sum. docs/variants.md has the rules for rows of zeros. */
typedef enum kmcl_metric {
    KMCL_METRIC_EUCLIDEAN,
    KMCL_METRIC_COSINE,
} kmcl_metric;

/* Distances are measured between values (x - offset[j]) / scale[j], computed in float64. Both
 * arrays have one finite value per feature, the scales positive; or both are NULL. */
typedef struct kmcl_scaling {
    const double *offset;
    const double *scale;
} kmcl_scaling;

/* From a copy of finite centroids, one a row. Its precision is what `precision: auto` gives. */
KMCL_API kmcl_status kmcl_model_create(const void *centroids, kmcl_layout layout,
                                       kmcl_model **model);

/* The same for centroids in scaled units, with a copy of their scaling. */
KMCL_API kmcl_status kmcl_model_create_scaled(const void *centroids, kmcl_layout layout,
                                              kmcl_scaling scaling, kmcl_model **model);
KMCL_API void kmcl_model_free(kmcl_model *model);

KMCL_API size_t kmcl_model_clusters(const kmcl_model *model);
KMCL_API size_t kmcl_model_features(const kmcl_model *model);
KMCL_API kmcl_type kmcl_model_precision(const kmcl_model *model);
KMCL_API kmcl_scaling kmcl_model_scaling(const kmcl_model *model);

/* A new model is Euclidean. */
KMCL_API kmcl_metric kmcl_model_metric(const kmcl_model *model);
KMCL_API kmcl_status kmcl_model_set_metric(kmcl_model *model, kmcl_metric metric);

/* clusters x features, dense, in the model's precision and the input's units. */
KMCL_API const void *kmcl_model_centroids(const kmcl_model *model);

/* The same in scaled units: the centroids that distances are measured to. */
KMCL_API const void *kmcl_model_scaled_centroids(const kmcl_model *model);

/* Copies one UTF-8 name per feature; NULL removes the names. */
KMCL_API kmcl_status kmcl_model_set_columns(kmcl_model *model, const char *const *names);

/* A feature's name; NULL if the model has no names. */
KMCL_API const char *kmcl_model_column(const kmcl_model *model, size_t feature);

/* The file is in safetensors format, and appears whole or not at all. */
KMCL_API kmcl_status kmcl_model_save(const kmcl_model *model, const char *path);
KMCL_API kmcl_status kmcl_model_load(const char *path, kmcl_model **model);

#endif
