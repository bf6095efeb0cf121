#include "runtime/pages.h"

#include "base/host_memory.h"
#include "base/layout.h"
#include "base/sizes.h"
#include "runtime/buffer.h"
#include "runtime/pager.h"

#include <errno.h>
#include <string.h>

static size_t first_row_of(const kmcl_page *page)
{
    return kmcl_chunk_of(page) * page->array->shape.chunk_rows;
}

static size_t rows_in(const kmcl_page *page)
{
    return kmcl_rows_in(&page->array->shape, kmcl_chunk_of(page));
}

void *kmcl_spill_block(kmcl_job *job, size_t bytes, bool on_disk)
{
    if (!kmcl_ok(job))
        return nullptr;
    on_disk |= bytes > KMCL_SURELY_AVAILABLE_BYTES && bytes > kmcl_available_memory() / 2;
    void *block = kmcl_map_block(bytes, on_disk);
    if (!block && on_disk)
        KMCL_JOB_FAIL(job, KMCL_ERROR_MEMORY, KMCL_SPILL_FAILURE, bytes, kmcl_spill_folder(),
                      strerror(errno));
    else if (!block)
        job->status = KMCL_OUT_OF_MEMORY();
    return block;
}

/* Arrays that kernels write: a page that leaves the device is saved on the host. */

static void from_home(const void *page, size_t first, size_t count, void *bytes)
{
    memcpy(bytes, kmcl_home_of(page) + first, count);
}

static void to_home(const void *page, size_t first, size_t count, void *bytes)
{
    memcpy(kmcl_home_of(page) + first, bytes, count);
}

static void move_written(kmcl_job *job, const kmcl_page *page, bool to_device, cl_event unused)
{
    const size_t bytes = kmcl_round_up(rows_in(page), KMCL_ROW_BLOCK) * page->array->sizes[0];
    kmcl_transfer_page(job,
                       &(kmcl_transfer){page->buffers[0], bytes, 1, to_device,
                                        to_device ? from_home : to_home, page},
                       unused, false);
}

static void load_written(kmcl_job *job, kmcl_page *page, cl_event unused)
{
    if (page->saved)
        move_written(job, page, true, unused);
}

/* A CPU's memory is the host's, so what leaves it goes to disk. That includes a result's labels. */
static void save_written(kmcl_job *job, kmcl_page *page, cl_event unused)
{
    kmcl_paged *array = page->array;
    const bool overflows = array->disowned == 0;
    if (!array->home)
        array->home = kmcl_spill_block(job, kmcl_home_bytes(array),
                                       overflows && kmcl_shares_host_memory(job->context));
    move_written(job, page, false, unused);
    page->saved = kmcl_ok(job);
}

cl_mem *kmcl_page_written(kmcl_job *job, const kmcl_rows *shape, size_t size)
{
    static const kmcl_page_kind kind = {load_written, save_written, .travels = true};
    return kmcl_create_paged(job, &(kmcl_paged){.kind = &kind,
                                                .shape = *shape,
                                                .sizes = {size},
                                                .priority = KMCL_PRIORITY_WRITTEN,
                                                .most_present = SIZE_MAX});
}

/* Derived arrays: a page is made again from its source's. */

static void load_derived(kmcl_job *job, kmcl_page *page, [[maybe_unused]] cl_event unused)
{
    const kmcl_derivation *derivation = page->array->origin;
    derivation->make(job, derivation->user, derivation->source[kmcl_chunk_of(page)], rows_in(page),
                     page->buffers);
}

static cl_mem pick_derived(kmcl_job *job, const kmcl_paged *array, const uint64_t *rows,
                           size_t count)
{
    const kmcl_derivation *derivation = array->origin;
    cl_mem made = kmcl_device_array(job, kmcl_round_up(count, KMCL_ROW_BLOCK), array->sizes[0]);
    const kmcl_holding *mark = kmcl_job_mark(job);
    cl_mem source = kmcl_pick_rows(job, derivation->source, rows, count);
    if (kmcl_ok(job))
        derivation->make(job, derivation->user, source, count, &made);
    kmcl_job_free_since(job, mark);
    return made;
}

cl_mem *kmcl_page_derived(kmcl_job *job, const kmcl_rows *shape, const kmcl_derivation *derivation)
{
    static const kmcl_page_kind kind = {.load = load_derived};
    kmcl_derivation *kept = kmcl_host_array(job, 1, sizeof *kept);
    if (!kept)
        return nullptr;
    *kept = *derivation;
    const size_t lean_pages = kmcl_times(shape->chunks, kmcl_paging_of(job)->lean_row_bytes) /
                              (kept->sizes[0] + kept->sizes[1]);
    const bool costly = kept->worth == KMCL_WORTH_MUCH && lean_pages >= shape->chunks;
    return kmcl_create_paged(
        job,
        &(kmcl_paged){.kind = &kind,
                      .shape = *shape,
                      .sizes = {kept->sizes[0], kept->sizes[1]},
                      .priority = costly ? KMCL_PRIORITY_COSTLY : KMCL_PRIORITY_DERIVED,
                      .most_present = costly                             ? SIZE_MAX
                                      : kept->worth == KMCL_WORTH_LITTLE ? lean_pages
                                                                         : 0,
                      .pick = !kept->sizes[1] && kmcl_can_pick_rows(kept->source) ? pick_derived
                                                                                  : nullptr,
                      .origin = kept});
}

