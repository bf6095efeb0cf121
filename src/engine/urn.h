/* Drawing rows with replacement, each in proportion to its weight. Unlike a lottery, an urn makes
 * no pass over the rows for a draw. */
#ifndef KMCL_ENGINE_URN_H
#define KMCL_ENGINE_URN_H

#include "engine/problem.h"

/* A row holds whole tickets, so that a draw does not depend on how the rows are shared out. */
typedef struct kmcl_urn {
    const kmcl_problem *problem;
    uint64_t total;
    /* Without weights, each row holds one ticket, and these are unused. */
    uint64_t first;       /* of this rank's tickets */
    const uint64_t *ends; /* for each of its rows, its tickets up to and with that row's */
} kmcl_urn;

kmcl_urn kmcl_urn_create(kmcl_job *job, const kmcl_problem *problem);

/* A new buffer of the job's with `count` rows, the same on every rank. */
cl_mem kmcl_draw_from_urn(kmcl_job *job, const kmcl_urn *urn, size_t count, uint64_t key);

/* The unweighted problem of drawn rows; `*buffer` may be replaced by a later draw. */
kmcl_problem kmcl_problem_of_draw(const kmcl_urn *urn, cl_mem *buffer, size_t count);

#endif
