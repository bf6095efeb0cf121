#include "primitives/convert.h"

#include "runtime/launch.h"

#include <string.h>

constexpr int VALUES_PER_ITEM = 16;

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
    double *both = scaling.offset ? kmcl_host_array(job, 2 * features, sizeof *both) : nullptr;
    if (!both)
        return nullptr;
    memcpy(both, scaling.offset, features * sizeof *both);
    memcpy(both + features, scaling.scale, features * sizeof *both);
    return kmcl_device_copy(job, both, 2 * features, sizeof *both);
}

typedef struct conversion {
    kmcl_type from;
    kmcl_type to;
    size_t features;
    cl_mem scaling;
} conversion;

static void widen(kmcl_job *job, const void *user, cl_mem source, size_t count,
                  const cl_mem *target)
{
    const conversion *how = user;
    const size_t values = count * how->features;
    kmcl_recipe recipe = kmcl_recipe_for(how->to);
    kmcl_recipe_define(&recipe, "HALVES", how->from == KMCL_FLOAT16);
    kmcl_recipe_define(&recipe, "SIGNED_BYTES", how->from == KMCL_INT8);
    kmcl_launch(job, kmcl_kernel_of(job, recipe, "primitives/widen_compact.cl", "widen_compact"),
                kmcl_items_for(job->context, values / VALUES_PER_ITEM + 1, VALUES_PER_ITEM),
                KMCL_ARGUMENTS(KMCL_MEM(source), KMCL_ULONG(values), KMCL_MEM(*target)));
}

static void convert(kmcl_job *job, const void *user, cl_mem source, size_t count,
                    const cl_mem *target)
{
    const conversion *how = user;
    cl_mem values = *target;
    kmcl_convert_buffer(
        job, source, 0, kmcl_row_major(how->from, count, how->features), how->scaling,
        &(kmcl_rows){.precision = how->to, .chunk_rows = count, .values = &values}, 0);
}

static void derive(kmcl_job *job, kmcl_rows *rows, conversion how, kmcl_derivation derivation)
{
    conversion *kept = kmcl_host_array(job, 1, sizeof *kept);
    if (kept)
        *kept = how;
    rows->precision = how.to;
    derivation.source = rows->values;
    derivation.sizes[0] = kmcl_row_bytes(rows);
    derivation.user = kept;
    rows->values = kmcl_derived_array(job, rows, &derivation);
}

void kmcl_widen_rows(kmcl_job *job, kmcl_rows *rows, kmcl_type precision)
{
    derive(job, rows, (conversion){rows->precision, precision, rows->features, nullptr},
           (kmcl_derivation){.make = widen, .worth = KMCL_WORTH_NOTHING});
}

void kmcl_convert_rows(kmcl_job *job, kmcl_rows *rows, kmcl_type precision, kmcl_scaling scaling)
{
    const conversion how = {rows->precision, precision, rows->features,
                            upload_scaling(job, scaling, rows->features)};
    derive(job, rows, how, (kmcl_derivation){.make = convert, .worth = KMCL_WORTH_LITTLE});
}
