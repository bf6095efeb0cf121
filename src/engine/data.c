#include "engine/data.h"

#include "base/host_memory.h"
#include "base/layout.h"
#include "base/sizes.h"
#include "config/settings.h"
#include "engine/memory.h"
#include "engine/place.h"
#include "primitives/convert.h"
#include "primitives/scatter.h"
#include "runtime/buffer.h"
#include "runtime/transfer.h"

#include <stdlib.h>

static kmcl_status create(kmcl_context *context, kmcl_layout layout, const kmcl_options *options,
                          kmcl_data **data)
{
    KMCL_TRY(kmcl_check_not_forked());
    const kmcl_settings settings = kmcl_settings_of(options, kmcl_context_device(context));
    const kmcl_precision wanted = settings.precision;
    const kmcl_type precision = wanted == KMCL_PRECISION_AUTO ? kmcl_natural_precision(layout.type)
                                : wanted == KMCL_PRECISION_FLOAT32 ? KMCL_FLOAT32
                                                                   : KMCL_FLOAT64;
    const kmcl_rows rows = kmcl_rows_shaped(context, precision, layout.rows, layout.columns);
    kmcl_data *made = calloc(1, sizeof *made + rows.chunks * sizeof(cl_mem));
    if (!made)
        return KMCL_OUT_OF_MEMORY();
    made->context = kmcl_context_retain(context);
    made->rows = made->store.rows = rows;
    made->store.rows.precision = kmcl_is_compact(layout.type) ? layout.type : precision;
    made->store.layout = layout;
    made->memory_limit = settings.memory_limit;
    made->narrowed = layout.type == KMCL_FLOAT64 && precision == KMCL_FLOAT32;
    *data = made;
    return KMCL_OK;
}

static kmcl_status finish(kmcl_job *job, kmcl_data **data)
{
    const kmcl_status status = kmcl_job_end(job);
    if (status != KMCL_OK) {
        kmcl_data_free(*data);
        *data = nullptr;
    }
    return status;
}

static size_t stored_bytes(const kmcl_data *data)
{
    return data->rows.count * kmcl_row_bytes(&data->store.rows);
}

static void allocate_chunks(kmcl_job *job, kmcl_data *data)
{
    kmcl_rows *rows = &data->store.rows;
    rows->values = data->chunks;
    data->device_bytes = stored_bytes(data);
    data->context->data_bytes += data->device_bytes;
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        KMCL_STEP(job,
                  kmcl_buffer_create(job->context, kmcl_rows_in(rows, chunk) * kmcl_row_bytes(rows),
                                     &data->chunks[chunk]));
}

static void upload(kmcl_job *job, kmcl_data *data)
{
    const kmcl_rows *rows = &data->store.rows;
    allocate_chunks(job, data);
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        kmcl_upload_rows(job, &data->store, chunk * rows->chunk_rows, kmcl_rows_in(rows, chunk),
                         data->chunks[chunk]);
    data->store.host = nullptr;
}

static void copy_on_host(kmcl_job *job, kmcl_data *data)
{
    kmcl_stored *store = &data->store;
    data->copy = kmcl_spill_block(job, stored_bytes(data), false);
    if (data->copy)
        kmcl_pack_stored(store, data->copy);
    store->host = data->copy;
    store->layout = kmcl_row_major(store->rows.precision, data->rows.count, data->rows.features);
}

static void wrap(kmcl_job *job, kmcl_data *data)
{
    kmcl_rows *rows = &data->store.rows;
    const size_t row_bytes = kmcl_row_bytes(rows);
    rows->values = data->chunks;
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        KMCL_STEP(job, kmcl_buffer_wrap(
                           job->context,
                           (const char *)data->store.host + chunk * rows->chunk_rows * row_bytes,
                           kmcl_rows_in(rows, chunk) * row_bytes, &data->chunks[chunk]));
}

/* Rows on the device cannot make way for a call's tables, whose size is not known yet. So they
 * leave a part free; and under a limit, rows that may stay on the host do. So does a single
 * column: it may be weights, which come under the limit of other data. */
