#include "runtime/staging.h"

#include "base/parallel.h"

#include <stdlib.h>

static cl_int pin_memory(const kmcl_context *context, kmcl_staging *staging)
{
    cl_int code = CL_SUCCESS;
    staging->buffer =
        clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, KMCL_STAGING_BYTES, nullptr, &code);
    if (code != CL_SUCCESS)
        return code;
    staging->bytes =
        clEnqueueMapBuffer(context->queue, staging->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           KMCL_STAGING_BYTES, 0, nullptr, nullptr, &code);
    if (code != CL_SUCCESS)
        clReleaseMemObject(staging->buffer);
    return code;
}

cl_int kmcl_take_staging(kmcl_context *context, kmcl_staging **staging)
{
    pthread_mutex_lock(&context->lock);
    *staging = context->staging;
    if (*staging)
        context->staging = (*staging)->next;
    pthread_mutex_unlock(&context->lock);
    if (*staging)
        return CL_SUCCESS;
    kmcl_staging *made = malloc(sizeof *made);
    const cl_int code = made ? pin_memory(context, made) : CL_OUT_OF_HOST_MEMORY;
    if (code == CL_SUCCESS)
        *staging = made;
    else
        free(made);
    return code;
}

void kmcl_return_staging(kmcl_context *context, kmcl_staging *staging)
{
    if (!staging)
        return;
    pthread_mutex_lock(&context->lock);
    staging->next = context->staging;
    context->staging = staging;
    pthread_mutex_unlock(&context->lock);
}

void kmcl_release_staging(kmcl_context *context)
{
    while (context->staging) {
        kmcl_staging *staging = context->staging;
        context->staging = staging->next;
        clEnqueueUnmapMemObject(context->queue, staging->buffer, staging->bytes, 0, nullptr,
                                nullptr);
        clFinish(context->queue);
        clReleaseMemObject(staging->buffer);
        free(staging);
    }
}

typedef struct download {
    const kmcl_transfer *transfer;
    cl_command_queue queue;
    size_t items_each;
    char *slots; /* a piece for each worker */
    _Atomic cl_int code;
} download;

/* Waits on the copy's own event, so that other workers' copies queue up behind it meanwhile. */
static void fetch_piece(void *user, size_t worker, size_t piece)
{
    download *all = user;
    const kmcl_transfer *transfer = all->transfer;
    const size_t first = piece * all->items_each;
    const size_t count = kmcl_min(all->items_each, transfer->count - first);
    char *slot = all->slots + worker * KMCL_PIECE_BYTES;
    cl_event copied = nullptr;
    cl_int code =
        clEnqueueReadBuffer(all->queue, transfer->buffer, CL_FALSE, first * transfer->size,
                            count * transfer->size, slot, 0, nullptr, &copied);
    if (code == CL_SUCCESS) {
        code = clWaitForEvents(1, &copied);
        clReleaseEvent(copied);
    }
    if (code == CL_SUCCESS)
        transfer->convert(transfer->user, first, count, slot);
    else
        all->code = code;
}

cl_int kmcl_stage_download(kmcl_context *context, cl_command_queue queue,
                           const kmcl_transfer *transfer)
{
    kmcl_staging *staging = nullptr;
    download all = {transfer, queue, KMCL_PIECE_BYTES / transfer->size, nullptr,
                    kmcl_take_staging(context, &staging)};
    if (staging) {
        all.slots = staging->bytes;
        kmcl_parallel_for(kmcl_divide_up(transfer->count, all.items_each), fetch_piece, &all);
    }
    kmcl_return_staging(context, staging);
    return all.code;
}
