/* Keeping a fit's counters those of all ranks' rows. */
#ifndef KMCL_STRATEGIES_POOLING_H
#define KMCL_STRATEGIES_POOLING_H

#include "strategies/sums.h"

/* These go around whatever moves rows between clusters; in between, the totals are only good for
 * adding to. The second is one exchange, which also sums the 64-bit counter at `offset` in `tally`
 * unless that is NULL. */
void kmcl_begin_moves(kmcl_job *job, const kmcl_sums *sums);
void kmcl_pool_moves(kmcl_job *job, const kmcl_sums *sums, cl_mem tally, size_t offset);

#endif
