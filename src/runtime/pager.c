/* Passes go through the chunks in order, again and again. So an array that cannot keep all its
 * pages gives up the one that it has just used, which is needed last; the others stay put. */
#include "runtime/pager.h"

#include "base/host_memory.h"
#include "base/sizes.h"
#include "runtime/buffer.h"
#include "runtime/feeder.h"
#include "runtime/staging.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_IDLE = 16,
    /* In place of a priority: what every array can spare, and all that is not pinned. */
    ANY_SURPLUS = KMCL_PRIORITY_WRITTEN + 1,
    ANYTHING
};

typedef struct idle_table {
    cl_mem buffer;
    size_t bytes;
} idle_table;

typedef struct kmcl_pager {
    kmcl_paging paging;
    size_t used;
    bool released; /* buffers that enqueued work may still hold */
    uint64_t clock;
    LIST_HEAD(, kmcl_paged) arrays;
    idle_table idle[MAX_IDLE]; /* returned, but still counted; the oldest first */
    size_t idle_count;
    cl_command_queue queue; /* for transfers */
    kmcl_feeder *feeder;    /* for the arrays that have none */
    kmcl_streaming report;
} kmcl_pager;

void kmcl_start_paging(kmcl_job *job, const kmcl_paging *paging)
{
    if (!kmcl_ok(job))
        return;
    kmcl_pager *pager = job->pager = calloc(1, sizeof *pager);
    if (!pager) {
        job->status = KMCL_OUT_OF_MEMORY();
        return;
    }
    pager->paging = *paging;
    pager->used = paging->taken;
    pager->report.chunk_rows = paging->chunk_rows;
    kmcl_context *context = job->context;
    kmcl_release_spares(context);
    if (kmcl_shares_host_memory(context))
        return;
    cl_int code = CL_SUCCESS;
    pager->queue = clCreateCommandQueue(context->handle, context->device.handle, 0, &code);
    job->status = kmcl_check_cl(code, "creating a queue for transfers");
}

const kmcl_paging *kmcl_paging_of(const kmcl_job *job)
{
    return &job->pager->paging;
}

kmcl_streaming kmcl_streaming_of(const kmcl_job *job)
{
    return job->pager ? job->pager->report : (kmcl_streaming){};
}

static void release(kmcl_pager *pager, cl_mem buffer, size_t bytes)
{
    kmcl_buffer_release(buffer);
    pager->used -= buffer ? bytes : 0;
    pager->released = true;
}

static idle_table take_idle(kmcl_pager *pager, size_t index)
{
    const idle_table taken = pager->idle[index];
    memmove(pager->idle + index, pager->idle + index + 1,
            (--pager->idle_count - index) * sizeof taken);
    return taken;
}

static void release_oldest_idle(kmcl_pager *pager)
{
    const idle_table oldest = take_idle(pager, 0);
    release(pager, oldest.buffer, oldest.bytes);
}

void kmcl_end_paging(kmcl_job *job)
{
    kmcl_pager *pager = job->pager;
    if (!pager)
        return;
    if (pager->queue) {
        clFinish(pager->queue);
        clReleaseCommandQueue(pager->queue);
    }
    while (pager->idle_count > 0)
        release_oldest_idle(pager);
    kmcl_feeder_close(pager->feeder);
    free(pager);
    job->pager = nullptr;
}

static size_t parts_of(const kmcl_paged *array)
{
    return array->sizes[1] ? 2 : 1;
}

/* The same for every page, so that one can take over another's buffers. */
static size_t part_bytes(const kmcl_paged *array, size_t part)
{
    return kmcl_round_up(kmcl_rows_in(&array->shape, 0), KMCL_ROW_BLOCK) * array->sizes[part];
}

size_t kmcl_page_bytes(const kmcl_paged *array)
{
    return part_bytes(array, 0);
}

size_t kmcl_home_bytes(const kmcl_paged *array)
{
    return array->shape.chunks * kmcl_page_bytes(array);
}

char *kmcl_home_of(const kmcl_page *page)
{
    return page->array->home + kmcl_chunk_of(page) * kmcl_page_bytes(page->array);
}

static size_t counted_bytes(const kmcl_paged *array)
{
    return array->kind->in_place ? 0 : part_bytes(array, 0) + part_bytes(array, 1);
}

