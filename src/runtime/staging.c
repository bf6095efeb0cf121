/* Each worker has a ring of slots. It fills one while the device still reads the others, within a
 * transfer and from one transfer to the next. */
#include "runtime/staging.h"

#include "base/sizes.h"

#include <stdlib.h>

/* The widest row takes a whole ring. */
#define RING_BYTES (sizeof(double) * KMCL_MAX_FEATURES)
#define SLOTS (RING_BYTES / KMCL_PIECE_BYTES)
/* Less is not worth another thread. */
#define SMALLEST_PIECE_BYTES (KMCL_PIECE_BYTES / 4)

typedef struct ring {
    cl_event uploads[SLOTS]; /* that may still be reading each slot */
    size_t next;
} ring;

typedef struct kmcl_staging {
    cl_mem buffer;
    char *bytes;
    ring rings[KMCL_MAX_WORKERS];
} kmcl_staging;

typedef struct pieces {
    const kmcl_transfer *transfer;
    kmcl_staging *staging;
    cl_command_queue queue;
    size_t items_each;
    _Atomic cl_int code;
} pieces;

static cl_int await(cl_event *event)
{
    if (!*event)
        return CL_SUCCESS;
    const cl_int code = clWaitForEvents(1, event);
    clReleaseEvent(*event);
    *event = NULL;
    return code;
}

static cl_int empty_ring(ring *slots)
{
    cl_int code = CL_SUCCESS;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        const cl_int outcome = await(&slots->uploads[slot]);
        code = code == CL_SUCCESS ? outcome : code;
    }
    slots->next = 0;
    return code;
}

static cl_int try_piece(const pieces *all, size_t worker, size_t piece)
{
    const kmcl_transfer *transfer = all->transfer;
    const size_t first = piece * all->items_each;
    const size_t count = kmcl_min(all->items_each, transfer->count - first);
    const size_t offset = first * transfer->size;
    const size_t bytes = count * transfer->size;
    const bool fits_a_slot = bytes <= KMCL_PIECE_BYTES;

    ring *slots = &all->staging->rings[worker];
    cl_int code = fits_a_slot ? await(&slots->uploads[slots->next]) : empty_ring(slots);
    if (code != CL_SUCCESS)
        return code;
    char *slot = all->staging->bytes + worker * RING_BYTES + slots->next * KMCL_PIECE_BYTES;
    cl_event *copied = &slots->uploads[slots->next];
    if (transfer->to_device)
        transfer->convert(transfer->user, first, count, slot);
    code = transfer->to_device ? clEnqueueWriteBuffer(all->queue, transfer->buffer, CL_FALSE,
                                                      offset, bytes, slot, 0, NULL, copied)
                               : clEnqueueReadBuffer(all->queue, transfer->buffer, CL_FALSE, offset,
                                                     bytes, slot, 0, NULL, copied);
    if (code != CL_SUCCESS)
        return code;
    if (transfer->to_device && fits_a_slot) {
        slots->next = (slots->next + 1) % SLOTS;
        return clFlush(all->queue);
    }
    code = await(copied);
    if (code == CL_SUCCESS && !transfer->to_device)
        transfer->convert(transfer->user, first, count, slot);
    return code;
}

static void move_piece(void *user, size_t worker, size_t piece)
{
    pieces *all = user;
    const cl_int code = all->code == CL_SUCCESS ? try_piece(all, worker, piece) : CL_SUCCESS;
    if (code != CL_SUCCESS)
        all->code = code;
}

static cl_int pin_memory(kmcl_context *context)
{
    const size_t bytes = KMCL_MAX_WORKERS * RING_BYTES;
    kmcl_staging *staging = calloc(1, sizeof *staging);
    cl_int code = CL_OUT_OF_HOST_MEMORY;
    if (staging)
        staging->buffer =
            clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    if (staging && code == CL_SUCCESS)
        staging->bytes =
            clEnqueueMapBuffer(context->queue, staging->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                               0, bytes, 0, NULL, NULL, &code);
    if (code == CL_SUCCESS) {
        context->staging = staging;
        return code;
    }
    if (staging && staging->buffer)
        clReleaseMemObject(staging->buffer);
    free(staging);
    return code;
}

/* As many for each worker, so that they finish together. */
static size_t items_in_a_piece(const kmcl_transfer *transfer)
{
    const size_t most = kmcl_max(1, KMCL_PIECE_BYTES / transfer->size);
    const size_t count = kmcl_round_up(kmcl_divide_up(transfer->count, most), kmcl_worker_count());
    return kmcl_max(kmcl_divide_up(transfer->count, count), SMALLEST_PIECE_BYTES / transfer->size);
}

cl_int kmcl_stage_transfer(kmcl_context *context, cl_command_queue queue, kmcl_crew *crew,
                           const kmcl_transfer *transfer)
{
    pieces all = {.transfer = transfer, .queue = queue, .items_each = items_in_a_piece(transfer)};
    const size_t count = kmcl_divide_up(transfer->count, all.items_each);
    pthread_mutex_lock(&context->staging_lock);
    all.code = context->staging ? CL_SUCCESS : pin_memory(context);
    all.staging = context->staging;
    if (all.code == CL_SUCCESS)
        kmcl_crew_for(crew, count, move_piece, &all);
    pthread_mutex_unlock(&context->staging_lock);
    return all.code;
}

void kmcl_release_staging(kmcl_context *context)
{
    kmcl_staging *staging = context->staging;
    if (!staging)
        return;
    for (size_t worker = 0; worker < KMCL_MAX_WORKERS; worker++)
        empty_ring(&staging->rings[worker]);
    clEnqueueUnmapMemObject(context->queue, staging->buffer, staging->bytes, 0, NULL, NULL);
    clFinish(context->queue);
    clReleaseMemObject(staging->buffer);
    free(staging);
}
