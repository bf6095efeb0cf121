/* Statuses, element types and array descriptions. */
#ifndef KMEANS_CL_COMMON_H
#define KMEANS_CL_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KMCL_API extern "C" __attribute__((visibility("default")))
#else
#define KMCL_API __attribute__((visibility("default")))
#endif

#define KMCL_MAX_FEATURES 1048576
#define KMCL_MAX_CLUSTERS 16777216

/* What cl_command_queue and cl_mem point to, so that these headers need none of OpenCL's. */
struct _cl_command_queue; /* NOLINT(bugprone-reserved-identifier) */
struct _cl_mem;           /* NOLINT(bugprone-reserved-identifier) */

typedef enum kmcl_status {
    KMCL_OK = 0,
    KMCL_ERROR_INPUT,  /* bad data or argument */
    KMCL_ERROR_OPTION, /* an unknown key, a bad value, or settings that cannot work together */
    KMCL_ERROR_DEVICE, /* no such device, or its driver failed */
    KMCL_ERROR_MEMORY, /* on the host or the device */
    KMCL_ERROR_FILE,   /* a file cannot be read or written, or is damaged */
    KMCL_CANCELLED,    /* by the progress callback */
} kmcl_status;

typedef enum kmcl_type {
    KMCL_FLOAT32,
    KMCL_FLOAT64,
    KMCL_FLOAT16,
    KMCL_INT8,
    KMCL_UINT8,
    KMCL_INT16,
    KMCL_UINT16,
    KMCL_INT32,
    KMCL_UINT32,
    KMCL_INT64,
    KMCL_UINT64,
} kmcl_type;

/* Element (i, j) lies i * row_stride + j * column_stride bytes from the first, in the host's byte
 * order. Strides are taken as they are: they may be zero or negative. */
typedef struct kmcl_layout {
    kmcl_type type;
    size_t rows;
    size_t columns;
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;
} kmcl_layout;

KMCL_API kmcl_layout kmcl_row_major(kmcl_type type, size_t rows, size_t columns);
KMCL_API kmcl_layout kmcl_column_major(kmcl_type type, size_t rows, size_t columns);

/* In bytes; 0 for a value that is no kmcl_type. */
KMCL_API size_t kmcl_type_size(kmcl_type type);

/* Why this thread's latest failed call failed. Valid until its next call. */
KMCL_API const char *kmcl_last_error(void);

KMCL_API const char *kmcl_version(void);

#endif
