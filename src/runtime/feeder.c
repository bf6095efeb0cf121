/* A ring of pinned slots. The caller posts an order for a slot, copier threads fill it piece by
 * piece, and the caller sends it to the device and takes it back. Only the caller talks to the
 * driver, which is slow when several threads do. */
#include "runtime/feeder.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "runtime/staging.h"

#include <sched.h>
#include <stdlib.h>

/* A slot has room for the widest row. */
constexpr size_t SLOT_BYTES = sizeof(double) * KMCL_MAX_FEATURES;
constexpr size_t SLOTS = KMCL_STAGING_BYTES / SLOT_BYTES;
/* Large enough for the bus, and small enough that the ring stays in the host's last cache. Tuned on
 * a Xeon with an H200. */
constexpr size_t ORDER_BYTES = 4 * KMCL_MIB;
constexpr int PIECES = 16;
constexpr size_t BYTES_PER_COPIER = KMCL_MIB / 2;
constexpr double SPIN_SECONDS = 3e-4;

typedef struct order {
    kmcl_transfer transfer;
    size_t first;
    size_t count;
    atomic_size_t pieces_left;
    cl_event upload;
} order;

/* The counters are of orders, since the start: returned <= sent <= posted <= returned + SLOTS. */
struct kmcl_feeder {
    kmcl_context *context;
    kmcl_staging *staging;
    order orders[SLOTS];
    size_t returned;
    size_t sent;
    atomic_size_t posted;
    size_t posted_ahead; /* items of the next upload */

    atomic_size_t next_piece;
    atomic_size_t sleepers;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t news;
    size_t copier_count;
    pthread_t copiers[KMCL_MAX_WORKERS];
};

static char *slot_of(const kmcl_feeder *feeder, size_t number)
{
    return feeder->staging->bytes + number % SLOTS * SLOT_BYTES;
}

static bool must_wait(const kmcl_feeder *feeder, size_t number)
{
    return feeder->posted <= number && !feeder->closing;
}

/* False if the feeder closes first. */
static bool await_order(kmcl_feeder *feeder, size_t number)
{
    const double deadline = kmcl_seconds() + SPIN_SECONDS;
    while (must_wait(feeder, number) && kmcl_seconds() < deadline)
        sched_yield();
    if (must_wait(feeder, number)) {
        pthread_mutex_lock(&feeder->lock);
        feeder->sleepers++;
        while (must_wait(feeder, number))
            pthread_cond_wait(&feeder->news, &feeder->lock);
        feeder->sleepers--;
        pthread_mutex_unlock(&feeder->lock);
    }
    return !feeder->closing;
}

static void wake_copiers(kmcl_feeder *feeder)
{
    if (feeder->sleepers == 0)
        return;
    pthread_mutex_lock(&feeder->lock);
    pthread_cond_broadcast(&feeder->news);
    pthread_mutex_unlock(&feeder->lock);
}

static void *copy_pieces(void *argument)
{
    kmcl_feeder *feeder = argument;
    for (size_t piece = feeder->next_piece++; await_order(feeder, piece / PIECES);
         piece = feeder->next_piece++) {
        order *task = &feeder->orders[piece / PIECES % SLOTS];
        const size_t start = task->count * (piece % PIECES) / PIECES;
        const size_t end = task->count * (piece % PIECES + 1) / PIECES;
        if (end > start)
            task->transfer.convert(task->transfer.user, task->first + start, end - start,
                                   slot_of(feeder, piece / PIECES) + start * task->transfer.size);
        task->pieces_left--;
    }
    return nullptr;
}

cl_int kmcl_feeder_open(kmcl_context *context, size_t bytes, kmcl_feeder **feeder)
{
    kmcl_feeder *made = *feeder = calloc(1, sizeof *made);
    if (!made)
        return CL_OUT_OF_HOST_MEMORY;
    made->context = context;
    pthread_mutex_init(&made->lock, nullptr);
    pthread_cond_init(&made->news, nullptr);
    const cl_int code = kmcl_take_staging(context, &made->staging);
    /* One core is the caller's. */
    const size_t wanted = kmcl_clamp(kmcl_min(bytes / BYTES_PER_COPIER, kmcl_usable_cores() - 1), 1,
                                     KMCL_MAX_WORKERS);
    while (code == CL_SUCCESS && made->copier_count < wanted &&
           pthread_create(&made->copiers[made->copier_count], nullptr, copy_pieces, made) == 0)
        made->copier_count++;
    return code == CL_SUCCESS && made->copier_count == 0 ? CL_OUT_OF_HOST_MEMORY : code;
}