/* The pages that keep an array's passes going. */
static size_t working_pages(const kmcl_paged *array)
{
    return array->kind->travels ? 2 : 1;
}

static size_t surplus_of(const kmcl_paged *array)
{
    return array->present_count - kmcl_min(array->present_count, working_pages(array));
}

/* The latest used page that is not pinned, after the `spared` latest if there are more. */
static kmcl_page *choose_victim(const kmcl_paged *array, size_t spared)
{
    kmcl_page *victim = nullptr;
    size_t seen = 0;
    for (kmcl_page *page = TAILQ_FIRST(&array->present); page && !(victim && seen > spared);
         page = TAILQ_NEXT(page, by_use), seen++)
        victim = page->pins ? victim : page;
    return victim;
}

static cl_event enqueue_marker(kmcl_job *job)
{
    cl_event marker = nullptr;
    if (!kmcl_ok(job))
        return nullptr;
    job->busy = true;
    job->status = kmcl_check_cl(
        clEnqueueMarkerWithWaitList(job->context->queue, 0, nullptr, &marker), "making an event");
    clFlush(job->context->queue);
    return marker;
}

static void release_event(cl_event event)
{
    if (event)
        clReleaseEvent(event);
}

static void unlist(kmcl_page *page)
{
    TAILQ_REMOVE(&page->array->present, page, by_use);
    page->array->present_count--;
}

static void evict(kmcl_job *job, kmcl_page *page, bool save)
{
    const kmcl_paged *array = page->array;
    if (save && array->kind->save) {
        cl_event unused = enqueue_marker(job);
        array->kind->save(job, page, unused);
        release_event(unused);
    }
    unlist(page);
    for (size_t part = 0; part < KMCL_MAX_PARTS; part++) {
        release(job->pager, page->buffers[part],
                array->kind->in_place ? 0 : part_bytes(array, part));
        page->buffers[part] = nullptr;
    }
}

/* A page of the lowest priority below `claim`; for ANYTHING, at last, of the array used longest
 * ago. */
static kmcl_page *find_victim(const kmcl_pager *pager, int claim)
{
    kmcl_page *spare = nullptr;
    kmcl_page *needed = nullptr;
    for (kmcl_paged *array = LIST_FIRST(&pager->arrays); array; array = LIST_NEXT(array, others)) {
        kmcl_page *page = choose_victim(array, working_pages(array));
        if (!page || array->kind->in_place || (int)array->priority >= claim)
            continue;
        if (surplus_of(array) && (!spare || array->priority < spare->array->priority))
            spare = page;
        if (!needed || page->last_use < needed->last_use)
            needed = page;
    }
    return spare || claim != ANYTHING ? spare : needed;
}

static bool has_room(const kmcl_pager *pager, size_t bytes, size_t freed)
{
    return bytes <= pager->paging.limit && pager->used - freed <= pager->paging.limit - bytes;
}

/* Evicts nothing unless that makes enough room, or the claim is to ANYTHING. */
static bool make_room(kmcl_job *job, size_t bytes, int claim)
{
    kmcl_pager *pager = job->pager;
    size_t surplus = 0;
    for (kmcl_paged *array = LIST_FIRST(&pager->arrays); array; array = LIST_NEXT(array, others))
        surplus += (int)array->priority < claim ? surplus_of(array) * counted_bytes(array) : 0;
    while (claim == ANYTHING && !has_room(pager, bytes, surplus) && pager->idle_count > 0)
        release_oldest_idle(pager);
    if (claim != ANYTHING && !has_room(pager, bytes, surplus))
        return false;
    for (kmcl_page *victim; !has_room(pager, bytes, 0) && (victim = find_victim(pager, claim));)
        evict(job, victim, true);
    return has_room(pager, bytes, 0);
}

static cl_mem allocate(kmcl_job *job, size_t bytes)
{
    kmcl_pager *pager = job->pager;
    if (pager->paging.strict && !has_room(pager, bytes, 0))
        KMCL_JOB_FAIL(job, KMCL_ERROR_MEMORY,
                      "memory_limit is %zu bytes, but at least %zu bytes are needed",
                      pager->paging.limit, pager->used + bytes);
    if (pager->released)
        KMCL_STEP(job, kmcl_check_cl(clFinish(job->context->queue), "running kernels"));
    pager->released = false;
    cl_mem buffer = nullptr;
    KMCL_STEP(job, kmcl_buffer_create_exact(job->context, bytes, &buffer));
    pager->used += buffer ? bytes : 0;
    pager->report.peak_bytes = kmcl_max(pager->report.peak_bytes, pager->used);
    return buffer;
}

