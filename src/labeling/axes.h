/* Principal axes of a sample. They only steer a filter, so they need not be the true ones, nor the
 * same on every machine; they must be orthonormal. */
#ifndef KMCL_LABELING_AXES_H
#define KMCL_LABELING_AXES_H

#include "primitives/sample.h"

constexpr int KMCL_FEWEST_PROJECTED_FEATURES = 32;

typedef struct kmcl_axes {
    size_t width;    /* of the projection: the axes, and one coordinate for the rest */
    double *vectors; /* (width - 1) x features; one that the sample does not span is zero */
} kmcl_axes;

/* The most that any projection of these features has. */
size_t kmcl_projection_width(size_t features);

const kmcl_axes *kmcl_find_axes(kmcl_job *job, const kmcl_sample *sample, size_t features,
                                size_t width);

/* The share of pairs of a row and a centroid that the projection would not rule out. */
double kmcl_surviving_share(kmcl_job *job, const kmcl_axes *axes, const kmcl_sample *sample,
                            const kmcl_rows *rows, cl_mem centroids, size_t clusters);

#endif
