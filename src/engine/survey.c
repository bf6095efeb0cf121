/* The host side of kernels/engine/survey.cl. */
#include "engine/survey.h"

#include <math.h>

enum {
    /* As in the kernels. */
    TICKET_BITS = 61,
    ROW_BITS = 48,
    /* Tables keep the groups' atomics apart, and have to be added up. */
    MOST_TABLES = 256,
    MOST_TABLE_CELLS = 1 << 16,
    CELLS_PER_CACHE_LINE = 16
};

kmcl_survey kmcl_survey_create(kmcl_job *job, size_t clusters)
{
    return (kmcl_survey){kmcl_host_array(job, clusters, sizeof(double)),
                         kmcl_host_array(job, clusters, sizeof(uint64_t)),
                         kmcl_host_array(job, clusters, sizeof(kmcl_merger))};
}

bool kmcl_can_survey(const kmcl_outcome *outcome, size_t clusters)
{
    double mass = 0;
    for (size_t cluster = 0; cluster < clusters; cluster++)
        mass += outcome->masses[cluster];
    return isnormal(outcome->inertia) && isfinite(mass);
}

static const kmcl_kernel *kernel_of(kmcl_job *job, const kmcl_sums *shape, const char *name)
{
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(shape->rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(shape->clusters));
    return kmcl_kernel_of(job, recipe, "engine/survey.cl", name);
}

static void find_mergers(kmcl_job *job, const kmcl_sums *shape, cl_mem centroids,
                         const double *masses, kmcl_merger *mergers)
{
    const size_t clusters = shape->clusters;
    cl_mem found = kmcl_device_array(job, clusters, sizeof *mergers);
    kmcl_launch(job, kernel_of(job, shape, "find_mergers"),
                kmcl_items_for_distances(job->context, shape->rows, clusters, clusters),
                KMCL_ARGUMENTS(KMCL_MEM(centroids), KMCL_UINT(clusters),
                               KMCL_MEM(kmcl_device_view(job, masses, clusters, sizeof *masses)),
                               KMCL_MEM(found)));
    kmcl_read(job, found, mergers, clusters * sizeof *mergers);
}

static void survey_rows(kmcl_job *job, const kmcl_sums *shape, cl_mem centroids,
                        const kmcl_outcome *outcome, uint64_t key, const kmcl_survey *survey)
{
    const kmcl_rows *rows = shape->rows;
    const size_t clusters = shape->clusters;
    const int unit = ilogb(outcome->inertia);
    const size_t stride = kmcl_round_up(clusters, CELLS_PER_CACHE_LINE);
    const size_t table_count =
        kmcl_clamp(MOST_TABLE_CELLS / stride, 1,
                   kmcl_min(MOST_TABLES, job->context->device.info.compute_units));
    /* The lots come first, so that one read fetches all. */
    const size_t cells = (1 + table_count) * stride;
    cl_mem buffer = kmcl_device_zeros(job, cells, sizeof(cl_ulong));
    uint64_t *lots = kmcl_host_array(job, cells, sizeof *lots);
    const kmcl_kernel *kernel = kernel_of(job, shape, "survey_rows");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for_distances(job->context, rows, count, 2),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                   KMCL_MEM(kmcl_weights_in(rows, chunk)),
                                   KMCL_MEM(outcome->labels[chunk]), KMCL_MEM(centroids),
                                   KMCL_DOUBLE(ldexp(1, -unit)),
                                   KMCL_ULONG(kmcl_first_row_of(rows, chunk)), KMCL_ULONG(key),
                                   KMCL_UINT(table_count), KMCL_UINT(stride), KMCL_MEM(buffer)));
    }
    kmcl_read(job, buffer, lots, cells * sizeof *lots);
    if (!kmcl_wait(job))
        return;
    uint64_t *tickets = lots + stride;
    for (size_t table = 1; table < table_count; table++)
        for (size_t cluster = 0; cluster < clusters; cluster++)
            tickets[cluster] += tickets[table * stride + cluster];
    kmcl_sum_over_ranks(job, rows, tickets, clusters * sizeof *tickets);
    kmcl_max_over_ranks(job, rows, lots, clusters);
    for (size_t cluster = 0; cluster < clusters; cluster++) {
        survey->errors[cluster] = ldexp((double)tickets[cluster], unit - TICKET_BITS);
        survey->drawn[cluster] = lots[cluster] & ((1ULL << ROW_BITS) - 1);
    }
}

void kmcl_take_survey(kmcl_job *job, const kmcl_sums *shape, const kmcl_outcome *outcome,
                      uint64_t key, bool changed, const kmcl_survey *survey)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    cl_mem centroids =
        kmcl_device_view(job, outcome->centroids, shape->clusters, kmcl_row_bytes(shape->rows));
    if (changed)
        find_mergers(job, shape, centroids, outcome->masses, survey->mergers);
    survey_rows(job, shape, centroids, outcome, key, survey);
    kmcl_job_free_since(job, mark);
}
