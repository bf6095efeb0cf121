#include "runtime/job.h"

#include "base/clock.h"
#include "base/host_memory.h"
#include "base/sizes.h"
#include "runtime/buffer.h"
#include "runtime/launch.h"
#include "runtime/pager.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

constexpr double LINGER_SECONDS = 3e-4;
/* Copying more takes longer than waiting for the write. */
constexpr size_t LARGEST_QUEUED_WRITE = KMCL_MIB / 8;
/* Of the memory limit, for a table that can adapt. A fit has up to four at once. */
constexpr int TABLE_SHARE = 16;
constexpr size_t LARGEST_IMMEDIATE_COPY = KMCL_MIB / 32;

struct kmcl_holding {
    kmcl_holding *next;
    cl_mem buffer;
    size_t table_bytes; /* if the buffer is the pager's */
    kmcl_paged *paged;
    void *block;
    alignas(max_align_t) unsigned char bytes[];
};

kmcl_job kmcl_job_start(kmcl_context *context)
{
    return (kmcl_job){
        .context = context, .status = kmcl_check_not_forked(), .stamp = {.strategy = ""}};
}

static kmcl_holding *hold(kmcl_job *job, kmcl_holding **list, size_t bytes)
{
    if (!kmcl_ok(job))
        return nullptr;
    kmcl_holding *holding = bytes < PTRDIFF_MAX / 2 ? calloc(1, sizeof *holding + bytes) : nullptr;
    if (!holding) {
        job->status = KMCL_OUT_OF_MEMORY();
        return nullptr;
    }
    kmcl_with_huge_pages(holding->bytes, bytes);
    holding->next = *list;
    *list = holding;
    return holding;
}

void *kmcl_host_array(kmcl_job *job, size_t count, size_t size)
{
    kmcl_holding *holding = hold(job, &job->held, kmcl_times(count, size));
    return holding ? holding->bytes : nullptr;
}

void *kmcl_host_block(kmcl_job *job, size_t bytes)
{
    kmcl_holding *holding = hold(job, &job->held, 0);
    if (!holding)
        return nullptr;
    holding->block = kmcl_with_huge_pages(malloc(bytes), bytes);
    if (!holding->block)
        job->status = KMCL_OUT_OF_MEMORY();
    return holding->block;
}

void *kmcl_job_disown_block(kmcl_job *job, void *block)
{
    for (kmcl_holding *holding = job->held; holding; holding = holding->next)
        if (holding->block == block)
            holding->block = nullptr;
    return block;
}

cl_mem kmcl_device_array(kmcl_job *job, size_t count, size_t size)
{
    kmcl_holding *holding = hold(job, &job->held, 0);
    if (!holding)
        return nullptr;
    if (job->pager) {
        holding->table_bytes = kmcl_max(kmcl_times(count, size), 1);
        holding->buffer = kmcl_take_table(job, holding->table_bytes);
    } else {
        job->status = kmcl_buffer_create(job->context, kmcl_times(count, size), &holding->buffer);
    }
    return holding->buffer;
}

kmcl_paged **kmcl_hold_paged(kmcl_job *job)
{
    kmcl_holding *holding = hold(job, &job->held, 0);
    return holding ? &holding->paged : nullptr;
}

size_t kmcl_table_room(const kmcl_job *job, size_t bytes)
{
    return job->memory_limit ? kmcl_min(bytes, job->memory_limit / TABLE_SHARE) : bytes;
}

/* A CPU's driver copies a few bytes at once, which saves waking its threads for a command. */
static bool is_copied_at_once(const kmcl_job *job, size_t bytes)
{
    return kmcl_ok(job) && !job->pager && kmcl_shares_host_memory(job->context) && bytes > 0 &&
           bytes <= LARGEST_IMMEDIATE_COPY;
}

static cl_mem copy_at_once(kmcl_job *job, const void *values, size_t bytes)
{
    kmcl_holding *holding = hold(job, &job->held, 0);
    if (!holding)
        return nullptr;
    cl_int code = CL_SUCCESS;
    holding->buffer =
        clCreateBuffer(job->context->handle, CL_MEM_COPY_HOST_PTR, bytes, (void *)values, &code);
    job->status = kmcl_check_cl(code, "creating a buffer");
    return holding->buffer;
}

cl_mem kmcl_device_zeros(kmcl_job *job, size_t count, size_t size)
{
    static unsigned char zeros[LARGEST_IMMEDIATE_COPY];
    if (is_copied_at_once(job, kmcl_times(count, size)))
        return copy_at_once(job, zeros, count * size);
    cl_mem buffer = kmcl_device_array(job, count, size);
    kmcl_fill(job, buffer, 0, count * size);
    return buffer;
}

