/* docs/guarantees.md in plain C. It shares no code with the engine, which must match its bytes. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "problem.h"

/* A squared distance: value * 2^shift. Ordered by shift first. */
typedef struct distance {
    double value;
    int shift;
} distance;

distance reference_distance(matrix data, size_t row, matrix centroids, size_t cluster);

bool reference_nearer(distance a, distance b);

/* The steps of an iteration, on the state's centroids and labels and each row's distance. */
void reference_label_rows(problem task, outcome *state, distance *distances);
void reference_weigh_clusters(problem task, outcome *state);
void reference_refill_empty_clusters(problem task, outcome *state, distance *distances);
bool reference_move_centroids(problem task, outcome *state); /* whether any moved */
double reference_inertia(problem task, const distance *distances);

/* Labels, masses and inertia of the data under the problem's start. An inertia that overflows is
 * infinite. */
outcome reference_assign(problem task);

/* Lloyd's algorithm from the problem's start, with `tol: 0`. */
outcome reference_fit(problem task, size_t max_iter);

#endif
