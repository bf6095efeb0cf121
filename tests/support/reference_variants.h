/* docs/variants.md in plain C, on the steps of reference.h. All run with `tol: 0`. */
#ifndef TESTS_REFERENCE_VARIANTS_H
#define TESTS_REFERENCE_VARIANTS_H

#include "reference.h"

/* Zeroed, it is Lloyd's algorithm. */
typedef struct variant {
    bool cosine;
    size_t max_cluster_size;
    size_t batch_size;
    size_t batches;
    uint64_t seed;
} variant;

/* From the problem's start. */
outcome reference_variant_fit(problem task, variant kind, size_t max_iter);

/* One step from the problem's start, which adds to `seen`. */
outcome reference_partial_fit(problem task, bool cosine, double *seen);

#endif
