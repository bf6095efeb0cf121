#include "runtime/ranks.h"

#include "base/sizes.h"

#include <string.h>

void kmcl_share_rows(kmcl_job *job, kmcl_link *link, kmcl_rows *rows)
{
    if (!link || link->ranks.count == 1)
        return;
    uint64_t total = 0;
    rows->share.link = link;
    rows->share.first = kmcl_sum_before_rank(job, rows, rows->count, &total);
    rows->share.total = total;
}

void kmcl_sum_over_ranks(kmcl_job *job, const kmcl_rows *rows, void *values, size_t bytes)
{
    const size_t count = kmcl_divide_up(bytes, sizeof(uint64_t));
    uint64_t *words =
        kmcl_is_shared(rows) ? kmcl_link_begin(job, rows->share.link, count) : nullptr;
    if (!words)
        return;
    memcpy(words, values, bytes);
    if (kmcl_link_sum(job, rows->share.link, count))
        memcpy(values, words, bytes);
}

void kmcl_sum_buffer_over_ranks(kmcl_job *job, const kmcl_rows *rows, cl_mem buffer, size_t offset,
                                size_t bytes)
{
    if (!kmcl_is_shared(rows) || bytes == 0)
        return;
    const size_t count = kmcl_divide_up(bytes, sizeof(uint64_t));
    uint64_t *words = kmcl_link_begin(job, rows->share.link, count);
    kmcl_read_at(job, buffer, offset, words, bytes);
    kmcl_wait(job);
    kmcl_link_sum(job, rows->share.link, count);
    kmcl_write_at(job, buffer, offset, words, bytes);
}

void kmcl_copy_from_first_row_holder(kmcl_job *job, const kmcl_rows *rows, cl_mem buffer,
                                     size_t bytes)
{
    if (rows->share.first > 0 || rows->count == 0)
        kmcl_fill(job, buffer, 0, bytes);
    kmcl_sum_buffer_over_ranks(job, rows, buffer, 0, bytes);
}

const void *kmcl_collect_from_ranks(kmcl_job *job, const kmcl_rows *rows, const void *own,
                                    size_t bytes)
{
    if (!kmcl_is_shared(rows))
        return kmcl_ok(job) ? own : nullptr;
    char *all = kmcl_host_array(job, kmcl_rank_count(rows), bytes);
    if (!all)
        return nullptr;
    memcpy(all + kmcl_rank_of(rows) * bytes, own, bytes);
    kmcl_sum_over_ranks(job, rows, all, kmcl_rank_count(rows) * bytes);
    return kmcl_ok(job) ? all : nullptr;
}

void kmcl_max_over_ranks(kmcl_job *job, const kmcl_rows *rows, uint64_t *values, size_t count)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    const uint64_t *all = kmcl_collect_from_ranks(job, rows, values, count * sizeof *values);
    for (size_t i = 0; all && i < kmcl_rank_count(rows) * count; i++)
        values[i % count] = all[i] > values[i % count] ? all[i] : values[i % count];
    kmcl_job_free_since(job, mark);
}

void kmcl_max_buffer_over_ranks(kmcl_job *job, const kmcl_rows *rows, cl_mem buffer, size_t offset,
                                size_t count)
{
    if (!kmcl_is_shared(rows))
        return;
    const kmcl_holding *mark = kmcl_job_mark(job);
    uint64_t *values = kmcl_host_array(job, count, sizeof *values);
    kmcl_read_at(job, buffer, offset, values, count * sizeof *values);
    kmcl_wait(job);
    kmcl_max_over_ranks(job, rows, values, count);
    kmcl_write_at(job, buffer, offset, values, count * sizeof *values);
    kmcl_job_free_since(job, mark);
}

uint64_t kmcl_sum_before_rank(kmcl_job *job, const kmcl_rows *rows, uint64_t own, uint64_t *total)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    const uint64_t *all = kmcl_collect_from_ranks(job, rows, &own, sizeof own);
    uint64_t before = 0;
    *total = 0;
    for (size_t rank = 0; all && rank < kmcl_rank_count(rows); rank++) {
        before += rank < kmcl_rank_of(rows) ? all[rank] : 0;
        *total += all[rank];
    }
    kmcl_job_free_since(job, mark);
    return before;
}