cl_mem kmcl_device_copy(kmcl_job *job, const void *values, size_t count, size_t size)
{
    if (is_copied_at_once(job, kmcl_times(count, size)))
        return copy_at_once(job, values, count * size);
    cl_mem buffer = kmcl_device_array(job, count, size);
    kmcl_write(job, buffer, values, count * size);
    return buffer;
}

cl_mem kmcl_device_view(kmcl_job *job, const void *values, size_t count, size_t size)
{
    if (!kmcl_reads_in_place(job->context))
        return kmcl_device_copy(job, values, count, size);
    kmcl_holding *holding = hold(job, &job->held, 0);
    if (!holding)
        return nullptr;
    job->status = kmcl_buffer_wrap(job->context, values, count * size, &holding->buffer);
    return holding->buffer;
}

cl_mem kmcl_device_target(kmcl_job *job, void *room, size_t bytes)
{
    kmcl_holding *holding = hold(job, &job->held, 0);
    if (!holding)
        return nullptr;
    job->status = kmcl_buffer_wrap_target(job->context, room, bytes, &holding->buffer);
    return holding->buffer;
}

const kmcl_holding *kmcl_job_mark(const kmcl_job *job)
{
    return job->held;
}

static void free_in_flight(kmcl_job *job)
{
    while (job->in_flight) {
        kmcl_holding *holding = job->in_flight;
        job->in_flight = holding->next;
        free(holding->block);
        free(holding);
    }
}

void kmcl_job_free_since(kmcl_job *job, const kmcl_holding *mark)
{
    while (job->held != mark) {
        kmcl_holding *holding = job->held;
        job->held = holding->next;
        if (holding->paged)
            kmcl_free_paged(job, holding->paged);
        else if (holding->table_bytes)
            kmcl_return_table(job, holding->buffer, holding->table_bytes);
        else
            kmcl_buffer_recycle(job->context, holding->buffer);
        holding->next = job->in_flight;
        job->in_flight = holding;
    }
    if (!job->busy)
        free_in_flight(job);
}

cl_mem kmcl_job_disown(kmcl_job *job, cl_mem buffer)
{
    if (kmcl_page_of(buffer)) {
        kmcl_page_of(buffer)->array->disowned++;
        return buffer;
    }
    for (kmcl_holding *holding = job->held; holding; holding = holding->next)
        if (holding->buffer == buffer)
            holding->buffer = nullptr;
    return buffer;
}

static void enqueued(kmcl_job *job, cl_int code, const char *action)
{
    job->busy = true;
    job->status = kmcl_check_cl(code, action);
}

static void fill_with(kmcl_job *job, cl_mem buffer, const void *pattern, size_t length,
                      size_t offset, size_t bytes)
{
    cl_mem target = kmcl_pin(job, buffer);
    if (kmcl_ok(job))
        enqueued(job,
                 clEnqueueFillBuffer(job->context->queue, target, pattern, length, offset, bytes, 0,
                                     nullptr, nullptr),
                 "filling a buffer");
    kmcl_unpin(job, buffer);
}

void kmcl_fill(kmcl_job *job, cl_mem buffer, unsigned char byte, size_t bytes)
{
    if (!kmcl_ok(job) || bytes == 0)
        return;
    /* Drivers copy the pattern piece by piece, so the longest one is the fastest. */
    unsigned char pattern[sizeof(cl_ulong16)];
    memset(pattern, byte, sizeof pattern);
    const size_t longest = kmcl_shares_host_memory(job->context) ? sizeof pattern : sizeof(cl_uint);
    fill_with(job, buffer, pattern, kmcl_min(longest, bytes & -bytes), 0, bytes);
}

void kmcl_store(kmcl_job *job, cl_mem buffer, size_t offset, const void *value, size_t bytes)
{
    fill_with(job, buffer, value, bytes, offset, bytes);
}

void kmcl_copy(kmcl_job *job, cl_mem from, cl_mem to, size_t bytes)
{
    kmcl_copy_between(job, from, 0, to, 0, bytes);
}

void kmcl_copy_at(kmcl_job *job, cl_mem from, cl_mem to, size_t offset, size_t bytes)
{
    kmcl_copy_between(job, from, 0, to, offset, bytes);
}

