/* The exchanges of one call among its ranks, arranged so that none ever waits in vain.
 *
 * A sum needs the same length on every rank, but a rank that has failed no longer knows what the
 * others will ask next. So values travel in a frame whose length all have agreed on beforehand,
 * and which also says whether a rank has failed, or asks something else than the others. */
#ifndef KMCL_RUNTIME_LINK_H
#define KMCL_RUNTIME_LINK_H

#include "runtime/job.h"

#include <kmeans_cl/ranks.h>

constexpr int KMCL_SHORTEST_FRAME = 32;

typedef struct kmcl_link {
    kmcl_ranks ranks;
    size_t length;        /* of the next frame */
    uint64_t *long_frame; /* NULL while the short one serves */
    uint64_t short_frame[KMCL_SHORTEST_FRAME];
    bool broken; /* every rank knows of a failure */
} kmcl_link;

kmcl_status kmcl_ranks_check(const kmcl_ranks *ranks);

/* NULL stands for a lone process. */
kmcl_link kmcl_link_open(const kmcl_ranks *ranks);

/* Gives every rank's job the same status. Every rank calls it once, whether it has failed or not.
 */
void kmcl_link_close(kmcl_job *job, kmcl_link *link);

/* For a rank that fails before it has opened a link: tells the others, and returns the status. */
kmcl_status kmcl_fail_ranks(const kmcl_ranks *ranks, kmcl_status status);

/* The first gives room for `count` zeroed values, or NULL if the job has failed. The second sums
 * them over the ranks, and says whether the job is still sound. */
uint64_t *kmcl_link_begin(kmcl_job *job, kmcl_link *link, size_t count);
bool kmcl_link_sum(kmcl_job *job, kmcl_link *link, size_t count);

#endif
