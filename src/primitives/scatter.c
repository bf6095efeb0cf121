#include "primitives/scatter.h"

#include "runtime/launch.h"

static const char source[] = "primitives/scatter.cl";

cl_mem kmcl_gather(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices, size_t count)
{
    const size_t words = kmcl_row_bytes(rows) / sizeof(cl_uint);
    const size_t team =
        kmcl_min(kmcl_floor_power_of_two(words), kmcl_min(job->context->local_size, 32));
    const kmcl_kernel *kernel = kmcl_kernel_of(job, (kmcl_recipe){0}, source, "gather");
    cl_mem map = kmcl_device_copy(job, indices, count, sizeof *indices);
    cl_mem gathered = kmcl_device_array(job, count, kmcl_row_bytes(rows));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        kmcl_launch(
            job, kernel, kmcl_items_for(job->context, count * team, words),
            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_ULONG(chunk * rows->chunk_rows),
                           KMCL_ULONG(kmcl_rows_in(rows, chunk)), KMCL_UINT(words), KMCL_UINT(team),
                           KMCL_MEM(map), KMCL_ULONG(count), KMCL_MEM(gathered)));
    return gathered;
}

void kmcl_gather_to_host(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices,
                         size_t count, void *values)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    kmcl_read(job, kmcl_gather(job, rows, indices, count), values, count * kmcl_row_bytes(rows));
    kmcl_wait(job);
    kmcl_job_free_since(job, mark);
}

void kmcl_scatter(kmcl_job *job, const kmcl_rows *rows, const cl_mem *target, size_t size,
                  const uint64_t *indices, const uint32_t *values, size_t count)
{
    const kmcl_kernel *kernel = kmcl_kernel_of(job, (kmcl_recipe){0}, source, "scatter");
    cl_mem map = kmcl_device_copy(job, indices, count, sizeof *indices);
    cl_mem scattered = kmcl_device_copy(job, values, count, sizeof *values);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 1),
                    KMCL_ARGUMENTS(KMCL_MEM(target[chunk]), KMCL_ULONG(chunk * rows->chunk_rows),
                                   KMCL_ULONG(kmcl_rows_in(rows, chunk)), KMCL_UINT(size),
                                   KMCL_MEM(map), KMCL_ULONG(count), KMCL_MEM(scattered)));
}
