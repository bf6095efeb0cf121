#include "primitives/reduce.h"

#include "runtime/launch.h"
#include "runtime/ranks.h"

/* More work-items than this to a cell would only queue up at its atomic. */
constexpr int MAX_SLICES = 256;
constexpr int TABLES_PER_SLICE = 8;
constexpr int VALUES_PER_ITEM = 64;

void kmcl_reduce_tables(kmcl_job *job, cl_mem tables, size_t count, size_t stride, size_t cells,
                        cl_mem totals, size_t first)
{
    const bool cpu = job->context->cpu_kernels;
    const size_t slices =
        cpu ? 1 : kmcl_clamp(count / TABLES_PER_SLICE, 1, kmcl_min(MAX_SLICES, INT32_MAX / cells));
    kmcl_launch(job, kmcl_kernel_of(job, (kmcl_recipe){}, "primitives/reduce.cl", "reduce_tables"),
                kmcl_items_for(job->context, cells * slices, 2 * count),
                KMCL_ARGUMENTS(KMCL_MEM(tables), KMCL_UINT(count), KMCL_UINT(stride),
                               KMCL_UINT(cells), KMCL_UINT(slices), KMCL_MEM(totals),
                               KMCL_UINT(first)));
}

/* What find_range leaves. */
typedef struct exponents {
    cl_uint highest_plus_one;
    cl_uint lowest_complement;
    cl_uint negative;
} exponents;

static kmcl_range range_of(exponents found, kmcl_type precision)
{
    const int bias = precision == KMCL_FLOAT32 ? 127 : 1023;
    const int fraction_bits = precision == KMCL_FLOAT32 ? 23 : 52;
    if (found.highest_plus_one == 0)
        return (kmcl_range){.top = 1, .finite = true, .zero = true};
    const int highest = (int)found.highest_plus_one - 1;
    const int lowest = (int)~found.lowest_complement;
    return (kmcl_range){.top = highest - bias + 1,
                        .bottom = (lowest > 0 ? lowest : 1) - bias - fraction_bits,
                        .finite = highest <= 2 * bias,
                        .negative = found.negative};
}

kmcl_range kmcl_find_range(kmcl_job *job, const kmcl_rows *rows)
{
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, kmcl_recipe_for(rows->precision), "primitives/range.cl", "find_range");
    cl_mem buffer = kmcl_device_zeros(job, 1, sizeof(exponents));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk) * rows->features;
        kmcl_launch(
            job, kernel, kmcl_items_for(job->context, count / VALUES_PER_ITEM + 1, VALUES_PER_ITEM),
            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_ULONG(count), KMCL_MEM(buffer)));
    }
    exponents found = {};
    kmcl_read(job, buffer, &found, sizeof found);
    kmcl_wait(job);
    uint64_t all[] = {found.highest_plus_one, found.lowest_complement, found.negative};
    kmcl_max_over_ranks(job, rows, all, KMCL_COUNT(all));
    found = (exponents){(cl_uint)all[0], (cl_uint)all[1], (cl_uint)all[2]};
    return range_of(found, rows->precision);
}
