#include "engine/inertia.h"

#include "base/limbs.h"
#include "labeling/labeler.h"
#include "runtime/ranks.h"

#include <math.h>

/* As in kernels/engine/inertia.cl. */
enum {
    BIN_BITS = 32,
    KEPT_BINS = 4,
    BIN_OF_ONE = 34,
    OVERFLOW_BIN = 66,
    BINS
};

static double total_of(kmcl_job *job, const kmcl_rows *rows, cl_ulong (*bins)[BINS])
{
    /* In halves, which have room for any number of chunks and ranks. */
    uint64_t halves[BINS][2] = {};
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        for (size_t bin = 0; bin < BINS; bin++) {
            halves[bin][0] += bins[chunk][bin] & UINT32_MAX;
            halves[bin][1] += bins[chunk][bin] >> 32;
        }
    kmcl_sum_over_ranks(job, rows, halves, sizeof halves);
    kmcl_int128 sums[BINS];
    for (size_t bin = 0; bin < BINS; bin++)
        sums[bin] = halves[bin][0] + ((kmcl_int128)halves[bin][1] << 32);
    if (sums[OVERFLOW_BIN])
        return INFINITY;
    int lowest = OVERFLOW_BIN - KEPT_BINS;
    while (lowest > 0 && sums[lowest + KEPT_BINS - 1] == 0)
        lowest--;
    return kmcl_limbs_to_double(sums + lowest, KEPT_BINS, BIN_BITS,
                                (lowest - BIN_OF_ONE) * BIN_BITS);
}

double kmcl_measure_inertia(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                            cl_mem centroids, size_t clusters)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(clusters));
    const kmcl_kernel *kernel = kmcl_kernel_of(job, recipe, "engine/inertia.cl", "sum_inertia");
    /* A bin has room for one chunk's rows. */
    cl_ulong(*bins)[BINS] = kmcl_host_array(job, rows->chunks, sizeof *bins);
    cl_mem buffer = kmcl_device_array(job, 1, sizeof *bins);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_fill(job, buffer, 0, sizeof *bins);
        kmcl_launch(job, kernel, kmcl_items_for_distances(job->context, rows, count / 8 + 1, 8),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                   KMCL_MEM(kmcl_weights_in(rows, chunk)), KMCL_MEM(labels[chunk]),
                                   KMCL_MEM(centroids), KMCL_MEM(buffer)));
        kmcl_read(job, buffer, bins[chunk], sizeof *bins);
    }
    const double inertia = kmcl_wait(job) ? total_of(job, rows, bins) : 0;
    kmcl_job_free_since(job, mark);
    return inertia;
}

void kmcl_check_inertia(kmcl_job *job, double inertia)
{
    if (isinf(inertia))
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                      "the inertia overflows float64: scale the data or the weights down");
}
