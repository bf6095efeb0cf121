/* Reductions on the device. */
#ifndef KMCL_PRIMITIVES_REDUCE_H
#define KMCL_PRIMITIVES_REDUCE_H

#include "runtime/rows.h"

#include <kmeans_cl/strategy.h>

/* Adds `count` tables of 64-bit counters, `stride` cells apart, to `totals` from cell `first` on,
 * and clears them. */
void kmcl_reduce_tables(kmcl_job *job, cl_mem tables, size_t count, size_t stride, size_t cells,
                        cl_mem totals, size_t first);

/* Every value is a multiple of 2^bottom, and smaller than 2^top in magnitude. */
typedef struct kmcl_range {
    int top;
    int bottom;
    bool finite;
    bool negative; /* some value is */
    bool zero;     /* every value is */
} kmcl_range;

/* Waits for the result. */
kmcl_range kmcl_find_range(kmcl_job *job, const kmcl_rows *rows);

#endif