void kmcl_copy_between(kmcl_job *job, cl_mem from, size_t from_offset, cl_mem to, size_t to_offset,
                       size_t bytes)
{
    cl_mem source = kmcl_pin(job, from);
    cl_mem target = kmcl_pin(job, to);
    if (kmcl_ok(job))
        enqueued(job,
                 clEnqueueCopyBuffer(job->context->queue, source, target, from_offset, to_offset,
                                     bytes, 0, nullptr, nullptr),
                 "copying a buffer");
    kmcl_unpin(job, from);
    kmcl_unpin(job, to);
}

void kmcl_write(kmcl_job *job, cl_mem buffer, const void *values, size_t bytes)
{
    kmcl_write_at(job, buffer, 0, values, bytes);
}

void kmcl_write_at(kmcl_job *job, cl_mem buffer, size_t offset, const void *values, size_t bytes)
{
    cl_mem target = kmcl_pin(job, buffer);
    const bool blocking = bytes > LARGEST_QUEUED_WRITE;
    kmcl_holding *copy = blocking ? nullptr : hold(job, &job->in_flight, bytes);
    if (copy)
        values = memcpy(copy->bytes, values, bytes);
    if (kmcl_ok(job))
        enqueued(job,
                 clEnqueueWriteBuffer(job->context->queue, target, blocking, offset, bytes, values,
                                      0, nullptr, nullptr),
                 "writing to the device");
    kmcl_unpin(job, buffer);
}

static void forget_last_read(kmcl_job *job)
{
    if (job->last_read)
        clReleaseEvent(job->last_read);
    job->last_read = nullptr;
}

void kmcl_read(kmcl_job *job, cl_mem buffer, void *values, size_t bytes)
{
    kmcl_read_at(job, buffer, 0, values, bytes);
}

void kmcl_read_at(kmcl_job *job, cl_mem buffer, size_t offset, void *values, size_t bytes)
{
    cl_mem source = kmcl_pin(job, buffer);
    forget_last_read(job);
    cl_event *event = kmcl_shares_host_memory(job->context) ? &job->last_read : nullptr;
    if (kmcl_ok(job))
        enqueued(job,
                 clEnqueueReadBuffer(job->context->queue, source, CL_FALSE, offset, bytes, values,
                                     0, nullptr, event),
                 "reading from the device");
    kmcl_unpin(job, buffer);
}

/* Waking a thread takes longer than a small step does, so a short wait is spent awake. Nearly every
 * wait is for a read. */
static void linger(const kmcl_job *job)
{
    clFlush(job->context->queue);
    const double deadline = kmcl_seconds() + LINGER_SECONDS;
    cl_int state = CL_QUEUED;
    while (clGetEventInfo(job->last_read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                          nullptr) == CL_SUCCESS &&
           state > CL_COMPLETE && kmcl_seconds() < deadline)
        sched_yield();
}

bool kmcl_wait(kmcl_job *job)
{
    if (job->busy) {
        if (job->last_read)
            linger(job);
        const cl_int code = clFinish(job->context->queue);
        KMCL_STEP(job, kmcl_check_cl(code, "running kernels"));
        job->busy = false;
    }
    forget_last_read(job);
    free_in_flight(job);
    return kmcl_ok(job);
}

kmcl_status kmcl_job_end(kmcl_job *job)
{
    kmcl_wait(job);
    kmcl_job_free_since(job, nullptr);
    /* Pages that outlive the job have just been fetched. */
    kmcl_wait(job);
    kmcl_end_paging(job);
    kmcl_release_timings(job);
    if (job->status == KMCL_ERROR_MEMORY)
        kmcl_release_spares(job->context);
    return job->status;
}

bool kmcl_job_follow(kmcl_job *job, const kmcl_events *events)
{
    if (kmcl_ok(job) && events && events->wait_count > 0) {
        if (!events->wait_list || events->wait_count > CL_UINT_MAX)
            job->status = KMCL_FAIL(KMCL_ERROR_INPUT, "the wait list lacks its %zu events",
                                    events->wait_count);
        else
            enqueued(job,
                     clEnqueueBarrierWithWaitList(job->context->queue, (cl_uint)events->wait_count,
                                                  events->wait_list, nullptr),
                     "waiting for the wait list");
    }
    return kmcl_ok(job);
}

kmcl_status kmcl_job_leave(kmcl_job *job, const kmcl_events *events)
{
    if (events && events->done) {
        *events->done = nullptr;
        if (kmcl_ok(job))
            enqueued(job,
                     clEnqueueMarkerWithWaitList(job->context->queue, 0, nullptr, events->done),
                     "making an event");
    }
    /* The queue is in order, so whoever reuses the job's buffers comes after its work. */
    job->busy = false;
    return kmcl_job_end(job);
}