/* Takes back the oldest slot that was sent, if its upload is over or `wait` is set. */
static cl_int take_back(kmcl_feeder *feeder, bool wait)
{
    cl_event *upload = &feeder->orders[feeder->returned % SLOTS].upload;
    cl_int state = CL_COMPLETE;
    cl_int code = CL_SUCCESS;
    if (*upload) {
        code = wait ? clWaitForEvents(1, upload)
                    : clGetEventInfo(*upload, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                     &state, nullptr);
        if (state > CL_COMPLETE)
            return code;
        clReleaseEvent(*upload);
        *upload = nullptr;
    }
    feeder->returned++;
    return code == CL_SUCCESS ? state : code;
}

void kmcl_feeder_close(kmcl_feeder *feeder)
{
    if (!feeder)
        return;
    feeder->closing = true;
    wake_copiers(feeder);
    for (size_t i = 0; i < feeder->copier_count; i++)
        pthread_join(feeder->copiers[i], nullptr);
    while (feeder->returned < feeder->sent)
        take_back(feeder, true);
    kmcl_return_staging(feeder->context, feeder->staging);
    pthread_cond_destroy(&feeder->news);
    pthread_mutex_destroy(&feeder->lock);
    free(feeder);
}

/* Orders items from `*done` on, into as many slots as are free. */
static void post(kmcl_feeder *feeder, const kmcl_transfer *transfer, size_t *done)
{
    while (*done < transfer->count && feeder->posted < feeder->returned + SLOTS) {
        order *task = &feeder->orders[feeder->posted % SLOTS];
        task->transfer = *transfer;
        task->first = *done;
        task->count = kmcl_clamp(ORDER_BYTES / transfer->size, 1, transfer->count - *done);
        task->pieces_left = PIECES;
        *done += task->count;
        feeder->posted++;
        wake_copiers(feeder);
    }
}

static void drop_unsent(kmcl_feeder *feeder)
{
    for (; feeder->sent < feeder->posted; feeder->sent++)
        while (feeder->orders[feeder->sent % SLOTS].pieces_left > 0)
            sched_yield();
    feeder->posted_ahead = 0;
}

static cl_int send(kmcl_feeder *feeder, cl_command_queue queue, cl_mem buffer)
{
    order *task = &feeder->orders[feeder->sent % SLOTS];
    const size_t size = task->transfer.size;
    const cl_int code =
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, task->first * size, task->count * size,
                             slot_of(feeder, feeder->sent), 0, nullptr, &task->upload);
    feeder->sent++;
    return code == CL_SUCCESS ? clFlush(queue) : code;
}

cl_int kmcl_feed(kmcl_feeder *feeder, cl_command_queue queue, const kmcl_transfer *transfer,
                 const kmcl_transfer *likely_next)
{
    if (feeder->orders[feeder->sent % SLOTS].transfer.user != transfer->user)
        drop_unsent(feeder);
    size_t posted = feeder->posted_ahead;
    feeder->posted_ahead = 0;
    cl_int code = CL_SUCCESS;
    for (size_t sent = 0; code == CL_SUCCESS && sent < transfer->count;) {
        post(feeder, transfer, &posted);
        if (likely_next && posted == transfer->count)
            post(feeder, likely_next, &feeder->posted_ahead);
        const order *oldest = &feeder->orders[feeder->sent % SLOTS];
        const bool all_sent = feeder->sent == feeder->posted;
        const size_t returned = feeder->returned;
        if (!all_sent && oldest->pieces_left == 0) {
            sent += oldest->count;
            code = send(feeder, queue, transfer->buffer);
            continue;
        }
        if (returned < feeder->sent)
            code = take_back(feeder, all_sent);
        if (feeder->returned == returned)
            sched_yield();
    }
    if (code != CL_SUCCESS)
        drop_unsent(feeder);
    return code;
}
