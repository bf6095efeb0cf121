#ifndef KMCL_ENGINE_DATA_H
#define KMCL_ENGINE_DATA_H

#include "runtime/rows.h"

#include <kmeans_cl/data.h>

struct kmcl_data {
    kmcl_context *context;
    kmcl_rows rows;
    bool borrowed; /* the buffers hold the caller's memory */
    bool narrowed; /* from a wider type, so a value may have overflowed */
    cl_mem chunks[];
};

#endif
