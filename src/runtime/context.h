/* A device with its queue, programs and spare buffers. */
#ifndef KMCL_RUNTIME_CONTEXT_H
#define KMCL_RUNTIME_CONTEXT_H

#include "runtime/device.h"

#include <pthread.h>
#include <stdatomic.h>

struct kmcl_context {
    atomic_size_t references;
    kmcl_device device;
    cl_context handle;
    cl_command_queue queue;
    cl_command_queue timed_queue; /* NULL until a launch is measured */

    /* Which kernels run: long vectors on a few work-items, or many work-items in groups. */
    bool cpu_kernels;
    bool portable;     /* no vendor instructions */
    bool tensor_cores; /* NVIDIA's mma and shfl, through inline PTX */
    bool warp_groups;  /* Hopper's wgmma too */
    size_t lanes;      /* floats to a vector in the CPU kernels */
    size_t local_size; /* the default */
    size_t max_chunk_bytes;
    atomic_size_t serial_limit; /* the most values whose extremum one work-item finds */
    char *cache_folder;         /* NULL: none */

    /* Guards the programs, their kernels' arguments, the spare and pinned buffers and the tuning.
     */
    pthread_mutex_t lock;
    struct kmcl_kernel *kernels;
    struct kmcl_spare *spares;
    struct kmcl_staging *staging;
    struct kmcl_tuning *tuning;
    _Atomic double build_seconds;

    bool own_memory;          /* the device's memory is not the host's, or is treated so */
    atomic_size_t data_bytes; /* of the device's memory, in the buffers of live data */
};

kmcl_context *kmcl_context_retain(kmcl_context *context);

static inline bool kmcl_shares_host_memory(const kmcl_context *context)
{
    return !context->own_memory;
}

/* The GPU kernels need more alignment than a caller's array may have. */
static inline bool kmcl_reads_in_place(const kmcl_context *context)
{
    return kmcl_shares_host_memory(context) && context->cpu_kernels;
}

#endif
