/* Device memory. */
#ifndef KMCL_RUNTIME_BUFFER_H
#define KMCL_RUNTIME_BUFFER_H

#include "runtime/context.h"

/* The contents are undefined. */
kmcl_status kmcl_buffer_create(kmcl_context *context, size_t bytes, cl_mem *buffer);

/* The same, but no larger than asked for, and for kmcl_buffer_release(). */
kmcl_status kmcl_buffer_create_exact(kmcl_context *context, size_t bytes, cl_mem *buffer);

/* Ends the use of a buffer from kmcl_buffer_create(); enqueued work may still use it. A GPU's
 * allocator costs as much as a small fit, so up to an eighth of its memory is kept for reuse. */
void kmcl_buffer_recycle(kmcl_context *context, cl_mem buffer);

void kmcl_release_spares(kmcl_context *context);

/* Host memory that a CPU reads in place. */
kmcl_status kmcl_buffer_wrap(kmcl_context *context, const void *values, size_t bytes,
                             cl_mem *buffer);

/* Host memory that a CPU writes in place. It is up to date once the buffer has been read into it.
 */
kmcl_status kmcl_buffer_wrap_target(kmcl_context *context, void *room, size_t bytes,
                                    cl_mem *buffer);

/* Retains a caller's buffer, and releases one that was retained or wrapped. */
cl_mem kmcl_buffer_retain(cl_mem buffer);
void kmcl_buffer_release(cl_mem buffer);

/* Refuses a caller's buffer of another context, or one that lacks `count` elements of `size` bytes
 * at `offset`, or whose flags forbid the access. */
kmcl_status kmcl_buffer_check(const kmcl_context *context, cl_mem buffer, size_t offset,
                              size_t count, size_t size, bool written);

/* False for a caller's buffer over host memory that vector loads could fault on. */
bool kmcl_buffer_is_aligned(cl_mem buffer);

bool kmcl_host_may_read(cl_mem buffer);

#endif
