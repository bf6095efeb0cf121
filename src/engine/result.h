#ifndef KMCL_ENGINE_RESULT_H
#define KMCL_ENGINE_RESULT_H

#include "engine/outcome.h"

/* Copies the outcome, and takes over its labels and centroids. NULL if the job fails. */
kmcl_result *kmcl_result_create(kmcl_job *job, const kmcl_outcome *outcome, const kmcl_lloyd *lloyd,
                                kmcl_scaling scaling);

/* Copies the candidates that the result was chosen from. */
void kmcl_result_add_candidates(kmcl_job *job, kmcl_result *result,
                                const kmcl_candidate *candidates, size_t count,
                                size_t silhouette_points);

#endif
