#include "primitives/sample.h"

#include "base/hash.h"
#include "base/layout.h"
#include "base/sizes.h"
#include "base/vectorised.h"
#include "primitives/scatter.h"
#include "runtime/ranks.h"

#include <math.h>
#include <string.h>

constexpr int SAMPLE_VALUES = 1 << 16;
constexpr int FEWEST_ROWS = 64;
/* Enough for principal axes, unless the rows are very long. */
constexpr int USUAL_ROWS = 512;
constexpr int USUAL_VALUES = 1 << 19;
constexpr int MOST_ROWS = 4096;
/* More than both would be much of a small fit's time. */
constexpr int CHEAP_VALUES = 1 << 14;
constexpr int CHEAP_PART = 8;
constexpr int LANES = 8;
constexpr int OUTLIER_FACTOR = 16;

size_t kmcl_sample_size(const kmcl_rows *rows)
{
    const size_t total = kmcl_total_rows(rows), features = rows->features;
    const size_t usual = kmcl_clamp(USUAL_VALUES / features, FEWEST_ROWS, USUAL_ROWS);
    const size_t wanted = kmcl_clamp(SAMPLE_VALUES / features, usual, MOST_ROWS);
    const size_t cheap =
        kmcl_max(FEWEST_ROWS, kmcl_max(CHEAP_VALUES / features, total / CHEAP_PART));
    return kmcl_min(total, kmcl_min(wanted, cheap));
}

/* One row from each of `count` equal stretches. */
static void *fetch_rows(kmcl_job *job, const kmcl_rows *rows, size_t count)
{
    uint64_t *indices = kmcl_host_array(job, count, sizeof *indices);
    void *values = kmcl_host_array(job, count, kmcl_row_bytes(rows));
    const size_t total = kmcl_total_rows(rows);
    for (size_t i = 0; kmcl_ok(job) && i < count; i++) {
        const size_t first = i * total / count;
        indices[i] = first + kmcl_random(0, i) % ((i + 1) * total / count - first);
    }
    kmcl_gather_to_host(job, rows, indices, count, values);
    return values;
}

/* By Hoare's selection. */
double kmcl_ninth_decile(double *values, size_t count)
{
    const ptrdiff_t rank = ((ptrdiff_t)count - 1) * 9 / 10;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[rank];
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
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
    return values[rank];
}

typedef struct fetched {
    const void *values;
    kmcl_layout layout;
    double *row; /* the last one read */
} fetched;

/* Rows may be so short that a call for each would take longer than the work on it. */
#define ROW_STEP [[gnu::always_inline]] static inline

ROW_STEP const double *read_row(const fetched *from, size_t row)
{
    const size_t first = row * from->layout.columns;
    if (from->layout.type == KMCL_FLOAT64)
        return memcpy(from->row, (const double *)from->values + first,
                      from->layout.columns * sizeof(double));
    for (size_t j = 0; j < from->layout.columns; j++)
        from->row[j] = ((const float *)from->values)[first + j];
    return from->row;
}

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

KMCL_VECTORISED static void median_of_three(const double *restrict rows, size_t features,
                                            double *restrict medians)
{
    for (size_t j = 0; j < features; j++) {
        const double low = LESSER(rows[j], rows[features + j]);
        const double high = GREATER(rows[j], rows[features + j]);
        const double capped = LESSER(rows[2 * features + j], high);
        medians[j] = GREATER(low, capped);
    }
}

/* Of nine rows, as the median of three medians of three. `scratch` holds six rows. */
static void find_medians(const fetched *from, double *scratch, double *medians)
{
    const size_t features = from->layout.columns;
    for (size_t i = 0; i < 9; i++) {
        const size_t row = (i % 3 * 3 + i / 3) * from->layout.rows / 9;
        memcpy(scratch + (3 + i % 3) * features, read_row(from, row), features * sizeof *scratch);
        if (i % 3 == 2)
            median_of_three(scratch + 3 * features, features, scratch + i / 3 * features);
    }
    median_of_three(scratch, features, medians);
}

