/* Large transfers that convert on the way, on several threads: in place on a CPU, and through
 * pinned memory otherwise. */
#ifndef KMCL_RUNTIME_TRANSFER_H
#define KMCL_RUNTIME_TRANSFER_H

#include "base/sizes.h"
#include "runtime/job.h"

/* What a thread converts at a time. */
constexpr size_t KMCL_PIECE_BYTES = 2 * KMCL_MIB;

typedef struct kmcl_transfer {
    cl_mem buffer;
    size_t count;
    size_t size; /* of an item in the buffer; at most a piece, or in an upload the widest row */
    bool to_device;
    /* Fills or consumes `bytes`, which stand for items `first` to `first + count` of the buffer. */
    void (*convert)(const void *user, size_t first, size_t count, void *bytes);
    const void *user;
} kmcl_transfer;

/* On return, `convert` has been called for every item. */
void kmcl_run_transfer(kmcl_job *job, const kmcl_transfer *transfer);

/* The same with no copy of the items in between, whatever their number. The buffer is no page. */
void kmcl_run_large_transfer(kmcl_job *job, const kmcl_transfer *transfer);

/* With host memory in place of the buffer. */
void kmcl_convert_in_place(const kmcl_transfer *transfer, void *bytes);

/* kmcl_write() and kmcl_read(), but as transfers where the bytes are many. */
void kmcl_upload(kmcl_job *job, cl_mem buffer, const void *values, size_t bytes);
void kmcl_download(kmcl_job *job, cl_mem buffer, void *values, size_t bytes);

/* kmcl_read() of what may be a caller's buffer, whose flags may forbid the host to read it. */
void kmcl_read_input(kmcl_job *job, cl_mem buffer, void *values, size_t bytes);

#endif
