/* Pinned host memory, through which large transfers reach a device with memory of its own. */
#ifndef KMCL_RUNTIME_STAGING_H
#define KMCL_RUNTIME_STAGING_H

#include "runtime/transfer.h"

constexpr size_t KMCL_STAGING_BYTES = 64 * KMCL_MIB;

typedef struct kmcl_staging {
    struct kmcl_staging *next;
    cl_mem buffer;
    char *bytes;
} kmcl_staging;

/* Pinning is slow, so the context keeps the blocks that it gets back until it is freed. */
cl_int kmcl_take_staging(kmcl_context *context, kmcl_staging **staging);
void kmcl_return_staging(kmcl_context *context, kmcl_staging *staging);
void kmcl_release_staging(kmcl_context *context);

/* A transfer from the device on `queue`, of items no larger than KMCL_PIECE_BYTES. */
cl_int kmcl_stage_download(kmcl_context *context, cl_command_queue queue,
                           const kmcl_transfer *transfer);

#endif
