/* The host side of kernels/engine/survey.cl. */
#include "engine/survey.h"

#include "primitives/scatter.h"

#include <math.h>

/* Of the spread along a line, if it is normal. */
constexpr double GAIN_OF_SPLIT = 2 / M_PI;

/* As in the kernels. */
constexpr int TICKET_BITS = 61;
constexpr int ROW_BITS = 48;
/* Tables keep the groups' atomics apart, and have to be added up. */
constexpr int MOST_TABLES = 256;
constexpr int MOST_TABLE_CELLS = 1 << 16;
constexpr int CELLS_PER_CACHE_LINE = 16;
/* These decide results. */
constexpr int FEWEST_SAMPLED_ROWS = 16384;
constexpr int SAMPLED_ROWS_PER_CLUSTER = 512;
constexpr int RUN_ROWS = 16;
constexpr int LONGEST_STRIDE = 1 << 16;
/* A sample that shows less of the inertia has missed a few far or heavy rows. */
constexpr double LEAST_SHARE_SHOWN = 0.95;

kmcl_survey kmcl_survey_create(kmcl_job *job, size_t clusters)
{
    return (kmcl_survey){kmcl_host_array(job, clusters, sizeof(uint64_t)),
                         kmcl_host_array(job, clusters, sizeof(double)),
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

typedef struct subject {
    const kmcl_sums *shape;
    const cl_mem *labels;
    cl_mem centroids;
    int unit;      /* the exponent of the inertia */
    size_t stride; /* one run of rows in this many is looked at; a power of two */
    uint64_t phase;
} subject;

static double error_of(const subject *of, uint64_t sampled_tickets)
{
    return ldexp((double)sampled_tickets * (double)of->stride, of->unit - TICKET_BITS);
}

static void launch_on_chunk(kmcl_job *job, const subject *of, const char *name, size_t chunk,
                            const kmcl_arguments *more)
{
    const kmcl_rows *rows = of->shape->rows;
    const size_t count = kmcl_rows_in(rows, chunk);
    kmcl_arguments *arguments = KMCL_ARGUMENTS(
        KMCL_MEM(rows->values[chunk]), KMCL_UINT(count), KMCL_MEM(kmcl_weights_in(rows, chunk)),
        KMCL_MEM(of->labels[chunk]), KMCL_MEM(of->centroids), KMCL_DOUBLE(ldexp(1, -of->unit)),
        KMCL_UINT(kmcl_first_row_of(rows, chunk) + of->phase),
        KMCL_UINT((of->stride - 1) * RUN_ROWS));
    kmcl_arguments_append(arguments, more);
    kmcl_launch(job, kernel_of(job, of->shape, name),
                kmcl_items_for_distances(job->context, rows, kmcl_divide_up(count, of->stride), 3),
                arguments);
}

/* Returns the inertia that a sample suggests. */
static double draw_probes(kmcl_job *job, const subject *of, uint64_t key, uint64_t *probes)
{
    const kmcl_rows *rows = of->shape->rows;
    const size_t clusters = of->shape->clusters;
    cl_mem lots = kmcl_device_zeros(job, clusters + 1, sizeof(cl_ulong));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        launch_on_chunk(job, of, "draw_probes", chunk,
                        KMCL_ARGUMENTS(KMCL_ULONG(kmcl_first_row_of(rows, chunk)), KMCL_ULONG(key),
                                       KMCL_UINT(clusters), KMCL_MEM(lots)));
    uint64_t tickets = 0;
    if (of->stride > 1)
        kmcl_read_at(job, lots, clusters * sizeof(cl_ulong), &tickets, sizeof tickets);
    kmcl_read(job, lots, probes, clusters * sizeof *probes);
    kmcl_wait(job);
    kmcl_max_over_ranks(job, rows, probes, clusters);
    for (size_t cluster = 0; kmcl_ok(job) && cluster < clusters; cluster++)
        probes[cluster] &= (1ULL << ROW_BITS) - 1;
    if (of->stride > 1)
        kmcl_sum_over_ranks(job, rows, &tickets, sizeof tickets);
    return error_of(of, tickets);
}

static void measure_gains(kmcl_job *job, const subject *of, const kmcl_survey *survey)
{
    const kmcl_rows *rows = of->shape->rows;
    const size_t clusters = of->shape->clusters;
    const size_t stride = kmcl_round_up(clusters, CELLS_PER_CACHE_LINE);
    const size_t table_count =
        kmcl_clamp(MOST_TABLE_CELLS / (stride + 1), 1,
                   kmcl_min(MOST_TABLES, job->context->device.info.compute_units));
    const size_t cells = table_count * stride;
    cl_mem probes = kmcl_gather(job, rows, survey->probes, clusters);
    cl_mem tables = kmcl_device_zeros(job, cells, sizeof(cl_ulong));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        launch_on_chunk(job, of, "measure_spreads", chunk,
                        KMCL_ARGUMENTS(KMCL_MEM(probes), KMCL_UINT(table_count), KMCL_UINT(stride),
                                       KMCL_MEM(tables)));
    uint64_t *tickets = kmcl_host_array(job, cells, sizeof *tickets);
    kmcl_read(job, tables, tickets, cells * sizeof *tickets);
    if (!kmcl_wait(job))
        return;
    for (size_t cell = stride; cell < cells; cell++)
        tickets[cell % stride] += tickets[cell];
    kmcl_sum_over_ranks(job, rows, tickets, clusters * sizeof *tickets);
    for (size_t cluster = 0; cluster < clusters; cluster++)
        survey->gains[cluster] = GAIN_OF_SPLIT * error_of(of, tickets[cluster]);
}

void kmcl_take_survey(kmcl_job *job, const kmcl_sums *shape, const kmcl_outcome *outcome,
                      uint64_t key, bool changed, const kmcl_survey *survey)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    cl_mem centroids =
        kmcl_device_view(job, outcome->centroids, shape->clusters, kmcl_row_bytes(shape->rows));
    if (changed)
        find_mergers(job, shape, centroids, outcome->masses, survey->mergers);
    const size_t sampled =
        kmcl_max(FEWEST_SAMPLED_ROWS, SAMPLED_ROWS_PER_CLUSTER * shape->clusters);
    subject of = {.shape = shape,
                  .labels = outcome->labels,
                  .centroids = centroids,
                  .unit = ilogb(outcome->inertia),
                  .stride = kmcl_floor_power_of_two(
                      kmcl_clamp(kmcl_total_rows(shape->rows) / sampled, 1, LONGEST_STRIDE)),
                  .phase = key * RUN_ROWS};
    const double shown = draw_probes(job, &of, key, survey->probes);
    if (of.stride > 1 && shown < LEAST_SHARE_SHOWN * outcome->inertia) {
        of.stride = 1;
        draw_probes(job, &of, key, survey->probes);
    }
    measure_gains(job, &of, survey);
    kmcl_job_free_since(job, mark);
}

double kmcl_promise_of(const kmcl_survey *survey, size_t clusters)
{
    double gain = 0;
    double cost = INFINITY;
    for (size_t cluster = 0; cluster < clusters; cluster++) {
        gain = fmax(survey->gains[cluster], gain);
        cost = fmin(survey->mergers[cluster].cost, cost);
    }
    return gain > 0 ? gain / cost : 0;
}