cl_mem kmcl_take_table(kmcl_job *job, size_t bytes)
{
    kmcl_pager *pager = job->pager;
    for (size_t i = 0; i < pager->idle_count; i++)
        if (pager->idle[i].bytes == bytes)
            return take_idle(pager, i).buffer;
    make_room(job, bytes, ANYTHING);
    return allocate(job, bytes);
}

void kmcl_return_table(kmcl_job *job, cl_mem buffer, size_t bytes)
{
    kmcl_pager *pager = job->pager;
    if (!buffer)
        return;
    if (pager->idle_count == MAX_IDLE)
        release_oldest_idle(pager);
    pager->idle[pager->idle_count++] = (idle_table){buffer, bytes};
}

/* The page whose buffers a newcomer takes; NULL if it gets its own, for which there is room. */
static kmcl_page *find_donor(kmcl_job *job, const kmcl_paged *array)
{
    kmcl_page *donor = choose_victim(array, working_pages(array) - 1);
    const bool starting = array->present_count < working_pages(array);
    if (array->kind->in_place)
        return nullptr;
    if (!donor) {
        make_room(job, counted_bytes(array), ANYTHING);
        return nullptr;
    }
    const bool grows =
        (starting || array->present_count < array->most_present) &&
        make_room(job, counted_bytes(array), starting ? ANY_SURPLUS : (int)array->priority);
    return grows ? nullptr : donor;
}

static void bring(kmcl_job *job, kmcl_page *page)
{
    kmcl_paged *array = page->array;
    kmcl_page *donor = find_donor(job, array);
    cl_event marker = array->kind->travels && job->pager->queue ? enqueue_marker(job) : nullptr;
    cl_event unused = !donor                               ? nullptr
                      : donor->last_use < array->marked_at ? array->marker
                                                           : marker;
    if (donor) {
        if (array->kind->save)
            array->kind->save(job, donor, unused);
        unlist(donor);
        memcpy(page->buffers, donor->buffers, sizeof page->buffers);
        memset(donor->buffers, 0, sizeof donor->buffers);
    }
    for (size_t part = 0; !donor && !array->kind->in_place && part < parts_of(array); part++)
        page->buffers[part] = allocate(job, part_bytes(array, part));
    TAILQ_INSERT_HEAD(&array->present, page, by_use);
    array->present_count++;

    const uint64_t now = ++job->pager->clock;
    const kmcl_measurement stamp = job->stamp;
    job->stamp = (kmcl_measurement){.run = stamp.run, .iteration = stamp.iteration, .strategy = ""};
    if (kmcl_ok(job))
        array->kind->load(job, page, unused);
    job->stamp = stamp;
    release_event(array->marker);
    array->marker = marker;
    array->marked_at = now;
}

cl_mem kmcl_pin(kmcl_job *job, cl_mem buffer)
{
    kmcl_page *page = kmcl_page_of(buffer);
    if (!page)
        return buffer;
    kmcl_paged *array = page->array;
    if (!array->pager)
        return kmcl_device_view(job, kmcl_home_of(page), 1, kmcl_page_bytes(array));
    page->pins++;
    if (page->buffers[0]) {
        TAILQ_REMOVE(&array->present, page, by_use);
        TAILQ_INSERT_HEAD(&array->present, page, by_use);
    } else if (kmcl_ok(job)) {
        bring(job, page);
    }
    return page->buffers[((char *)buffer - (char *)page) / 2];
}

void kmcl_unpin(kmcl_job *job, cl_mem buffer)
{
    kmcl_page *page = kmcl_page_of(buffer);
    if (!page || !page->array->pager)
        return;
    page->pins--;
    page->last_use = ++job->pager->clock;
    /* The host may be busy with the next page for long. */
    clFlush(job->context->queue);
}

