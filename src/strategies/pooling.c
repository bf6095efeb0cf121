#include "strategies/pooling.h"

#include "runtime/ranks.h"

/* The first rank carries the totals so far, and the others only their changes. */
void kmcl_begin_moves(kmcl_job *job, const kmcl_sums *sums)
{
    if (kmcl_rank_of(sums->rows) > 0)
        kmcl_sums_clear(job, sums);
}

void kmcl_pool_moves(kmcl_job *job, const kmcl_sums *sums, cl_mem tally, size_t offset)
{
    kmcl_link *link = sums->rows->share.link;
    uint64_t *words = link ? kmcl_link_begin(job, link, sums->cells + 1) : NULL;
    if (!words)
        return;
    kmcl_read(job, sums->totals, words, sums->cells * sizeof *words);
    if (tally)
        kmcl_read_at(job, tally, offset, words + sums->cells, sizeof *words);
    kmcl_wait(job);
    kmcl_link_sum(job, link, sums->cells + 1);
    kmcl_write(job, sums->totals, words, sums->cells * sizeof *words);
    if (tally)
        kmcl_store(job, tally, offset, words + sums->cells, sizeof *words);
}
