#include "runtime/rows.h"

#include "base/sizes.h"
#include "runtime/pages.h"

/* Kernels index a chunk's rows in 32 bits. */
constexpr int MAX_CHUNK_ROWS = 1 << 30;
/* No per-row array is wider than this, or than the row itself. */
constexpr int WIDEST_PER_ROW_BYTES = 32;
/* Of the memory limit; labels and the chunks in use need the rest. */
constexpr int OPTIONAL_SHARE = 3;

kmcl_rows kmcl_rows_shaped(const kmcl_context *context, kmcl_type precision, size_t count,
                           size_t features)
{
    kmcl_rows rows = {.precision = precision, .count = count, .features = features};
    const size_t fit =
        context->max_chunk_bytes / kmcl_max(kmcl_row_bytes(&rows), WIDEST_PER_ROW_BYTES);
    rows.chunk_rows =
        kmcl_clamp(fit / KMCL_ROW_BLOCK * KMCL_ROW_BLOCK, KMCL_ROW_BLOCK, MAX_CHUNK_ROWS);
    rows.chunks = kmcl_divide_up(count, rows.chunk_rows);
    return rows;
}

size_t kmcl_rows_in(const kmcl_rows *rows, size_t chunk)
{
    return kmcl_min(rows->chunk_rows, rows->count - chunk * rows->chunk_rows);
}

size_t kmcl_row_bytes(const kmcl_rows *rows)
{
    return rows->features * kmcl_type_size(rows->precision);
}

cl_mem kmcl_weights_in(const kmcl_rows *rows, size_t chunk)
{
    return rows->weights ? rows->weights[chunk] : nullptr;
}

cl_mem *kmcl_per_row_array(kmcl_job *job, const kmcl_rows *rows, size_t size)
{
    if (rows->paged)
        return kmcl_page_written(job, rows, size);
    cl_mem *buffers = kmcl_host_array(job, rows->chunks, sizeof(cl_mem));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        buffers[chunk] =
            kmcl_device_array(job, kmcl_round_up(kmcl_rows_in(rows, chunk), KMCL_ROW_BLOCK), size);
    return kmcl_ok(job) ? buffers : nullptr;
}

bool kmcl_has_room_per_row(const kmcl_job *job, const kmcl_rows *rows, size_t size)
{
    return !rows->paged || kmcl_times(rows->count, size) <= job->memory_limit / OPTIONAL_SHARE;
}

cl_mem *kmcl_derived_array(kmcl_job *job, const kmcl_rows *rows, const kmcl_derivation *derivation)
{
    if (rows->paged)
        return kmcl_page_derived(job, rows, derivation);
    const size_t parts = derivation->sizes[1] ? 2 : 1;
    cl_mem *buffers = kmcl_host_array(job, rows->chunks * parts, sizeof(cl_mem));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        cl_mem *made = buffers + chunk * parts;
        for (size_t part = 0; part < parts; part++)
            made[part] = kmcl_device_array(job, kmcl_round_up(count, KMCL_ROW_BLOCK),
                                           derivation->sizes[part]);
        if (kmcl_ok(job))
            derivation->make(job, derivation->user, derivation->source[chunk], count, made);
    }
    return kmcl_ok(job) ? buffers : nullptr;
}

kmcl_recipe kmcl_recipe_for_rows(const kmcl_rows *rows)
{
    kmcl_recipe recipe = kmcl_recipe_for(rows->precision);
    kmcl_recipe_define(&recipe, "FEATURES", rows->features);
    return recipe;
}

kmcl_recipe kmcl_recipe_for_weighted_rows(const kmcl_rows *rows)
{
    kmcl_recipe recipe = kmcl_recipe_for_rows(rows);
    kmcl_recipe_define(&recipe, "WEIGHTED", rows->weights != nullptr);
    return recipe;
}

size_t kmcl_label_bytes(size_t clusters)
{
    return clusters <= UINT8_MAX ? 1 : clusters <= UINT16_MAX ? 2 : 4;
}
