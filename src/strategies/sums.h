/* The exact masses and sums of a fit. kernels/strategies/digits.cl describes the counters. */
#ifndef KMCL_STRATEGIES_SUMS_H
#define KMCL_STRATEGIES_SUMS_H

#include "primitives/reduce.h"

/* sum_format in the kernels. */
typedef struct kmcl_sum_format {
    cl_int bits;
    cl_int mass_limbs;
    cl_int mass_base;
    cl_int sum_limbs;
    cl_int sum_base;
    cl_uint visits_start;
    cl_uint sums_start;
} kmcl_sum_format;

typedef struct kmcl_sums {
    const kmcl_rows *rows;
    size_t clusters;
    kmcl_sum_format format;
    size_t lanes; /* features that a work-item adds at once */
    size_t cells;
    cl_mem totals;
} kmcl_sums;

/* Counters wide enough for values and weights of these ranges; masses alone if `values` is NULL. */
kmcl_sums kmcl_sums_create(kmcl_job *job, const kmcl_rows *rows, size_t clusters,
                           const kmcl_range *values, kmcl_range weights);

void kmcl_sums_clear(kmcl_job *job, const kmcl_sums *sums);

/* Adds tables of all the counters, `stride` cells apart, to the totals and clears them; but only
 * the clusters that each has seen visits to. */
void kmcl_reduce_visited(kmcl_job *job, const kmcl_sums *sums, cl_mem tables, size_t count,
                         size_t stride);

/* A recipe for kernels on these counters, in which `team` work-items share a row. */
kmcl_recipe kmcl_recipe_for_sums(const kmcl_sums *sums, size_t team);

/* For kernels on the masses alone, which are then built once for all numbers of features. */
kmcl_recipe kmcl_recipe_for_masses(const kmcl_sums *sums, size_t team);

/* A team that covers a row in a few steps. */
size_t kmcl_team_for_sums(const kmcl_context *context, const kmcl_sums *sums);

/* Enqueues a read of the masses' counters; after a wait, kmcl_mass_of() rounds them. */
const cl_long *kmcl_read_masses(kmcl_job *job, const kmcl_sums *sums);
double kmcl_mass_of(const kmcl_sums *sums, const cl_long *counters, size_t cluster);

#endif
