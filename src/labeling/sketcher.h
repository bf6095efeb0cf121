/* Making the sketches of kernels/labeling/sketch.cl. */
#ifndef KMCL_LABELING_SKETCHER_H
#define KMCL_LABELING_SKETCHER_H

#include "labeling/axes.h"
#include "labeling/labeler.h"

/* The longest sketch that a GPU keeps in registers. */
constexpr int KMCL_HELD_PITCH = 128;

typedef struct kmcl_sketch_shape {
    bool projected;
    size_t width;
    size_t pitch;
} kmcl_sketch_shape;

kmcl_sketch_shape kmcl_sketch_shape_for(const kmcl_context *context, size_t features,
                                        bool projected);
void kmcl_define_sketch_shape(kmcl_recipe *recipe, kmcl_sketch_shape shape);

/* False if 16 bits could not tell neighbouring rows apart, as when one feature has a few values far
 * apart. Takes the sample. */
bool kmcl_sketches_resolve(kmcl_job *job, const kmcl_labeler *labeler);

typedef struct kmcl_sketcher {
    kmcl_sketch_shape shape;
    const kmcl_rows *rows;
    double scale;
    cl_mem origin;
    cl_mem axes;
    const kmcl_kernel *project;
    const kmcl_kernel *make;
} kmcl_sketcher;

/* `axes` is NULL for sketches of all features. */
kmcl_sketcher kmcl_sketcher_create(kmcl_job *job, const kmcl_labeler *labeler,
                                   const kmcl_axes *axes);

typedef struct kmcl_sketches {
    cl_mem coordinates;
    cl_mem extents;
} kmcl_sketches;

/* For other kernels that sketch points: the start of their recipe, their work-items, and a launch
 * in which `more` follows the points and the map. */
kmcl_recipe kmcl_sketching_recipe(const kmcl_sketcher *sketcher);
size_t kmcl_sketching_items(const kmcl_context *context, const kmcl_sketcher *sketcher,
                            size_t count);
void kmcl_sketch_with(kmcl_job *job, const kmcl_sketcher *sketcher, const kmcl_kernel *kernel,
                      size_t items, cl_mem points, size_t count, const kmcl_arguments *more);

/* The sketches of the sketcher's rows, per chunk. The sketcher has to outlive them. */
const kmcl_sketches *kmcl_sketch_rows(kmcl_job *job, const kmcl_sketcher *sketcher);

#endif
