#include "runtime/buffer.h"

#include "base/host_memory.h"
#include "base/sizes.h"
#include "base/status.h"
#include "runtime/pager.h"

#include <stdlib.h>
#include <sys/mman.h>

constexpr size_t HUGE_PAGE_BYTES = 2 * KMCL_MIB;
constexpr size_t SMALLEST_MAPPED_BYTES = KMCL_MIB / 16;

constexpr int SPARE_SHARE = 8;
constexpr int MAX_SPARES = 128;
constexpr int VECTOR_ALIGNMENT = 128;

typedef struct kmcl_spare {
    struct kmcl_spare *next;
    cl_mem buffer;
    size_t bytes;
} kmcl_spare;

static cl_int measure(cl_mem buffer, size_t *bytes)
{
    return clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof *bytes, bytes, nullptr);
}

static cl_mem unlink_spare(kmcl_spare **link)
{
    kmcl_spare *spare = *link;
    cl_mem buffer = spare->buffer;
    *link = spare->next;
    free(spare);
    return buffer;
}

static cl_mem take_spare(kmcl_context *context, size_t bytes)
{
    pthread_mutex_lock(&context->lock);
    kmcl_spare **best = nullptr;
    for (kmcl_spare **link = &context->spares; *link; link = &(*link)->next)
        if ((*link)->bytes >= bytes && (*link)->bytes / 2 <= bytes &&
            (!best || (*link)->bytes < (*best)->bytes))
            best = link;
    cl_mem buffer = best ? unlink_spare(best) : nullptr;
    pthread_mutex_unlock(&context->lock);
    return buffer;
}

/* Keeps the most recent spares that fit in `bytes`. */
static void trim_spares(kmcl_context *context, size_t bytes)
{
    pthread_mutex_lock(&context->lock);
    size_t count = 0;
    for (kmcl_spare **link = &context->spares; *link;) {
        if ((*link)->bytes > bytes || ++count > MAX_SPARES) {
            clReleaseMemObject(unlink_spare(link));
        } else {
            bytes -= (*link)->bytes;
            link = &(*link)->next;
        }
    }
    pthread_mutex_unlock(&context->lock);
}

void kmcl_release_spares(kmcl_context *context)
{
    trim_spares(context, 0);
}

static size_t spare_limit(const kmcl_context *context)
{
    return kmcl_shares_host_memory(context) ? 0 : context->device.info.memory_bytes / SPARE_SHARE;
}

static void CL_CALLBACK free_backing([[maybe_unused]] cl_mem buffer, void *backing)
{
    free(backing);
}

/* Leaves the backing to the caller if it fails. */
static cl_mem create_over(kmcl_context *context, void *backing, size_t bytes,
                          void(CL_CALLBACK *release)(cl_mem, void *), cl_int *code)
{
    cl_mem buffer = clCreateBuffer(context->handle, CL_MEM_USE_HOST_PTR, bytes, backing, code);
    if (buffer)
        *code = clSetMemObjectDestructorCallback(buffer, release, backing);
    if (*code == CL_SUCCESS)
        return buffer;
    kmcl_buffer_release(buffer);
    return nullptr;
}

/* Faulting in small pages would cost more than a pass over the data. */
static cl_mem create_on_huge_pages(kmcl_context *context, size_t bytes, cl_int *code)
{
    const size_t rounded = kmcl_round_up(bytes, HUGE_PAGE_BYTES);
    void *backing = aligned_alloc(HUGE_PAGE_BYTES, rounded);
    *code = CL_OUT_OF_HOST_MEMORY;
    if (!backing)
        return nullptr;
    madvise(backing, rounded, MADV_HUGEPAGE);
    cl_mem buffer = create_over(context, backing, bytes, free_backing, code);
    if (!buffer)
        free(backing);
    return buffer;
}

static void CL_CALLBACK unmap_backing([[maybe_unused]] cl_mem buffer, void *backing)
{
    kmcl_unmap_block(backing);
}

/* The heap would keep what it gets back, and so grow to twice a memory limit. */
static cl_mem create_mapped(kmcl_context *context, size_t bytes, cl_int *code)
{
    void *backing = kmcl_map_block(bytes, false);
    *code = CL_OUT_OF_HOST_MEMORY;
    cl_mem buffer = backing ? create_over(context, backing, bytes, unmap_backing, code) : nullptr;
    if (!buffer)
        kmcl_unmap_block(backing);
    return buffer;
}

static kmcl_status check_size(const kmcl_context *context, size_t bytes)
{
    if (bytes > context->device.max_buffer_bytes)
        return KMCL_FAIL(KMCL_ERROR_MEMORY, "a table of %zu bytes is needed, but %s allows %zu",
                         bytes, context->device.name, context->device.max_buffer_bytes);
    return KMCL_OK;
}

