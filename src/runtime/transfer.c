#include "runtime/transfer.h"

#include "base/parallel.h"
#include "runtime/buffer.h"
#include "runtime/feeder.h"
#include "runtime/pager.h"
#include "runtime/staging.h"

#include <string.h>

/* Copying less takes no longer than starting threads for it. */
constexpr size_t MOST_PLAIN_BYTES = 4 * KMCL_PIECE_BYTES;

typedef struct pieces {
    const kmcl_transfer *transfer;
    char *bytes;
} pieces;

static size_t items_each(const kmcl_transfer *transfer)
{
    return kmcl_max(1, KMCL_PIECE_BYTES / transfer->size);
}

static void convert_piece(void *user, [[maybe_unused]] size_t worker, size_t piece)
{
    const pieces *all = user;
    const kmcl_transfer *transfer = all->transfer;
    const size_t first = piece * items_each(transfer);
    transfer->convert(transfer->user, first,
                      kmcl_min(items_each(transfer), transfer->count - first),
                      all->bytes + first * transfer->size);
}

void kmcl_convert_in_place(const kmcl_transfer *transfer, void *bytes)
{
    kmcl_parallel_for(kmcl_divide_up(transfer->count, items_each(transfer)), convert_piece,
                      &(pieces){transfer, bytes});
}

static cl_int run_mapped(cl_command_queue queue, const kmcl_transfer *transfer)
{
    cl_int code = CL_SUCCESS;
    void *bytes =
        clEnqueueMapBuffer(queue, transfer->buffer, CL_TRUE,
                           transfer->to_device ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ, 0,
                           transfer->count * transfer->size, 0, nullptr, nullptr, &code);
    if (code != CL_SUCCESS)
        return code;
    kmcl_convert_in_place(transfer, bytes);
    return clEnqueueUnmapMemObject(queue, transfer->buffer, bytes, 0, nullptr, nullptr);
}

static cl_int run_fed(kmcl_context *context, const kmcl_transfer *transfer)
{
    kmcl_feeder *feeder = nullptr;
    cl_int code = kmcl_feeder_open(context, transfer->count * transfer->size, &feeder);
    if (code == CL_SUCCESS)
        code = kmcl_feed(feeder, context->queue, transfer, nullptr);
    kmcl_feeder_close(feeder);
    return code;
}

static void run_small(kmcl_job *job, const kmcl_transfer *transfer)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    void *bytes = kmcl_host_array(job, transfer->count, transfer->size);
    if (bytes && transfer->to_device) {
        transfer->convert(transfer->user, 0, transfer->count, bytes);
        kmcl_write(job, transfer->buffer, bytes, transfer->count * transfer->size);
    } else {
        kmcl_read(job, transfer->buffer, bytes, transfer->count * transfer->size);
        if (kmcl_wait(job))
            transfer->convert(transfer->user, 0, transfer->count, bytes);
    }
    kmcl_job_free_since(job, mark);
}

void kmcl_run_large_transfer(kmcl_job *job, const kmcl_transfer *transfer)
{
    kmcl_context *context = job->context;
    job->busy = true;
    KMCL_STEP(job,
              kmcl_check_cl(kmcl_shares_host_memory(context) ? run_mapped(context->queue, transfer)
                            : transfer->to_device
                                ? run_fed(context, transfer)
                                : kmcl_stage_download(context, context->queue, transfer),
                            "moving data to or from the device"));
}

void kmcl_run_transfer(kmcl_job *job, const kmcl_transfer *transfer)
{
    if (!kmcl_ok(job))
        return;
    const kmcl_page *page = kmcl_page_of(transfer->buffer);
    if (page && page->saved && !page->buffers[0] && !transfer->to_device) {
        kmcl_convert_in_place(transfer, kmcl_home_of(page));
        return;
    }
    kmcl_transfer pinned = *transfer;
    pinned.buffer = kmcl_pin(job, transfer->buffer);
    (transfer->count > items_each(transfer) ? kmcl_run_large_transfer : run_small)(job, &pinned);
    kmcl_unpin(job, transfer->buffer);
}

static void copy_in(const void *values, size_t first, size_t count, void *bytes)
{
    memcpy(bytes, (const char *)values + first, count);
}

static void copy_out(const void *values, size_t first, size_t count, void *bytes)
{
    memcpy((char *)values + first, bytes, count);
}

void kmcl_upload(kmcl_job *job, cl_mem buffer, const void *values, size_t bytes)
{
    if (bytes > MOST_PLAIN_BYTES)
        kmcl_run_transfer(job, &(kmcl_transfer){.buffer = buffer,
                                                .count = bytes,
                                                .size = 1,
                                                .to_device = true,
                                                .convert = copy_in,
                                                .user = values});
    else
        kmcl_write(job, buffer, values, bytes);
}

void kmcl_download(kmcl_job *job, cl_mem buffer, void *values, size_t bytes)
{
    if (bytes > MOST_PLAIN_BYTES)
        kmcl_run_transfer(
            job,
            &(kmcl_transfer){
                .buffer = buffer, .count = bytes, .size = 1, .convert = copy_out, .user = values});
    else
        kmcl_read(job, buffer, values, bytes);
}

void kmcl_read_input(kmcl_job *job, cl_mem buffer, void *values, size_t bytes)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    cl_mem source = buffer;
    if (!kmcl_page_of(buffer) && !kmcl_host_may_read(buffer)) {
        source = kmcl_device_array(job, bytes, 1);
        kmcl_copy(job, buffer, source, bytes);
    }
    kmcl_read(job, source, values, bytes);
    kmcl_job_free_since(job, mark);
}