/* Stored rows: a page is read in place, uploaded, or copied from a larger buffer. */

bool kmcl_is_read_in_place(const kmcl_context *context, const kmcl_stored *store)
{
    const kmcl_type type = store->rows.precision;
    return store->host && kmcl_reads_in_place(context) && store->layout.type == type &&
           kmcl_layout_is_dense(store->layout) &&
           (uintptr_t)store->host % kmcl_type_size(type) == 0;
}

typedef struct host_rows {
    const kmcl_stored *store;
    size_t first;
} host_rows;

static void pack(const void *user, size_t first, size_t count, void *bytes)
{
    const host_rows *from = user;
    const kmcl_stored *store = from->store;
    kmcl_pack_rows(store->host, store->layout, from->first + first, count, store->rows.precision,
                   bytes);
}

static kmcl_transfer upload_of(const host_rows *from, size_t count, cl_mem buffer)
{
    return (kmcl_transfer){buffer, count, kmcl_row_bytes(&from->store->rows), true, pack, from};
}

void kmcl_upload_rows(kmcl_job *job, const kmcl_stored *store, size_t first, size_t count,
                      cl_mem buffer)
{
    const host_rows from = {store, first};
    const kmcl_transfer transfer = upload_of(&from, count, buffer);
    kmcl_run_transfer(job, &transfer);
}

void kmcl_pack_stored(const kmcl_stored *store, void *packed)
{
    const host_rows from = {store, 0};
    const kmcl_transfer transfer = upload_of(&from, store->rows.count, nullptr);
    kmcl_convert_in_place(&transfer, packed);
}

static void pack_page(const void *user, size_t first, size_t count, void *bytes)
{
    const kmcl_page *page = user;
    pack(&(host_rows){page->array->origin, first_row_of(page)}, first, count, bytes);
}

static void load_uploaded(kmcl_job *job, kmcl_page *page, cl_event unused)
{
    kmcl_transfer_page(job,
                       &(kmcl_transfer){page->buffers[0], rows_in(page), page->array->sizes[0],
                                        true, pack_page, page},
                       unused, true);
}

static void load_in_place(kmcl_job *job, kmcl_page *page, [[maybe_unused]] cl_event unused)
{
    const kmcl_stored *store = page->array->origin;
    const size_t size = page->array->sizes[0];
    job->status =
        kmcl_buffer_wrap(job->context, (const char *)store->host + first_row_of(page) * size,
                         rows_in(page) * size, &page->buffers[0]);
}

void kmcl_copy_rows(kmcl_job *job, const kmcl_stored *store, size_t first, size_t count,
                    cl_mem buffer)
{
    const kmcl_rows *from = &store->rows;
    const size_t size = kmcl_row_bytes(from);
    for (size_t done = 0, run = 0; kmcl_ok(job) && done < count; done += run) {
        const size_t within = (first + done) % from->chunk_rows;
        run = kmcl_min(count - done, from->chunk_rows - within);
        kmcl_copy_between(job, from->values[(first + done) / from->chunk_rows], within * size,
                          buffer, done * size, run * size);
    }
}

static void load_copied(kmcl_job *job, kmcl_page *page, [[maybe_unused]] cl_event unused)
{
    kmcl_copy_rows(job, page->array->origin, first_row_of(page), rows_in(page), page->buffers[0]);
}

static cl_mem pick_from_host(kmcl_job *job, const kmcl_paged *array, const uint64_t *rows,
                             size_t count)
{
    const size_t size = array->sizes[0];
    char *values = kmcl_host_array(job, count, size);
    for (size_t i = 0; values && i < count; i++)
        pack(&(host_rows){array->origin, rows[i]}, 0, 1, values + i * size);
    return kmcl_device_copy(job, values, count, size);
}

cl_mem *kmcl_page_stored(kmcl_job *job, const kmcl_rows *shape, const kmcl_stored *store)
{
    static const kmcl_page_kind in_place = {load_in_place, .in_place = true};
    static const kmcl_page_kind uploaded = {load_uploaded, .travels = true};
    static const kmcl_page_kind copied = {.load = load_copied};
    const kmcl_page_kind *kind = kmcl_is_read_in_place(job->context, store) ? &in_place
                                 : store->rows.values                       ? &copied
                                                                            : &uploaded;
    return kmcl_create_paged(job, &(kmcl_paged){.kind = kind,
                                                .shape = *shape,
                                                .sizes = {kmcl_row_bytes(&store->rows)},
                                                .priority = KMCL_PRIORITY_UPLOADED,
                                                .most_present = kind == &copied ? 0 : SIZE_MAX,
                                                .pick = kind == &copied ? nullptr : pick_from_host,
                                                .origin = store});
}

bool kmcl_can_pick_rows(const cl_mem *array)
{
    const kmcl_page *page = kmcl_page_of(array[0]);
    return page && page->array->pick;
}

cl_mem kmcl_pick_rows(kmcl_job *job, const cl_mem *array, const uint64_t *rows, size_t count)
{
    const kmcl_paged *paged = kmcl_page_of(array[0])->array;
    return paged->pick(job, paged, rows, count);
}
