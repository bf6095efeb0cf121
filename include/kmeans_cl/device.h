/* Finding devices, and the context that runs work on one. */
#ifndef KMEANS_CL_DEVICE_H
#define KMEANS_CL_DEVICE_H

#include <kmeans_cl/options.h>

typedef enum kmcl_device_kind {
    KMCL_DEVICE_CPU,
    KMCL_DEVICE_GPU,
    KMCL_DEVICE_OTHER,
} kmcl_device_kind;

typedef struct kmcl_device_info {
    const char *id; /* "PLATFORM:DEVICE", as the option `device` takes it */
    const char *name;
    const char *platform;
    const char *driver;
    kmcl_device_kind kind;
    unsigned compute_units;
    uint64_t memory_bytes;
    const char *unusable; /* why it cannot give exact results; NULL if it can */
} kmcl_device_info;

/* Every OpenCL device, perhaps none. The array lasts as long as the process. */
KMCL_API kmcl_status kmcl_devices(const kmcl_device_info **devices, size_t *count);

/* The device that a value of the option `device` picks. "gpu" never falls back to the CPU. */
KMCL_API kmcl_status kmcl_device_select(const char *selector, const kmcl_device_info **device);

/* Why a device seems to be missing, with the cure; NULL if none does. */
KMCL_API const char *kmcl_device_advice(void);

/* A device, its queue and the programs built for it. Keep one: making it is the slow part.
 * No driver survives fork(): in the child of a process that used one, calls fail at once. */
typedef struct kmcl_context kmcl_context;

/* On the device that the option `device` picks. */
KMCL_API kmcl_status kmcl_context_create(const kmcl_options *options, kmcl_context **context);

/* For several processes on a host. Of the devices that the option picks equally well on one
 * platform, such as all its GPUs, this takes number `turn`, counting round and round. */
KMCL_API kmcl_status kmcl_context_create_in_turn(const kmcl_options *options, size_t turn,
                                                 kmcl_context **context);

/* On the caller's in-order cl_command_queue, which it retains. Work runs after what is already
 * enqueued there, and has finished when a call returns, the kmcl_enqueue_ calls aside. */
KMCL_API kmcl_status kmcl_context_from_queue(struct _cl_command_queue *queue,
                                             kmcl_context **context);

KMCL_API void kmcl_context_free(kmcl_context *context);
KMCL_API const kmcl_device_info *kmcl_context_device(const kmcl_context *context);

/* The time spent so far on building programs or loading them from the cache. */
KMCL_API double kmcl_context_build_seconds(kmcl_context *context);

#endif