kmcl_status kmcl_buffer_create_exact(kmcl_context *context, size_t bytes, cl_mem *buffer)
{
    *buffer = nullptr;
    KMCL_TRY(check_size(context, bytes));
    cl_int code = CL_SUCCESS;
    *buffer = kmcl_shares_host_memory(context) && bytes >= SMALLEST_MAPPED_BYTES
                  ? create_mapped(context, bytes, &code)
                  : clCreateBuffer(context->handle, CL_MEM_READ_WRITE, kmcl_max(bytes, 1), nullptr,
                                   &code);
    return kmcl_check_cl(code, "creating a buffer");
}

kmcl_status kmcl_buffer_create(kmcl_context *context, size_t bytes, cl_mem *buffer)
{
    *buffer = nullptr;
    KMCL_TRY(check_size(context, bytes));
    bytes = kmcl_max(bytes, 1);
    *buffer = take_spare(context, bytes);
    if (*buffer)
        return KMCL_OK;
    /* A large buffer may need the room that the spares hold. */
    if (bytes > spare_limit(context))
        kmcl_release_spares(context);
    cl_int code = CL_SUCCESS;
    *buffer = kmcl_shares_host_memory(context) && bytes >= HUGE_PAGE_BYTES
                  ? create_on_huge_pages(context, bytes, &code)
                  : clCreateBuffer(context->handle, CL_MEM_READ_WRITE, bytes, nullptr, &code);
    return kmcl_check_cl(code, "creating a buffer");
}

void kmcl_buffer_recycle(kmcl_context *context, cl_mem buffer)
{
    if (!buffer || kmcl_forked())
        return;
    if (kmcl_page_of(buffer)) {
        kmcl_release_page(kmcl_page_of(buffer));
        return;
    }
    size_t bytes = 0;
    const bool keep = spare_limit(context) && measure(buffer, &bytes) == CL_SUCCESS;
    kmcl_spare *spare = keep ? malloc(sizeof *spare) : nullptr;
    if (!spare) {
        clReleaseMemObject(buffer);
        return;
    }
    pthread_mutex_lock(&context->lock);
    *spare = (kmcl_spare){context->spares, buffer, bytes};
    context->spares = spare;
    pthread_mutex_unlock(&context->lock);
    trim_spares(context, spare_limit(context));
}

kmcl_status kmcl_buffer_wrap(kmcl_context *context, const void *values, size_t bytes,
                             cl_mem *buffer)
{
    cl_int code = CL_SUCCESS;
    *buffer = clCreateBuffer(context->handle, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, bytes,
                             (void *)values, &code);
    return kmcl_check_cl(code, "wrapping the data");
}

kmcl_status kmcl_buffer_wrap_target(kmcl_context *context, void *room, size_t bytes, cl_mem *buffer)
{
    cl_int code = CL_SUCCESS;
    *buffer = clCreateBuffer(context->handle, CL_MEM_USE_HOST_PTR, bytes, room, &code);
    return kmcl_check_cl(code, "wrapping the output");
}

cl_mem kmcl_buffer_retain(cl_mem buffer)
{
    clRetainMemObject(buffer);
    return buffer;
}

void kmcl_buffer_release(cl_mem buffer)
{
    if (buffer && !kmcl_forked())
        clReleaseMemObject(buffer);
}

kmcl_status kmcl_buffer_check(const kmcl_context *context, cl_mem buffer, size_t offset,
                              size_t count, size_t size, bool written)
{
    KMCL_TRY(kmcl_check_not_forked());
    cl_context owner = nullptr;
    cl_mem_flags flags = 0;
    size_t bytes = 0;
    cl_int code = buffer ? measure(buffer, &bytes) : CL_INVALID_MEM_OBJECT;
    if (code == CL_SUCCESS)
        code = clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner, nullptr);
    if (code == CL_SUCCESS)
        code = clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    if (code == CL_INVALID_MEM_OBJECT)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the buffer is not a valid cl_mem");
    KMCL_TRY(kmcl_check_cl(code, "querying the buffer"));
    if (owner != context->handle)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the buffer belongs to another OpenCL context");
    if (flags & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY))
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the buffer is %s-only", written ? "read" : "write");
    if (offset % size != 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the offset %zu is no multiple of %zu bytes", offset,
                         size);
    if (offset > bytes || kmcl_times(count, size) > bytes - offset)
        return KMCL_FAIL(KMCL_ERROR_INPUT,
                         "the buffer is too small: it has %zu bytes, and %zu are needed from "
                         "offset %zu",
                         bytes, kmcl_times(count, size), offset);
    return KMCL_OK;
}

bool kmcl_buffer_is_aligned(cl_mem buffer)
{
    void *backing = nullptr;
    return clGetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof backing, &backing, nullptr) ==
               CL_SUCCESS &&
           (uintptr_t)backing % VECTOR_ALIGNMENT == 0;
}

bool kmcl_host_may_read(cl_mem buffer)
{
    cl_mem_flags flags = 0;
    return clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, nullptr) == CL_SUCCESS &&
           !(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY));
}
