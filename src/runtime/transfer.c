#include "runtime/transfer.h"

#include "base/parallel.h"
#include "base/sizes.h"

#define SLOT_BYTES (sizeof(double) * KMCL_MAX_FEATURES)
#define PIECE_BYTES (2 * KMCL_MIB)

typedef struct pieces {
    const kmcl_transfer *transfer;
    cl_command_queue queue;
    size_t items_each;
    char *bytes; /* the mapped buffer, or one staging slot per worker */
    _Atomic cl_int code;
} pieces;

static size_t items_in(const pieces *all, size_t piece)
{
    return kmcl_min(all->items_each, all->transfer->count - piece * all->items_each);
}

static void convert_in_place(void *user, size_t worker, size_t piece)
{
    (void)worker;
    const pieces *all = user;
    const kmcl_transfer *transfer = all->transfer;
    const size_t first = piece * all->items_each;
    transfer->convert(transfer->user, first, items_in(all, piece),
                      all->bytes + first * transfer->size);
}

/* Waits on the copy's own event, so that other workers' copies queue up behind it meanwhile. */
static void convert_through_slot(void *user, size_t worker, size_t piece)
{
    pieces *all = user;
    const kmcl_transfer *transfer = all->transfer;
    const size_t first = piece * all->items_each;
    const size_t count = items_in(all, piece);
    const size_t offset = first * transfer->size;
    const size_t bytes = count * transfer->size;
    char *slot = all->bytes + worker * SLOT_BYTES;
    cl_event copied = NULL;
    cl_int code = CL_SUCCESS;
    if (transfer->to_device) {
        transfer->convert(transfer->user, first, count, slot);
        code = clEnqueueWriteBuffer(all->queue, transfer->buffer, CL_FALSE, offset, bytes, slot, 0,
                                    NULL, &copied);
    } else {
        code = clEnqueueReadBuffer(all->queue, transfer->buffer, CL_FALSE, offset, bytes, slot, 0,
                                   NULL, &copied);
    }
    if (code == CL_SUCCESS) {
        code = clWaitForEvents(1, &copied);
        clReleaseEvent(copied);
    }
    if (code != CL_SUCCESS)
        all->code = code;
    else if (!transfer->to_device)
        transfer->convert(transfer->user, first, count, slot);
}

static cl_int run_mapped(pieces *all, size_t piece_count)
{
    const kmcl_transfer *transfer = all->transfer;
    cl_int code = CL_SUCCESS;
    all->bytes =
        clEnqueueMapBuffer(all->queue, transfer->buffer, CL_TRUE,
                           transfer->to_device ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ, 0,
                           transfer->count * transfer->size, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    kmcl_parallel_for(piece_count, convert_in_place, all);
    return clEnqueueUnmapMemObject(all->queue, transfer->buffer, all->bytes, 0, NULL, NULL);
}

static cl_int pin_staging(kmcl_context *context)
{
    const size_t bytes = KMCL_MAX_WORKERS * SLOT_BYTES;
    cl_int code = CL_SUCCESS;
    cl_mem staging = clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    context->staging_bytes =
        clEnqueueMapBuffer(context->queue, staging, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                           0, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        context->staging = staging;
    else
        clReleaseMemObject(staging);
    return code;
}

static cl_int run_staged(kmcl_context *context, pieces *all, size_t piece_count)
{
    pthread_mutex_lock(&context->staging_lock);
    all->code = context->staging ? CL_SUCCESS : pin_staging(context);
    all->bytes = context->staging_bytes;
    if (all->code == CL_SUCCESS)
        kmcl_parallel_for(piece_count, convert_through_slot, all);
    pthread_mutex_unlock(&context->staging_lock);
    return all->code;
}

void kmcl_run_transfer(kmcl_job *job, const kmcl_transfer *transfer)
{
    if (!kmcl_ok(job))
        return;
    pieces all = {.transfer = transfer,
                  .queue = job->context->queue,
                  .items_each = kmcl_max(1, PIECE_BYTES / transfer->size)};
    const size_t piece_count = kmcl_divide_up(transfer->count, all.items_each);
    cl_int code = CL_SUCCESS;
    if (piece_count == 1) {
        const kmcl_holding *mark = kmcl_job_mark(job);
        all.bytes = kmcl_host_array(job, transfer->count, transfer->size);
        if (all.bytes && transfer->to_device) {
            transfer->convert(transfer->user, 0, transfer->count, all.bytes);
            kmcl_write(job, transfer->buffer, all.bytes, transfer->count * transfer->size);
        } else {
            kmcl_read(job, transfer->buffer, all.bytes, transfer->count * transfer->size);
            if (kmcl_wait(job))
                transfer->convert(transfer->user, 0, transfer->count, all.bytes);
        }
        kmcl_job_free_since(job, mark);
    } else {
        job->busy = true;
        code = kmcl_shares_host_memory(job->context) ? run_mapped(&all, piece_count)
                                                     : run_staged(job->context, &all, piece_count);
    }
    KMCL_STEP(job, kmcl_check_cl(code, "moving data to or from the device"));
}
