#include "strategies/pooling.h"

#include "base/sizes.h"
#include "runtime/ranks.h"
#include "runtime/transfer.h"

#include <string.h>

/* The first rank carries the totals so far, and the others only their changes. */
void kmcl_begin_moves(kmcl_job *job, const kmcl_sums *sums)
{
    if (kmcl_rank_of(sums->rows) > 0)
        kmcl_sums_clear(job, sums);
}

static size_t lines_of(const kmcl_sums *sums)
{
    return sums->clusters * (size_t)sums->format.sum_limbs;
}

/* Copies the masses, and each line of sums from one pitch to another. */
static void repitch(const kmcl_sums *sums, const uint64_t *from, size_t from_pitch, uint64_t *to,
                    size_t to_pitch)
{
    const size_t start = sums->format.sums_start;
    memcpy(to, from, start * sizeof *to);
    for (size_t line = 0; line < lines_of(sums); line++)
        memcpy(to + start + line * to_pitch, from + start + line * from_pitch,
               sums->rows->features * sizeof *to);
}

/* The counters travel without their padding, which differs from one kind of device to another. */
void kmcl_pool_moves(kmcl_job *job, const kmcl_sums *sums, cl_mem tally, size_t offset)
{
    if (!kmcl_is_shared(sums->rows))
        return;
    kmcl_link *link = sums->rows->share.link;
    const size_t features = sums->rows->features, pitch = kmcl_round_up(features, sums->lanes);
    const size_t count = sums->format.sums_start + lines_of(sums) * features;
    const size_t bytes = (sums->format.sums_start + lines_of(sums) * pitch) * sizeof(uint64_t);
    uint64_t *sent = kmcl_link_begin(job, link, count + 1);
    if (!sent)
        return;
    const kmcl_holding *mark = kmcl_job_mark(job);
    uint64_t *padded = pitch == features ? sent : kmcl_host_array(job, bytes, 1);
    kmcl_download(job, sums->totals, padded, bytes);
    if (tally)
        kmcl_read_at(job, tally, offset, sent + count, sizeof *sent);
    if (kmcl_wait(job) && padded != sent)
        repitch(sums, padded, pitch, sent, features);
    if (kmcl_link_sum(job, link, count + 1) && padded != sent)
        repitch(sums, sent, features, padded, pitch);
    kmcl_upload(job, sums->totals, padded, bytes);
    if (tally)
        kmcl_store(job, tally, offset, sent + count, sizeof *sent);
    kmcl_job_free_since(job, mark);
}
