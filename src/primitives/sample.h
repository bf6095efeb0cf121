/* Where the bulk of the rows lies, from a fixed sample, with far outliers left out. It depends on
 * the rows alone, so it may decide results. */
#ifndef KMCL_PRIMITIVES_SAMPLE_H
#define KMCL_PRIMITIVES_SAMPLE_H

#include "runtime/rows.h"

/* Lengths are in multiples of `unit`, so that their squares neither overflow nor vanish. */
typedef struct kmcl_sample {
    size_t count;
    float *rows;    /* count x features: the kept rows less the centre, in units */
    double *centre; /* their mean */
    double unit;
    double deviation; /* the root of their mean feature variance, in units */
    double radius;    /* the greatest distance of one from the centre, in units */
} kmcl_sample;

/* The greatest of the lowest nine tenths. Reorders the values, of which there is at least one. */
double kmcl_ninth_decile(double *values, size_t count);

/* Before outliers are left out. */
size_t kmcl_sample_size(const kmcl_rows *rows);

/* Fills `sample` unless it has been filled before. False if the job has failed. */
bool kmcl_take_sample(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample);

#endif
