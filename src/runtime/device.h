/* What the rest of the library knows about a device. */
#ifndef KMCL_RUNTIME_DEVICE_H
#define KMCL_RUNTIME_DEVICE_H

#include <CL/cl.h>
#include <kmeans_cl/device.h>

constexpr int KMCL_DEVICE_TEXT = 256;
constexpr int KMCL_MAX_DEVICES = 64;

/* `info` points into the struct, so it is never copied. */
typedef struct kmcl_device {
    kmcl_device_info info;
    cl_device_id handle;
    cl_platform_id platform_handle;
    size_t max_buffer_bytes;
    size_t local_memory_bytes;
    size_t max_local_size;
    size_t float_lanes;         /* of a native vector */
    unsigned nvidia_generation; /* the major compute capability; 0 for other vendors */
    char id[32];
    char name[KMCL_DEVICE_TEXT];
    char platform[KMCL_DEVICE_TEXT];
    char platform_version[KMCL_DEVICE_TEXT];
    char driver[KMCL_DEVICE_TEXT];
} kmcl_device;

kmcl_status kmcl_device_find(const char *selector, size_t turn, const kmcl_device **device);

/* Describes a device that the caller chose, which may be a sub-device. */
kmcl_status kmcl_device_describe(cl_device_id handle, kmcl_device *device);

/* Whether this is a forked child of a process that had started OpenCL. */
bool kmcl_forked(void);
kmcl_status kmcl_check_not_forked(void);

/* The status and message for an OpenCL return code. */
kmcl_status kmcl_check_cl(cl_int code, const char *action);

#endif
