/* Where centroids are needed most, and where least. */
#ifndef KMCL_ENGINE_SURVEY_H
#define KMCL_ENGINE_SURVEY_H

#include "engine/outcome.h"

/* merger in kernels/engine/survey.cl. A cluster with no mass is its own partner, at no cost. */
typedef struct kmcl_merger {
    cl_double cost;
    cl_ulong partner;
} kmcl_merger;

/* Per cluster, in the job's memory. */
typedef struct kmcl_survey {
    /* One of its rows, the likelier the more it adds to the inertia; and what a split toward that
     * row may gain, which is 0 if it has no such row. */
    uint64_t *probes;
    double *gains;
    kmcl_merger *mergers;
} kmcl_survey;

kmcl_survey kmcl_survey_create(kmcl_job *job, size_t clusters);

/* Whether the inertia and the masses are of a size to compute with. */
bool kmcl_can_survey(const kmcl_outcome *outcome, size_t clusters);

/* Draws rows anew with each key. The mergers are only found if the centroids are `changed`. */
void kmcl_take_survey(kmcl_job *job, const kmcl_sums *shape, const kmcl_outcome *outcome,
                      uint64_t key, bool changed, const kmcl_survey *survey);

/* The greatest gain of a split over the least cost of a merger. */
double kmcl_promise_of(const kmcl_survey *survey, size_t clusters);

#endif
