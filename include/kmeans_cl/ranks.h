/* Sharing one fit among processes. <kmeans_cl/mpi.h> fills this in from a communicator. */
#ifndef KMEANS_CL_RANKS_H
#define KMEANS_CL_RANKS_H

#include <kmeans_cl/common.h>

/* Each of `count` ranks holds some of the rows, which count in the order of the ranks. */
typedef struct kmcl_ranks {
    size_t rank; /* from 0 */
    size_t count;
    /* Replaces each value by its sum over the ranks, modulo 2^64, and says whether that worked.
     * Every rank makes the same calls with the same lengths, on its fitting thread. */
    bool (*sum)(uint64_t *values, size_t length, void *user);
    void *user;
} kmcl_ranks;

/* Every rank passes the status of its latest call. If any has failed, all return the status of the
 * first such rank, and kmcl_last_error() gives its message. */
KMCL_API kmcl_status kmcl_ranks_agree(const kmcl_ranks *ranks, kmcl_status status);

#endif
