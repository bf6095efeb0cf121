/* The sample depends on the seed, the weights and the shape, and its distances are the canonical
 * ones. The host adds them in the order of the draw and calls no function that a C library may
 * round in its own way. So a silhouette has the same bytes everywhere. */
#include "engine/silhouette.h"

#include "base/layout.h"
#include "base/sizes.h"
#include "base/vectorised.h"
#include "engine/labels.h"
#include "engine/seed.h"
#include "engine/transform.h"
#include "primitives/extrema.h"
#include "primitives/scatter.h"

#include <float.h>
#include <math.h>

constexpr int USUAL_ROWS = 1024;
constexpr int FEWEST_ROWS = 256;
constexpr int ROWS_PER_CLUSTER = 16;
/* Pairs times features that take a CPU core some milliseconds. */
constexpr int CHEAP_WORK = 1 << 26;
/* A row with this many times the threshold's weight is as good as certain to be drawn. */
constexpr int CERTAIN_RATIO = 40;
constexpr int SERIES_TERMS = 128;

/* Wide rows get no more pairs than one iteration at each number of clusters has. */
static size_t sample_size(const kmcl_rows *rows, size_t first, size_t last)
{
    const size_t centroids = (first + last) * (last - first + 1) / 2;
    const size_t pairs =
        kmcl_max(CHEAP_WORK / rows->features, kmcl_times(kmcl_total_rows(rows), centroids));
    const size_t affordable = kmcl_clamp((size_t)sqrt((double)pairs), FEWEST_ROWS, USUAL_ROWS);
    return kmcl_min(kmcl_total_rows(rows), kmcl_max(affordable, ROWS_PER_CLUSTER * last));
}

static const void *fetch_column(kmcl_job *job, const kmcl_rows *rows, cl_mem *values,
                                kmcl_type type, const uint64_t *indices, size_t count)
{
    kmcl_rows column = *rows;
    column.precision = type;
    column.features = 1;
    column.values = values;
    void *fetched = kmcl_host_array(job, count, kmcl_type_size(type));
    kmcl_gather_to_host(job, &column, indices, count, fetched);
    return fetched;
}

/* A row's weight over its chance of being drawn, which is 1 - exp(-weight / threshold). */
static double represented_weight(double weight, double threshold)
{
    if (weight >= CERTAIN_RATIO * threshold)
        return weight;
    const double ratio = weight / threshold;
    double series = 1; /* (exp(ratio) - 1) / ratio */
    for (int term = SERIES_TERMS; term >= 2; term--)
        series = 1 + series * ratio / term;
    return weight + threshold / series;
}

/* `threshold` is the largest key that was not drawn, or 0 if every row was. */
static void weigh(kmcl_job *job, const kmcl_problem *problem, kmcl_silhouette_sample *sample,
                  double threshold)
{
    const kmcl_rows *rows = &problem->rows;
    const void *given = rows->weights ? fetch_column(job, rows, rows->weights, rows->precision,
                                                     sample->rows, sample->count)
                                      : nullptr;
    if (!kmcl_ok(job))
        return;
    double largest = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const double weight = given ? kmcl_real_at(given, rows->precision, i) : 1;
        sample->weights[i] = represented_weight(weight * kmcl_key_scale(problem), threshold);
        largest = fmax(largest, sample->weights[i]);
    }
    for (size_t i = 0; i < sample->count; i++)
        sample->weights[i] /= largest;
}

static kmcl_rows shape_of(const kmcl_silhouette_sample *sample, const kmcl_rows *rows)
{
    return (kmcl_rows){.precision = rows->precision,
                       .count = sample->count,
                       .features = rows->features,
                       .chunk_rows = kmcl_round_up(sample->count, KMCL_ROW_BLOCK),
                       .chunks = 1};
}

static void measure_distances(kmcl_job *job, const kmcl_rows *rows, kmcl_silhouette_sample *sample)
{
    const size_t count = sample->count;
    cl_mem values = kmcl_gather(job, rows, sample->rows, count);
    kmcl_rows drawn = shape_of(sample, rows);
    drawn.values = &values;
    kmcl_write_distances(job, &drawn, KMCL_METRIC_EUCLIDEAN, values, count, sizeof(double),
                         sample->distances, nullptr, 0);
    if (!kmcl_wait(job))
        return;
    /* So that no sum of them overflows. */
    const double farthest = DBL_MAX / 2 / (double)count;
    for (size_t i = 0; i < count * count; i++)
        sample->distances[i] = sample->distances[i] < farthest ? sample->distances[i] : farthest;
}

