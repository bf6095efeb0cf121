/* Applying a model to data. The work runs on the data's context, after the model's scaling, by
 * its metric, in float64 if either the model or the data is float64. Offsets into a cl_mem are in
 * bytes. */
#ifndef KMEANS_CL_PREDICT_H
#define KMEANS_CL_PREDICT_H

#include <kmeans_cl/data.h>
#include <kmeans_cl/model.h>

/* Each row's nearest centroid, the lowest index on a tie. */
KMCL_API kmcl_status kmcl_predict(const kmcl_model *model, const kmcl_data *data,
                                  const kmcl_options *options, int32_t *labels);
KMCL_API kmcl_status kmcl_predict_to_buffer(const kmcl_model *model, const kmcl_data *data,
                                            const kmcl_options *options, struct _cl_mem *labels,
                                            size_t offset);

/* Distances, not squared, to every centroid: rows x clusters, dense, in the data's precision. */
KMCL_API kmcl_status kmcl_transform(const kmcl_model *model, const kmcl_data *data,
                                    void *distances);
KMCL_API kmcl_status kmcl_transform_to_buffer(const kmcl_model *model, const kmcl_data *data,
                                              struct _cl_mem *distances, size_t offset);

/* The inertia: the weighted sum of squared distances to the nearest centroids. `weights` is as in
 * kmcl_fit_extras, or NULL. */
KMCL_API kmcl_status kmcl_score(const kmcl_model *model, const kmcl_data *data,
                                const kmcl_data *weights, const kmcl_options *options,
                                double *inertia);

#endif
