#include "engine/data.h"

#include "base/layout.h"
#include "base/sizes.h"
#include "config/settings.h"
#include "primitives/convert.h"
#include "primitives/scatter.h"
#include "runtime/buffer.h"
#include "runtime/transfer.h"

#include <stdlib.h>

static kmcl_status create(kmcl_context *context, kmcl_layout layout, const kmcl_options *options,
                          kmcl_data **data)
{
    KMCL_TRY(kmcl_check_not_forked());
    const kmcl_precision wanted = kmcl_settings_of(options, NULL).precision;
    const kmcl_type precision = wanted == KMCL_PRECISION_AUTO ? kmcl_natural_precision(layout.type)
                                : wanted == KMCL_PRECISION_FLOAT32 ? KMCL_FLOAT32
                                                                   : KMCL_FLOAT64;
    const kmcl_rows rows = kmcl_rows_shaped(context, precision, layout.rows, layout.columns);
    kmcl_data *made = calloc(1, sizeof *made + rows.chunks * sizeof(cl_mem));
    if (!made)
        return KMCL_OUT_OF_MEMORY();
    made->context = kmcl_context_retain(context);
    made->rows = rows;
    made->rows.values = made->chunks;
    made->narrowed = layout.type == KMCL_FLOAT64 && precision == KMCL_FLOAT32;
    *data = made;
    return KMCL_OK;
}

static kmcl_status finish(kmcl_job *job, kmcl_data **data)
{
    const kmcl_status status = kmcl_job_end(job);
    if (status != KMCL_OK) {
        kmcl_data_free(*data);
        *data = NULL;
    }
    return status;
}

static void allocate_chunks(kmcl_job *job, kmcl_data *data)
{
    const kmcl_rows *rows = &data->rows;
    const kmcl_device_info *device = &job->context->device.info;
    const size_t bytes = rows->count * kmcl_row_bytes(rows);
    if (!kmcl_shares_host_memory(job->context) && bytes > device->memory_bytes)
        KMCL_JOB_FAIL(job, KMCL_ERROR_MEMORY, "the data takes %zu bytes, but %s has %zu", bytes,
                      device->name, (size_t)device->memory_bytes);
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        KMCL_STEP(job,
                  kmcl_buffer_create(job->context, kmcl_rows_in(rows, chunk) * kmcl_row_bytes(rows),
                                     &data->chunks[chunk]));
}

static bool is_usable_in_place(const kmcl_data *data, kmcl_layout layout)
{
    return layout.type == data->rows.precision && kmcl_layout_is_dense(layout);
}

typedef struct host_rows {
    const void *values;
    kmcl_layout layout;
    kmcl_type precision;
    size_t first;
} host_rows;

static void pack(const void *user, size_t first, size_t count, void *bytes)
{
    const host_rows *from = user;
    kmcl_pack_rows(from->values, from->layout, from->first + first, count, from->precision, bytes);
}

static kmcl_status from_host(kmcl_context *context, const void *values, kmcl_layout layout,
                             const kmcl_options *options, bool may_borrow, kmcl_data **data)
{
    KMCL_REQUIRE(data);
    *data = NULL;
    KMCL_REQUIRE(context);
    kmcl_layout not_empty = layout;
    not_empty.rows = kmcl_max(layout.rows, 1);
    KMCL_TRY(kmcl_layout_check(not_empty, "data"));
    if (layout.rows > 0)
        KMCL_REQUIRE(values);
    KMCL_TRY(create(context, layout, options, data));
    kmcl_data *made = *data;
    const kmcl_rows *rows = &made->rows;
    const size_t row_bytes = kmcl_row_bytes(rows);
    made->borrowed = may_borrow && kmcl_reads_in_place(context) &&
                     is_usable_in_place(made, layout) &&
                     (uintptr_t)values % kmcl_type_size(layout.type) == 0;

    kmcl_job job = kmcl_job_start(context);
    if (!made->borrowed)
        allocate_chunks(&job, made);
    for (size_t chunk = 0; chunk < rows->chunks; chunk++) {
        const host_rows from = {values, layout, rows->precision, chunk * rows->chunk_rows};
        const size_t count = kmcl_rows_in(rows, chunk);
        if (made->borrowed)
            KMCL_STEP(&job, kmcl_buffer_wrap(context, (const char *)values + from.first * row_bytes,
                                             count * row_bytes, &made->chunks[chunk]));
        else
            kmcl_run_transfer(
                &job, &(kmcl_transfer){made->chunks[chunk], count, row_bytes, true, pack, &from});
    }
    return finish(&job, data);
}

