#include "primitives/sample.h"

#include "base/hash.h"
#include "base/layout.h"
#include "base/sizes.h"
#include "primitives/scatter.h"

#include <math.h>

enum {
    SAMPLE_VALUES = 1 << 17,
    FEWEST_ROWS = 64,
    /* Enough for principal axes, unless the rows are very long. */
    USUAL_ROWS = 512,
    USUAL_VALUES = 1 << 20,
    MOST_ROWS = 4096,
    MEDIAN_ROWS = 15,
    OUTLIER_FACTOR = 16
};

static size_t sample_size(const kmcl_rows *rows)
{
    const size_t usual = kmcl_clamp(USUAL_VALUES / rows->features, FEWEST_ROWS, USUAL_ROWS);
    return kmcl_min(rows->count, kmcl_clamp(SAMPLE_VALUES / rows->features, usual, MOST_ROWS));
}

/* One row from each of `count` equal stretches. */
static void *fetch_rows(kmcl_job *job, const kmcl_rows *rows, size_t count)
{
    uint64_t *indices = kmcl_host_array(job, count, sizeof *indices);
    void *values = kmcl_host_array(job, count, kmcl_row_bytes(rows));
    for (size_t i = 0; kmcl_ok(job) && i < count; i++) {
        const size_t first = i * rows->count / count;
        indices[i] = first + kmcl_random(0, i) % ((i + 1) * rows->count / count - first);
    }
    kmcl_gather_to_host(job, rows, indices, count, values);
    return values;
}

/* The lower median, by Hoare's selection. Reorders the values. */
static double median_of(double *values, size_t count)
{
    const ptrdiff_t middle = ((ptrdiff_t)count - 1) / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[middle];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                const double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < middle ? left : low;
        high = middle < left ? right : high;
    }
    return values[middle];
}

typedef struct fetched {
    const void *values;
    kmcl_type precision;
    size_t count;
    size_t features;
} fetched;

static double value_at(const fetched *from, size_t row, size_t feature)
{
    return kmcl_real_at(from->values, from->precision, row * from->features + feature);
}

static void find_medians(const fetched *from, double *medians)
{
    const size_t count = kmcl_min(from->count, MEDIAN_ROWS);
    for (size_t j = 0; j < from->features; j++) {
        double column[MEDIAN_ROWS] = {0};
        for (size_t i = 0; i < count; i++)
            column[i] = value_at(from, i * from->count / count, j);
        medians[j] = median_of(column, count);
    }
}

/* Each row's greatest difference from the medians, and the typical one among those that differ. */
static double find_spans(const fetched *from, const double *medians, double *spans, double *scratch)
{
    size_t differing = 0;
    for (size_t i = 0; i < from->count; i++) {
        double span = 0;
        for (size_t j = 0; j < from->features; j++) {
            const double difference = fabs(value_at(from, i, j) - medians[j]);
            span = difference > span ? difference : span;
        }
        spans[i] = span;
        if (span > 0)
            scratch[differing++] = span;
    }
    /* With nothing else to compare them with, the few rows that differ count as outliers. */
    return differing > 2 || 2 * differing >= from->count ? median_of(scratch, differing) : 0;
}

/* Moves the rows from the medians to their own mean, and measures them. */
static void centre_rows(kmcl_sample *sample, size_t features, double *means)
{
    for (size_t j = 0; j < features; j++) {
        means[j] /= (double)sample->count;
        sample->centre[j] += means[j] * sample->unit;
    }
    double total = 0;
    double largest = 0;
    for (size_t i = 0; i < sample->count; i++) {
        float *row = sample->rows + i * features;
        double square = 0;
        for (size_t j = 0; j < features; j++) {
            row[j] -= (float)means[j];
            square += (double)row[j] * row[j];
        }
        total += square;
        largest = fmax(largest, square);
    }
    sample->deviation = sqrt(total / (double)(sample->count * features));
    sample->radius = sqrt(largest);
}

bool kmcl_take_sample(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample)
{
    if (sample->rows)
        return kmcl_ok(job);
    const size_t count = sample_size(rows);
    const size_t features = rows->features;
    const fetched from = {fetch_rows(job, rows, count), rows->precision, count, features};
    double *spans = kmcl_host_array(job, 2 * count, sizeof *spans);
    double *means = kmcl_host_array(job, features, sizeof *means);
    sample->centre = kmcl_host_array(job, features, sizeof *sample->centre);
    sample->rows = kmcl_host_array(job, count * features, sizeof *sample->rows);
    if (!kmcl_ok(job))
        return false;

    find_medians(&from, sample->centre);
    const double typical = fmin(find_spans(&from, sample->centre, spans, spans + count), 0x1p1000);
    sample->unit = fmax(typical, 0x1p-1000);
    const double per_unit = 1 / sample->unit;
    for (size_t i = 0; i < count; i++) {
        if (spans[i] > OUTLIER_FACTOR * typical)
            continue;
        float *row = sample->rows + sample->count++ * features;
        for (size_t j = 0; j < features; j++) {
            row[j] = (float)((value_at(&from, i, j) - sample->centre[j]) * per_unit);
            means[j] += row[j];
        }
    }
    if (sample->count > 0)
        centre_rows(sample, features, means);
    return true;
}