static const kmcl_page *next_missing(const kmcl_page *page)
{
    const kmcl_paged *array = page->array;
    const size_t chunks = array->shape.chunks;
    for (size_t step = 1; array->present_count < chunks && step < chunks; step++) {
        const kmcl_page *next = &array->pages[(kmcl_chunk_of(page) + step) % chunks];
        if (!next->buffers[0])
            return next;
    }
    return nullptr;
}

static cl_int upload_page(kmcl_job *job, const kmcl_transfer *transfer, bool read_ahead)
{
    const kmcl_page *page = transfer->user;
    kmcl_paged *array = page->array;
    kmcl_feeder **feeder = read_ahead ? &array->feeder : &job->pager->feeder;
    const cl_int code =
        *feeder ? CL_SUCCESS : kmcl_feeder_open(job->context, kmcl_page_bytes(array), feeder);
    kmcl_transfer next = *transfer;
    next.user = read_ahead ? next_missing(page) : nullptr;
    if (next.user)
        next.count = kmcl_rows_in(&array->shape, kmcl_chunk_of(next.user));
    return code == CL_SUCCESS
               ? kmcl_feed(*feeder, job->pager->queue, transfer, next.user ? &next : nullptr)
               : code;
}

void kmcl_transfer_page(kmcl_job *job, const kmcl_transfer *transfer, cl_event unused,
                        bool read_ahead)
{
    kmcl_pager *pager = job->pager;
    pager->report.moved_bytes += transfer->count * transfer->size;
    if (!pager->queue || !kmcl_ok(job)) {
        kmcl_run_large_transfer(job, transfer);
        return;
    }
    job->busy = true;
    cl_event arrived = nullptr;
    cl_int code =
        unused ? clEnqueueBarrierWithWaitList(pager->queue, 1, &unused, nullptr) : CL_SUCCESS;
    if (code == CL_SUCCESS)
        code = transfer->to_device ? upload_page(job, transfer, read_ahead)
                                   : kmcl_stage_download(job->context, pager->queue, transfer);
    if (code == CL_SUCCESS)
        code = clEnqueueMarkerWithWaitList(pager->queue, 0, nullptr, &arrived);
    if (code == CL_SUCCESS)
        code = clFlush(pager->queue);
    if (code == CL_SUCCESS)
        code = clEnqueueBarrierWithWaitList(job->context->queue, 1, &arrived, nullptr);
    release_event(arrived);
    job->status = kmcl_check_cl(code, "streaming the data");
}

cl_mem *kmcl_create_paged(kmcl_job *job, const kmcl_paged *model)
{
    const size_t chunks = model->shape.chunks;
    const size_t parts = parts_of(model);
    cl_mem *handles = kmcl_host_array(job, chunks * parts, sizeof(cl_mem));
    kmcl_paged **owner = kmcl_hold_paged(job);
    if (!owner)
        return nullptr;
    kmcl_paged *array = *owner = calloc(1, sizeof *array + chunks * sizeof(kmcl_page));
    if (!array) {
        job->status = KMCL_OUT_OF_MEMORY();
        return nullptr;
    }
    *array = *model;
    array->pager = job->pager;
    array->pages = (kmcl_page *)(array + 1);
    TAILQ_INIT(&array->present);
    LIST_INSERT_HEAD(&job->pager->arrays, array, others);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        array->pages[chunk].array = array;
        for (size_t part = 0; part < parts; part++)
            handles[chunk * parts + part] = (cl_mem)((char *)&array->pages[chunk] + 1 + 2 * part);
    }
    return handles;
}

static void free_if_unused(kmcl_paged *array)
{
    if (array->pager || array->disowned > 0)
        return;
    kmcl_unmap_block(array->home);
    free(array);
}

void kmcl_free_paged(kmcl_job *job, kmcl_paged *array)
{
    if (!array)
        return;
    while (!TAILQ_EMPTY(&array->present))
        evict(job, TAILQ_FIRST(&array->present), array->disowned > 0 && kmcl_ok(job));
    kmcl_feeder_close(array->feeder);
    release_event(array->marker);
    LIST_REMOVE(array, others);
    array->pager = nullptr;
    free_if_unused(array);
}

void kmcl_release_page(kmcl_page *page)
{
    page->array->disowned--;
    free_if_unused(page->array);
}