kmcl_status kmcl_data_from_host(kmcl_context *context, const void *values, kmcl_layout layout,
                                const kmcl_options *options, kmcl_data **data)
{
    return from_host(context, values, layout, options, true, data);
}

kmcl_status kmcl_data_copy_from_host(kmcl_context *context, const void *values, kmcl_layout layout,
                                     const kmcl_options *options, kmcl_data **data)
{
    return from_host(context, values, layout, options, false, data);
}

static kmcl_status check_buffer_layout(const kmcl_context *context, cl_mem buffer, size_t offset,
                                       kmcl_layout layout)
{
    KMCL_TRY(kmcl_layout_check(layout, "data"));
    if (layout.type != KMCL_FLOAT32 && layout.type != KMCL_FLOAT64)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "data in a cl_mem must be float32 or float64");
    const size_t size = kmcl_type_size(layout.type);
    const ptrdiff_t strides[] = {layout.row_stride, layout.column_stride};
    const size_t steps[] = {layout.rows - 1, layout.columns - 1};
    size_t before = 0;
    size_t after = 0;
    for (size_t i = 0; i < KMCL_COUNT(strides); i++) {
        const size_t stride = strides[i] < 0 ? -(size_t)strides[i] : (size_t)strides[i];
        if (stride % size != 0)
            return KMCL_FAIL(KMCL_ERROR_INPUT, "the stride %td is no multiple of %zu bytes",
                             strides[i], size);
        *(strides[i] < 0 ? &before : &after) += kmcl_min(kmcl_times(stride, steps[i]), PTRDIFF_MAX);
    }
    if (before > offset)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "negative strides reach before the start of the buffer");
    return kmcl_buffer_check(context, buffer, offset, after / size + 1, size, false);
}

kmcl_status kmcl_data_from_buffer(kmcl_context *context, cl_mem buffer, size_t offset,
                                  kmcl_layout layout, const kmcl_options *options, kmcl_data **data)
{
    KMCL_REQUIRE(data);
    *data = NULL;
    KMCL_REQUIRE(context);
    KMCL_TRY(check_buffer_layout(context, buffer, offset, layout));
    KMCL_TRY(create(context, layout, options, data));
    kmcl_data *made = *data;
    made->borrowed = offset == 0 && made->rows.chunks == 1 && is_usable_in_place(made, layout) &&
                     (context->cpu_kernels || kmcl_buffer_is_aligned(buffer));
    kmcl_job job = kmcl_job_start(context);
    if (made->borrowed) {
        made->chunks[0] = kmcl_buffer_retain(buffer);
    } else {
        allocate_chunks(&job, made);
        kmcl_convert_buffer(&job, buffer, offset, layout, NULL, &made->rows, 0);
    }
    return finish(&job, data);
}

void kmcl_data_free(kmcl_data *data)
{
    if (!data)
        return;
    for (size_t chunk = 0; chunk < data->rows.chunks; chunk++) {
        if (data->borrowed)
            kmcl_buffer_release(data->chunks[chunk]);
        else
            kmcl_buffer_recycle(data->context, data->chunks[chunk]);
    }
    kmcl_context_free(data->context);
    free(data);
}

size_t kmcl_data_rows(const kmcl_data *data)
{
    return data->rows.count;
}

size_t kmcl_data_features(const kmcl_data *data)
{
    return data->rows.features;
}

kmcl_type kmcl_data_precision(const kmcl_data *data)
{
    return data->rows.precision;
}

kmcl_status kmcl_data_read(const kmcl_data *data, const size_t *rows, size_t count, void *values)
{
    KMCL_REQUIRE(data);
    KMCL_REQUIRE(values);
    const kmcl_rows *all = &data->rows;
    const size_t row_bytes = kmcl_row_bytes(all);
    kmcl_job job = kmcl_job_start(data->context);
    if (!rows && count != all->count)
        KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT, "there is room for %zu rows, but the data has %zu",
                      count, all->count);
    uint64_t *indices = rows ? kmcl_host_array(&job, count, sizeof *indices) : NULL;
    for (size_t i = 0; indices && i < count; i++) {
        indices[i] = rows[i];
        if (rows[i] >= all->count)
            KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT, "there is no row %zu among %zu", rows[i],
                          all->count);
    }
    if (indices && count > 0)
        kmcl_gather_to_host(&job, all, indices, count, values);
    for (size_t chunk = 0; !rows && chunk < all->chunks; chunk++)
        kmcl_read(&job, all->values[chunk], (char *)values + chunk * all->chunk_rows * row_bytes,
                  kmcl_rows_in(all, chunk) * row_bytes);
    return kmcl_job_end(&job);
}
