/* Rows that several ranks share, each holding one stretch of them, which may be empty.
 *
 * On shared rows, every rank must make the same calls below, in the same order and with the same
 * sizes. So whatever leads to one may depend on kmcl_total_rows(), but not on `rows->count`, the
 * chunks or the device. Failures need no care: they reach the other ranks by themselves.
 *
 * On other rows, these functions do nothing and cost nothing. */
#ifndef KMCL_RUNTIME_RANKS_H
#define KMCL_RUNTIME_RANKS_H

#include "runtime/link.h"
#include "runtime/rows.h"

static inline bool kmcl_is_shared(const kmcl_rows *rows)
{
    return rows->share.link != nullptr;
}

static inline size_t kmcl_rank_of(const kmcl_rows *rows)
{
    return kmcl_is_shared(rows) ? rows->share.link->ranks.rank : 0;
}

static inline size_t kmcl_rank_count(const kmcl_rows *rows)
{
    return kmcl_is_shared(rows) ? rows->share.link->ranks.count : 1;
}

static inline size_t kmcl_total_rows(const kmcl_rows *rows)
{
    return kmcl_is_shared(rows) ? rows->share.total : rows->count;
}

/* The index of a chunk's first row among those of all ranks. */
static inline size_t kmcl_first_row_of(const kmcl_rows *rows, size_t chunk)
{
    return rows->share.first + chunk * rows->chunk_rows;
}

/* Makes these rows this rank's stretch of the link's, unless it has no other rank. */
void kmcl_share_rows(kmcl_job *job, kmcl_link *link, kmcl_rows *rows);

/* Sums 64-bit integers in host memory. Values of any type and size come through as well, if all
 * other ranks have zeros in their place. */
void kmcl_sum_over_ranks(kmcl_job *job, const kmcl_rows *rows, void *values, size_t bytes);

/* The same in a buffer; waits for all enqueued work. */
void kmcl_sum_buffer_over_ranks(kmcl_job *job, const kmcl_rows *rows, cl_mem buffer, size_t offset,
                                size_t bytes);

/* For what kernels write in passing over the rows, alike on every rank that has any: gives it to
 * the ranks that have none. */
void kmcl_copy_from_first_row_holder(kmcl_job *job, const kmcl_rows *rows, cl_mem buffer,
                                     size_t bytes);

/* Every rank's `bytes` bytes, one after another, in the job's memory; `own` itself if the rows are
 * not shared. NULL if the job fails. */
const void *kmcl_collect_from_ranks(kmcl_job *job, const kmcl_rows *rows, const void *own,
                                    size_t bytes);

/* The greatest of each of a few values. Doubles that are not negative can go as their bits. */
void kmcl_max_over_ranks(kmcl_job *job, const kmcl_rows *rows, uint64_t *values, size_t count);
void kmcl_max_buffer_over_ranks(kmcl_job *job, const kmcl_rows *rows, cl_mem buffer, size_t offset,
                                size_t count);

/* The sum of `own` over the earlier ranks; and in `total`, over all. */
uint64_t kmcl_sum_before_rank(kmcl_job *job, const kmcl_rows *rows, uint64_t own, uint64_t *total);

#endif
