/* The mean and the standard deviation of each column. */
#ifndef KMCL_IO_MOMENTS_H
#define KMCL_IO_MOMENTS_H

#include "io/matrix.h"

typedef struct moments {
    double *mean;
    double *deviation; /* of the population; exactly 0 for a constant column */
} moments;

/* Of finite values of any magnitude. The same bytes on any number of cores. */
moments moments_of(const matrix *array);

/* The same bytes, with every rank reading a share. Free them after a failure too. */
kmcl_status moments_over_ranks(const matrix *array, moments *columns);

void moments_free(moments *columns);

#endif
