#include "primitives/checksum.h"

#include "base/hash.h"
#include "runtime/launch.h"
#include "runtime/ranks.h"

/* Checkpoints hold these sums, so the definition is part of their format. */
enum {
    VALUES_STREAM,
    WEIGHTS_STREAM
};

static void add_array(kmcl_job *job, const kmcl_rows *rows, const cl_mem *array, size_t row_bytes,
                      uint64_t stream, cl_mem total)
{
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, (kmcl_recipe){}, "primitives/checksum.cl", "sum_checks");
    const size_t words = row_bytes / sizeof(cl_uint);
    uint64_t *factors = kmcl_host_array(job, words, sizeof *factors);
    for (size_t word = 0; factors && word < words; word++)
        factors[word] = kmcl_random(stream, word) | 1;
    cl_mem uploaded = kmcl_device_copy(job, factors, words, sizeof *factors);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 8 + words),
                    KMCL_ARGUMENTS(KMCL_MEM(array[chunk]), KMCL_UINT(count), KMCL_UINT(words),
                                   KMCL_ULONG(kmcl_first_row_of(rows, chunk)), KMCL_MEM(uploaded),
                                   KMCL_MEM(total)));
    }
}

uint64_t kmcl_checksum_rows(kmcl_job *job, const kmcl_rows *rows)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    uint64_t sum = 0;
    cl_mem total = kmcl_device_zeros(job, 1, sizeof sum);
    add_array(job, rows, rows->values, kmcl_row_bytes(rows), VALUES_STREAM, total);
    if (rows->weights)
        add_array(job, rows, rows->weights, kmcl_type_size(rows->precision), WEIGHTS_STREAM, total);
    kmcl_read(job, total, &sum, sizeof sum);
    kmcl_wait(job);
    kmcl_sum_over_ranks(job, rows, &sum, sizeof sum);
    kmcl_job_free_since(job, mark);
    return sum;
}
