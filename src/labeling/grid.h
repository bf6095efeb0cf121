/* The host side of kernels/labeling/grid.cl. */
#ifndef KMCL_LABELING_GRID_H
#define KMCL_LABELING_GRID_H

#include "labeling/labeler.h"

constexpr int KMCL_MOST_GRID_FEATURES = 8;

/* grid_shape in the kernels. */
typedef struct kmcl_grid_shape {
    cl_uint blocks;
    cl_uint cell_bits;
    cl_uint quads;
    cl_uint room;
} kmcl_grid_shape;

static inline size_t kmcl_grid_cells(kmcl_grid_shape shape)
{
    return (size_t)shape.blocks << shape.cell_bits;
}

/* What a pass has to do, as expected or as counted. */
typedef struct kmcl_grid_work {
    double filled;      /* the share of the cells that are listed */
    double block_list;  /* the mean length that their lists are drawn from */
    double open;        /* the share of the rows that have a choice */
    double more_quads;  /* for each row, past its first */
    double overflowing; /* centroids for each row, from lists that were too long */
} kmcl_grid_work;

/* Prices are in the units of a method's cost, summed over the rows. */
typedef struct kmcl_grid_plan {
    kmcl_grid_shape shape;
    double laying;
    double pass;
} kmcl_grid_plan;

/* The most bytes that the tables of any but the smallest grid take. */
size_t kmcl_grid_room(const kmcl_context *context, size_t rows, size_t clusters);

/* The cheapest grid for the labeler's shape on usual data, or the smallest if its rows are paged.
 */
kmcl_grid_plan kmcl_plan_grid(const kmcl_context *context, const kmcl_labeler *labeler);

double kmcl_price_of_grid(const kmcl_context *context, const kmcl_labeler *labeler,
                          kmcl_grid_shape shape, kmcl_grid_work work);

/* The argument `axes` of kernels/labeling/grid_lay.cl, from the labeler's sample. */
cl_mem kmcl_grid_axes(kmcl_job *job, const kmcl_labeler *labeler, kmcl_grid_shape shape);

/* Whether `setup` and so many passes cost less than `rival`: first as planned, and then as counted
 * for the labeler's start on a grid, which is kept for the method's `prepare`. */
bool kmcl_try_grid(kmcl_job *job, kmcl_labeler *labeler, double setup, double passes, double rival);

#endif
