#ifndef KMCL_ENGINE_DATA_H
#define KMCL_ENGINE_DATA_H

#include "runtime/pages.h"

#include <kmeans_cl/data.h>

struct kmcl_data {
    kmcl_context *context;
    kmcl_rows rows; /* the shape alone: kmcl_place() gives a job the values */
    kmcl_stored store;
    size_t memory_limit; /* as when it was made; 0: none */
    size_t device_bytes; /* in the store's buffers; 0 if those only wrap or retain memory */
    void *copy;          /* the store's host rows, unless they are the caller's */
    bool narrowed;       /* from a wider type, so a value may have overflowed */
    cl_mem chunks[];
};

#endif
