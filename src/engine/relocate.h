/* Proposing new places for centroids: each move merges two clusters, and splits a third with the
 * centroid that this frees. */
#ifndef KMCL_ENGINE_RELOCATE_H
#define KMCL_ENGINE_RELOCATE_H

#include "engine/survey.h"

typedef struct kmcl_relocation {
    size_t most_moves;
    size_t bold_moves; /* how many may be unlikely to pay */
    /* The gain over the cost that further moves need, where not even the first is sure to pay. */
    double least_promise;
    /* From 0 to 1: how far chance, and not the survey, picks the clusters. */
    double chance;
    /* How far from the split cluster's centroid to its probe the freed centroid goes. */
    double reach;
    /* Whether the freed centroid's partner takes its place between the two, or stays. */
    bool merges;
    /* In place of moves, a cluster and its partner step toward their own probes. */
    bool nudges;
    uint64_t key;
} kmcl_relocation;

/* Writes the outcome's centroids, with some moved, to `start`. Returns how many moves there were.
 */
size_t kmcl_relocate(kmcl_job *job, const kmcl_sums *shape, const kmcl_outcome *outcome,
                     const kmcl_survey *survey, kmcl_relocation how, cl_mem start);

#endif
