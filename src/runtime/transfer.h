/* Large transfers that convert on the way, on several threads: in place on a CPU, and through
 * pinned memory otherwise. */
#ifndef KMCL_RUNTIME_TRANSFER_H
#define KMCL_RUNTIME_TRANSFER_H

#include "runtime/job.h"

typedef struct kmcl_transfer {
    cl_mem buffer;
    size_t count;
    size_t size; /* of an item in the buffer; at most a row of the widest data */
    bool to_device;
    /* Fills or consumes `bytes`, which stand for items `first` to `first + count` of the buffer. */
    void (*convert)(const void *user, size_t first, size_t count, void *bytes);
    const void *user;
} kmcl_transfer;

/* On return, `convert` has been called for every item. */
void kmcl_run_transfer(kmcl_job *job, const kmcl_transfer *transfer);

#endif