kmcl_silhouette_sample kmcl_draw_silhouette_sample(kmcl_job *job, const kmcl_problem *problem,
                                                   size_t first, size_t last, uint64_t key)
{
    const kmcl_rows *rows = &problem->rows;
    const size_t wanted = sample_size(rows, first, last);
    kmcl_silhouette_sample sample = {
        .rows = kmcl_host_array(job, wanted + 1, sizeof(uint64_t)),
        .weights = kmcl_host_array(job, wanted, sizeof(double)),
        .distances = kmcl_host_array(job, wanted * wanted, sizeof(double)),
    };
    const kmcl_holding *mark = kmcl_job_mark(job);
    cl_mem *keys = kmcl_draw_keys(job, problem, key);
    const size_t found = kmcl_find_largest(job, rows, keys, wanted + 1, sample.rows);
    sample.count = kmcl_min(found, wanted);
    const double *next_key =
        found > wanted ? fetch_column(job, rows, keys, KMCL_FLOAT64, &sample.rows[wanted], 1)
                       : nullptr;
    if (kmcl_ok(job)) {
        weigh(job, problem, &sample, next_key ? *next_key : 0);
        measure_distances(job, rows, &sample);
    }
    kmcl_job_free_since(job, mark);
    return sample;
}

/* The sample, cluster by cluster. */
typedef struct grouping {
    size_t clusters;
    int32_t *labels;
    double *masses;
    double *sums; /* clusters x count: the weighted distances from a cluster's rows to each row */
} grouping;

KMCL_VECTORISED static void add_weighted(double *restrict sums, const double *restrict distances,
                                         double weight, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * distances[i];
}

/* 0 for a row that is alone in its cluster, or has no other cluster to be compared with. */
static double silhouette_of(const kmcl_silhouette_sample *sample, const grouping *groups,
                            size_t row)
{
    const size_t own = (size_t)groups->labels[row];
    const double companions = groups->masses[own] - sample->weights[row];
    double outside = INFINITY;
    for (size_t cluster = 0; cluster < groups->clusters; cluster++)
        if (cluster != own && groups->masses[cluster] > 0)
            outside = fmin(outside,
                           groups->sums[cluster * sample->count + row] / groups->masses[cluster]);
    if (companions <= 0 || isinf(outside))
        return 0;
    const double inside = groups->sums[own * sample->count + row] / companions;
    return inside == outside ? 0 : (outside - inside) / fmax(inside, outside);
}

static double mean_silhouette(const kmcl_silhouette_sample *sample, grouping *groups)
{
    const size_t count = sample->count;
    for (size_t row = 0; row < count; row++) {
        const size_t cluster = (size_t)groups->labels[row];
        groups->masses[cluster] += sample->weights[row];
        add_weighted(groups->sums + cluster * count, sample->distances + row * count,
                     sample->weights[row], count);
    }
    double total = 0, mass = 0;
    for (size_t row = 0; row < count; row++) {
        total += sample->weights[row] * silhouette_of(sample, groups, row);
        mass += sample->weights[row];
    }
    return total / mass;
}

double kmcl_measure_silhouette(kmcl_job *job, const kmcl_silhouette_sample *sample,
                               const kmcl_rows *rows, const cl_mem *labels, size_t clusters)
{
    if (!kmcl_ok(job))
        return 0;
    const kmcl_holding *mark = kmcl_job_mark(job);
    grouping groups = {clusters, kmcl_host_array(job, sample->count, sizeof(int32_t)),
                       kmcl_host_array(job, clusters, sizeof(double)),
                       kmcl_host_array(job, clusters * sample->count, sizeof(double))};
    cl_mem gathered = kmcl_gather_values(job, rows, labels, kmcl_label_bytes(clusters),
                                         sample->rows, sample->count);
    const kmcl_rows drawn = shape_of(sample, rows);
    kmcl_labels_to_host(job, &drawn, &gathered, clusters, groups.labels);
    const double silhouette = kmcl_wait(job) ? mean_silhouette(sample, &groups) : 0;
    kmcl_job_free_since(job, mark);
    return silhouette;
}
