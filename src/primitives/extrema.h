/* Finding rows by their values. Both functions wait for their result. */
#ifndef KMCL_PRIMITIVES_EXTREMA_H
#define KMCL_PRIMITIVES_EXTREMA_H

#include "runtime/rows.h"

/* The rows of the largest positive keys in a per-row array of doubles, largest first and the lowest
 * row on a tie. Returns how many there are, at most `wanted`. */
size_t kmcl_find_largest(kmcl_job *job, const kmcl_rows *rows, const cl_mem *keys, size_t wanted,
                         uint64_t *found);

typedef struct kmcl_cell {
    size_t row;
    size_t column;
    double value;
} kmcl_cell;

/* The first value that is not finite or, if asked, is negative. There has to be one. */
kmcl_cell kmcl_find_first_invalid(kmcl_job *job, const kmcl_rows *rows, bool refuse_negative);

#endif
