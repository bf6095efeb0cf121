/* The kinds of paged arrays. Those that kmcl_per_row_array() and kmcl_derived_array() make for
 * paged rows; and the rows themselves, from where they are stored. */
#ifndef KMCL_RUNTIME_PAGES_H
#define KMCL_RUNTIME_PAGES_H

#include "runtime/rows.h"

/* Rows in host memory, in buffers, or both. */
typedef struct kmcl_stored {
    /* Its precision may be a compact type. The values are NULL if there are no buffers. */
    kmcl_rows rows;
    const void *host; /* may be NULL; of any layout and type, converted on the way */
    kmcl_layout layout;
} kmcl_stored;

/* Whether the device can read the host's rows where they are. */
bool kmcl_is_read_in_place(const kmcl_context *context, const kmcl_stored *store);

/* Copies `count` of the host's rows, from `first` on, to a buffer. */
void kmcl_upload_rows(kmcl_job *job, const kmcl_stored *store, size_t first, size_t count,
                      cl_mem buffer);

/* The same from the store's buffers. */
void kmcl_copy_rows(kmcl_job *job, const kmcl_stored *store, size_t first, size_t count,
                    cl_mem buffer);

/* Copies all the host's rows to other host memory. */
void kmcl_pack_stored(const kmcl_stored *store, void *packed);

/* The stored rows, in the chunks of `shape`. The store has to outlive the job. */
cl_mem *kmcl_page_stored(kmcl_job *job, const kmcl_rows *shape, const kmcl_stored *store);

cl_mem *kmcl_page_written(kmcl_job *job, const kmcl_rows *shape, size_t size);
cl_mem *kmcl_page_derived(kmcl_job *job, const kmcl_rows *shape, const kmcl_derivation *derivation);

/* Whether single rows of a paged array can be had without their chunks; and a new buffer of the
 * job's with some, by their index among this rank's. */
bool kmcl_can_pick_rows(const cl_mem *array);
cl_mem kmcl_pick_rows(kmcl_job *job, const cl_mem *array, const uint64_t *rows, size_t count);

/* A zeroed block of host memory for kmcl_unmap_block(); on disk if asked, or if memory is short. */
void *kmcl_spill_block(kmcl_job *job, size_t bytes, bool on_disk);

#endif
