/* Seeded inputs: ordinary ones, and ones built to defeat filters, bounds and sums. */
#ifndef TESTS_SAMPLES_H
#define TESTS_SAMPLES_H

#include "problem.h"

/* Each advances `seed`. */
size_t random_below(uint64_t *seed, size_t limit);
double random_uniform(uint64_t *seed);
double random_normal(uint64_t *seed);

typedef enum sample_kind {
    SAMPLE_BLOBS,
    SAMPLE_NORMAL,
    SAMPLE_UNIFORM,
    SAMPLE_FEW_AXES,       /* nearly all variance in three directions */
    SAMPLE_LARGE_OFFSET,   /* the spread lies in the last few bits */
    SAMPLE_DISTANT_GROUPS, /* tight groups, far from each other and from the mean */
    SAMPLE_HUGE,
    SAMPLE_NEAR_OVERFLOW, /* float32 distances on both sides of infinity */
    SAMPLE_NEAR_TINY,     /* distances on both sides of the threshold for rescaling */
    SAMPLE_TINY,
    SAMPLE_SUBNORMAL,
    SAMPLE_ROW_SCALES,     /* each row at its own magnitude */
    SAMPLE_FEATURE_SCALES, /* each feature at its own magnitude */
    SAMPLE_HEAVY_TAILS,
    SAMPLE_OUTLIERS,
    SAMPLE_SPARSE,
    SAMPLE_GRID,      /* exact ties */
    SAMPLE_NEAR_TIES, /* centroids one rounding step apart */
    SAMPLE_FEW_DISTINCT,
    SAMPLE_DUPLICATE_START,
    SAMPLE_FAR_START,
    SAMPLE_KINDS,
} sample_kind;

typedef enum weight_kind {
    WEIGHTS_COUNTS, /* 0 to 4 */
    WEIGHTS_FRACTIONS,
    WEIGHTS_WIDE, /* over 60 binary orders of magnitude, and zeros */
    WEIGHT_KINDS,
} weight_kind;

typedef struct shape {
    size_t rows;
    size_t features;
    size_t clusters;
} shape;

const char *sample_name(sample_kind kind);

/* Data and a start. Unless the kind says otherwise, the start is the first rows. */
problem sample_problem(sample_kind kind, kmcl_type type, shape size, uint64_t seed);

/* The first weight is positive. */
matrix sample_weights(weight_kind kind, kmcl_type type, size_t rows, uint64_t seed);

#endif