/* The bits of magnitudes order them, and the greatest integer needs no fixed order. */
ROW_STEP double span_of(const double *row, const double *medians, size_t features)
{
    int64_t largest = 0;
    for (size_t j = 0; j < features; j++) {
        const union {
            double value;
            int64_t bits;
        } difference = {fabs(row[j] - medians[j])};
        largest = GREATER(difference.bits, largest);
    }
    return (union {
               int64_t bits;
               double value;
           }){largest}
        .value;
}

/* Each row's greatest difference from the medians, and their ninth decile among those that differ.
 */
KMCL_VECTORISED static double find_spans(const fetched *from, const double *medians, double *spans,
                                         double *scratch)
{
    const size_t count = from->layout.rows;
    size_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        spans[i] = span_of(read_row(from, i), medians, from->layout.columns);
        if (spans[i] > 0)
            scratch[differing++] = spans[i];
    }
    /* With nothing else to compare them with, the few rows that differ count as outliers. */
    return differing > 2 || 2 * differing >= count ? kmcl_ninth_decile(scratch, differing) : 0;
}

ROW_STEP void keep_row(const double *restrict row, const double *restrict medians, double per_unit,
                       size_t features, float *restrict kept, double *restrict sums)
{
    for (size_t j = 0; j < features; j++) {
        kept[j] = (float)((row[j] - medians[j]) * per_unit);
        sums[j] += kept[j];
    }
}

KMCL_VECTORISED static void keep_rows(const fetched *from, const double *spans, double widest,
                                      kmcl_sample *sample, double *sums)
{
    const size_t features = from->layout.columns;
    const double per_unit = 1 / sample->unit;
    for (size_t i = 0; i < from->layout.rows; i++)
        if (spans[i] <= widest)
            keep_row(read_row(from, i), sample->centre, per_unit, features,
                     sample->rows + sample->count++ * features, sums);
}

/* Returns the row's squared length afterwards. */
ROW_STEP double centre_row(float *restrict row, const double *restrict means, size_t features)
{
    double lanes[LANES] = {};
    for (size_t j = 0; j < features; j++)
        row[j] -= (float)means[j];
    size_t done = 0;
    for (; done + LANES <= features; done += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += (double)row[done + lane] * row[done + lane];
    double square = 0;
    for (; done < features; done++)
        square += (double)row[done] * row[done];
    for (size_t lane = 0; features >= LANES && lane < LANES; lane++)
        square += lanes[lane];
    return square;
}

/* Moves the rows from the medians to their own mean, and measures them. */
KMCL_VECTORISED static void centre_rows(kmcl_sample *sample, size_t features, double *means)
{
    for (size_t j = 0; j < features; j++) {
        means[j] /= (double)sample->count;
        sample->centre[j] += means[j] * sample->unit;
    }
    double total = 0;
    double largest = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const double square = centre_row(sample->rows + i * features, means, features);
        total += square;
        largest = GREATER(square, largest);
    }
    sample->deviation = sqrt(total / (double)(sample->count * features));
    sample->radius = sqrt(largest);
}

bool kmcl_take_sample(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample)
{
    if (sample->rows)
        return kmcl_ok(job);
    const size_t count = kmcl_sample_size(rows);
    const size_t features = rows->features;
    void *values = fetch_rows(job, rows, count);
    const fetched from = {values, kmcl_row_major(rows->precision, count, features),
                          kmcl_host_array(job, features, sizeof(double))};
    double *spans = kmcl_host_array(job, 2 * count, sizeof *spans);
    double *scratch = kmcl_host_array(job, 6 * features, sizeof *scratch);
    double *sums = kmcl_host_array(job, features, sizeof *sums);
    sample->centre = kmcl_host_array(job, features, sizeof *sample->centre);
    if (!kmcl_ok(job))
        return false;

    find_medians(&from, scratch, sample->centre);
    const double typical = fmin(find_spans(&from, sample->centre, spans, spans + count), 0x1p1000);
    sample->unit = fmax(typical, 0x1p-1000);
    /* The kept rows overwrite those that have been read. */
    sample->rows = values;
    keep_rows(&from, spans, OUTLIER_FACTOR * typical, sample, sums);
    if (sample->count > 0)
        centre_rows(sample, features, sums);
    return true;
}