static bool belongs_on_device(const kmcl_data *data, bool may_borrow)
{
    const kmcl_context *context = data->context;
    const size_t bytes = stored_bytes(data);
    if (may_borrow ? data->memory_limit || data->rows.features == 1
                   : data->memory_limit && bytes > data->memory_limit / 2)
        return false;
    if (may_borrow ? kmcl_is_read_in_place(context, &data->store)
                   : kmcl_reads_in_place(context) && kmcl_is_compact(data->store.rows.precision))
        return false;
    return bytes <= kmcl_free_memory(context, 2 * bytes) / 4 * 3;
}

static kmcl_status from_host(kmcl_context *context, const void *values, kmcl_layout layout,
                             const kmcl_options *options, bool may_borrow, kmcl_data **data)
{
    KMCL_REQUIRE(data);
    *data = nullptr;
    KMCL_REQUIRE(context);
    kmcl_layout not_empty = layout;
    not_empty.rows = kmcl_max(layout.rows, 1);
    KMCL_TRY(kmcl_layout_check(not_empty, "data"));
    if (layout.rows > 0)
        KMCL_REQUIRE(values);
    KMCL_TRY(create(context, layout, options, data));
    kmcl_data *made = *data;
    made->store.host = values;
    kmcl_job job = kmcl_job_start(context);
    if (layout.rows == 0 || belongs_on_device(made, may_borrow))
        upload(&job, made);
    else if (!may_borrow)
        copy_on_host(&job, made);
    if (kmcl_is_read_in_place(context, &made->store))
        wrap(&job, made);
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
    *data = nullptr;
    KMCL_REQUIRE(context);
    KMCL_TRY(check_buffer_layout(context, buffer, offset, layout));
    KMCL_TRY(create(context, layout, options, data));
    kmcl_data *made = *data;
    kmcl_job job = kmcl_job_start(context);
    if (offset == 0 && made->rows.chunks == 1 && layout.type == made->rows.precision &&
        kmcl_layout_is_dense(layout) && (context->cpu_kernels || kmcl_buffer_is_aligned(buffer))) {
        made->store.rows.values = made->chunks;
        made->chunks[0] = kmcl_buffer_retain(buffer);
    } else {
        allocate_chunks(&job, made);
        kmcl_convert_buffer(&job, buffer, offset, layout, nullptr, &made->store.rows, 0);
    }
    return finish(&job, data);
}

void kmcl_data_free(kmcl_data *data)
{
    if (!data)
        return;
    for (size_t chunk = 0; chunk < data->rows.chunks; chunk++) {
        if (data->device_bytes == 0)
            kmcl_buffer_release(data->chunks[chunk]);
        else
            kmcl_buffer_recycle(data->context, data->chunks[chunk]);
    }
    data->context->data_bytes -= data->device_bytes;
    kmcl_unmap_block(data->copy);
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
    kmcl_job job = kmcl_job_start(data->context);
    kmcl_rows placed = data->rows;
    const kmcl_rows *all = &placed;
    const size_t row_bytes = kmcl_row_bytes(all);
    if (!rows && count != all->count)
        KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT, "there is room for %zu rows, but the data has %zu",
                      count, all->count);
    uint64_t *indices = rows ? kmcl_host_array(&job, count, sizeof *indices) : nullptr;
    for (size_t i = 0; indices && i < count; i++) {
        indices[i] = rows[i];
        if (rows[i] >= all->count)
            KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT, "there is no row %zu among %zu", rows[i],
                          all->count);
    }
    kmcl_plan_memory(
        &job, &(kmcl_demand){data, .precision = all->precision, .clusters = rows ? count : 0});
    placed = kmcl_shape_in_job(&job, data, all->precision);
    placed.values = kmcl_place(&job, data, (kmcl_scaling){}, all);
    if (indices && count > 0)
        kmcl_gather_to_host(&job, all, indices, count, values);
    for (size_t chunk = 0; !rows && kmcl_ok(&job) && chunk < all->chunks; chunk++)
        kmcl_read_input(&job, all->values[chunk],
                        (char *)values + chunk * all->chunk_rows * row_bytes,
                        kmcl_rows_in(all, chunk) * row_bytes);
    return kmcl_job_end(&job);
}
