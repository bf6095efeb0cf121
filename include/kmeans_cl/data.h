/* Rows of numbers where a device can reach them. Nothing is precomputed or checked here: each call
 * that uses the data refuses NaN and infinity, naming the row and column (both from 0). */
#ifndef KMEANS_CL_DATA_H
#define KMEANS_CL_DATA_H

#include <kmeans_cl/device.h>

typedef struct kmcl_data kmcl_data;

/* The option `precision` decides between float32 and float64. float16, int8 and uint8 values stay
 * in their type, and count as their exact conversion. `values` must stay alive and unchanged until
 * the data is freed: a CPU reads them in place, and rows that do not fit the device or the option
 * `memory_limit` are streamed from there. That limit holds for each call that sets none of its own.
 * There may be no rows, and then no `values`, for a rank that has no share in a fit. */
KMCL_API kmcl_status kmcl_data_from_host(kmcl_context *context, const void *values,
                                         kmcl_layout layout, const kmcl_options *options,
                                         kmcl_data **data);

/* The same, but always a copy: `values` is free again on return. A copy that would take more than
 * half of the limit, or two thirds of the device, is kept on the host. */
KMCL_API kmcl_status kmcl_data_copy_from_host(kmcl_context *context, const void *values,
                                              kmcl_layout layout, const kmcl_options *options,
                                              kmcl_data **data);

/* float32 or float64 values that start `offset` bytes into a cl_mem of the context's queue. Dense
 * rows at offset 0 are read in place, and other layouts are copied on the device. */
KMCL_API kmcl_status kmcl_data_from_buffer(kmcl_context *context, struct _cl_mem *buffer,
                                           size_t offset, kmcl_layout layout,
                                           const kmcl_options *options, kmcl_data **data);

KMCL_API void kmcl_data_free(kmcl_data *data);
KMCL_API size_t kmcl_data_rows(const kmcl_data *data);
KMCL_API size_t kmcl_data_features(const kmcl_data *data);
KMCL_API kmcl_type kmcl_data_precision(const kmcl_data *data);

/* Copies the given rows, or all if `rows` is NULL, to `values`: dense, in the data's precision. */
KMCL_API kmcl_status kmcl_data_read(const kmcl_data *data, const size_t *rows, size_t count,
                                    void *values);

#endif
