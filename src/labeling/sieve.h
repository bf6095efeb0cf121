/* The host side of kernels/labeling/sieve.cl, which lets a pass on a CPU skip settled rows. */
#ifndef KMCL_LABELING_SIEVE_H
#define KMCL_LABELING_SIEVE_H

#include "labeling/labeler.h"

/* Searching for one row, in the units of a method's cost; search_price in the kernels. */
typedef struct kmcl_search_price {
    cl_float row;
    cl_float centroid;
    cl_float bounding; /* what keeping its bounds adds to a whole search */
    cl_uint step;      /* the centroids that are compared together */
    cl_uint pairwise;  /* whether the method bounds each pair of a row and a centroid */
} kmcl_search_price;

static inline size_t kmcl_search_cost(kmcl_search_price price, size_t clusters)
{
    return (size_t)(price.row + price.centroid * (float)kmcl_round_up(clusters, price.step));
}

/* What a row's bounds take if the method `sketch` keeps one for each centroid, or 0 where that does
 * not pay, or would take more memory than the row; see kernels/labeling/sketch_pairs_cpu.cl. */
size_t kmcl_pair_bytes(const kmcl_job *job, const kmcl_labeler *labeler);

/* Gives the labeler a sieve if that can pay, and tells the method's recipe. */
void kmcl_prepare_sieve(kmcl_job *job, kmcl_labeler *labeler, kmcl_search_price price,
                        kmcl_recipe *recipe);

/* Comes before all else in a pass. This and the next take NULL for no sieve. */
void kmcl_plan_sieve(kmcl_job *job, kmcl_sieve *sieve, const kmcl_labeling_pass *pass);

/* SIEVE_PARAMETERS in the kernels. */
typedef struct kmcl_sieve_parts {
    cl_mem plan;
    cl_mem drifts;
    cl_mem order; /* the clusters, with the movers first */
    cl_mem known;
    cl_mem bounds;
    cl_mem last_centroids;
    kmcl_search_price price;
} kmcl_sieve_parts;

kmcl_sieve_parts kmcl_sieve_parts_of(const kmcl_sieve *sieve, size_t chunk);

#endif
