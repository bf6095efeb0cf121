#include "primitives/convert.h"

#include "runtime/launch.h"

#include <string.h>

void kmcl_convert_buffer(kmcl_job *job, cl_mem source, size_t offset, kmcl_layout layout,
                         cl_mem scaling, const kmcl_rows *target, size_t first_row)
{
    const ptrdiff_t size = (ptrdiff_t)kmcl_type_size(layout.type);
    kmcl_recipe recipe = kmcl_recipe_for(target->precision);
    kmcl_recipe_define(&recipe, "SOURCE_BYTES", (size_t)size);
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, recipe, "primitives/convert.cl", "convert_rows");
    const size_t team =
        kmcl_min(kmcl_floor_power_of_two(layout.columns), kmcl_min(job->context->local_size, 32));
    for (size_t done = 0, count = 0; kmcl_ok(job) && done < layout.rows; done += count) {
        const size_t chunk = (first_row + done) / target->chunk_rows;
        const size_t within = (first_row + done) % target->chunk_rows;
        count = kmcl_min(layout.rows - done, target->chunk_rows - within);
        const ptrdiff_t first = (ptrdiff_t)offset + (ptrdiff_t)done * layout.row_stride;
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count * team, 8 * layout.columns),
                    KMCL_ARGUMENTS(KMCL_MEM(source), KMCL_ULONG(first / size),
                                   KMCL_ULONG(layout.row_stride / size),
                                   KMCL_ULONG(layout.column_stride / size), KMCL_UINT(count),
                                   KMCL_UINT(layout.columns), KMCL_UINT(team), KMCL_MEM(scaling),
                                   KMCL_MEM(target->values[chunk]),
                                   KMCL_ULONG(within * layout.columns)));
    }
}

static cl_mem upload_scaling(kmcl_job *job, kmcl_scaling scaling, size_t features)
{
    double *both = scaling.offset ? kmcl_host_array(job, 2 * features, sizeof *both) : NULL;
    if (!both)
        return NULL;
    memcpy(both, scaling.offset, features * sizeof *both);
    memcpy(both + features, scaling.scale, features * sizeof *both);
    return kmcl_device_copy(job, both, 2 * features, sizeof *both);
}

void kmcl_convert_rows(kmcl_job *job, const kmcl_rows *source, kmcl_scaling scaling,
                       kmcl_rows *target)
{
    cl_mem uploaded = upload_scaling(job, scaling, source->features);
    target->values = kmcl_per_row_array(job, target, kmcl_row_bytes(target));
    for (size_t chunk = 0; chunk < source->chunks; chunk++)
        kmcl_convert_buffer(
            job, source->values[chunk], 0,
            kmcl_row_major(source->precision, kmcl_rows_in(source, chunk), source->features),
            uploaded, target, chunk * source->chunk_rows);
}
