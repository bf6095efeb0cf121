/* Each row's distance from its centroid, as a key for refilling empty clusters: 0 for a row that
 * must not be taken. A double cannot hold every float64 distance, so a launch serves only the tiny
 * (`range` -1), the ordinary (0) or the infinite ones (1). A team owns a row. */
#include "common/distance.cl"
#include "common/labels.cl"

KERNEL measure_remoteness(global const real *rows, uint count, global const real *weights,
                          global const label *labels, global const real *centroids, int range,
                          global double *keys)
{
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        const distance_value distance =
            canonical_distance(ROW(rows, row), ROW(centroids, labels[row]));
        const double key = REAL_BYTES == 4 ? weigh_distance(distance, 1, 0)
                           : clamp(distance.exponent, -1, 1) == range ? distance.value
                                                                      : 0;
        if (DISTANCE_MEMBER == 0)
            keys[row] = WEIGHT_OF(weights, row) > 0 ? key : 0;
    }
}

/* What it would cost each row to leave its centroid for another: its weight times the rise in its
 * squared distance, times 2^exponent. A team owns a row. */
#include "common/distance.cl"

/* `choices` holds each row's own centroid, then the other. `weights` is null if all are 1. */
KERNEL measure_regret(global const real *rows, uint count, global const real *weights,
                      global const real *centroids, global const uint *choices, int exponent,
                      global double *regrets)
{
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 4096);
    FOR_SHARE (row, count, mine) {
        const real weight = weights ? weights[row] : 1;
        const distance_value own =
            canonical_distance(ROW(rows, row), ROW(centroids, choices[2 * row]));
        const distance_value other =
            canonical_distance(ROW(rows, row), ROW(centroids, choices[2 * row + 1]));
        if (DISTANCE_MEMBER == 0)
            regrets[row] =
                potential_of(other, weight, exponent) - potential_of(own, weight, exponent);
    }
}

/* A mini-batch's step: each centroid goes part of the way to the mean of its rows in the batch. A
 * work-item owns a value, or on a CPU a centroid. */
#include "common/real.cl"

#define SPAN (CPU_KERNELS ? FEATURES : 1)

/* The result replaces the mean. Clamping keeps it finite, and exact where the two agree. */
KERNEL blend_centroids(global const real *restrict centroids, uint clusters,
                       global const double *restrict rates, global real *restrict means)
{
    const uint tasks = clusters * (FEATURES / SPAN);
    const share mine = share_of(tasks, ITEM, ITEMS, 64);
    FOR_SHARE (task, tasks, mine) {
        const double rate = rates[task / (FEATURES / SPAN)];
        for (size_t i = (size_t)task * SPAN; i < (size_t)(task + 1) * SPAN; i++) {
            const double before = centroids[i], mean = means[i];
            const double blended = rate * mean + (1 - rate) * before;
            const double low = LESSER(before, mean), high = GREATER(before, mean);
            means[i] = (real)(blended < low ? low : blended > high ? high : blended);
        }
    }
}

/* Rows and centroids as directions, for `metric: cosine`; docs/variants.md defines the arithmetic.
 * A work-item owns a row, and takes PARTS features at a time. float64's division and square root
 * are correctly rounded on every device. */
#include "common/real.cl"
#include "common/record.cl"
#include "primitives/group.cl"

#define PARTS 8

/* Wider than what normalising leaves, so that doing it twice changes nothing. */
#define UNIT_TOLERANCE (REAL_BYTES == 4 ? 0x1p-20 : (FEATURES + 32) * 0x1p-53)

DEFINE_FEATURE_LOADER(load_reals, PARTS)
#define load_parts(row, first) CONVERT(double, PARTS, load_reals(row, first))
#define FOR_PARTS(first) for (uint first = 0; first < FEATURES; first += PARTS)
DEFINE_SHIFT_ADDER(with_shift, PARTS)

/* Of the row times `scale`, which keeps float64's squares in range. */
typedef struct {
    double scale;
    double square;
} row_length;

INLINE row_length length_of(global const real *row)
{
    double scale = 1;
    if (REAL_BYTES == 8) {
        ulong8 largest = 0;
        FOR_PARTS(j)
        largest = max(largest, as_ulong8(load_parts(row, j)) << 1);
        scale = power_of_two(1023 - clamp((int)(FOLD(PARTS, max, largest) >> 53), 1, 2045));
    }
    double8 sums = 0;
    FOR_PARTS(j)
    {
        const double8 scaled = load_parts(row, j) * scale;
        sums = fma(scaled, scaled, sums);
    }
    return (row_length){scale, FOLD(PARTS, ADD, sums)};
}

INLINE bool stays_as_it_is(row_length length)
{
    return length.square == 0 ||
           fabs(length.square / length.scale / length.scale - 1) <= UNIT_TOLERANCE;
}

/* `unit` may be `row`. */
INLINE void write_direction(global const real *row, row_length length, global real *unit)
{
    const bool stays = stays_as_it_is(length);
    const double scale = stays ? 1 : length.scale;
    const double root = stays ? 1 : sqrt(length.square);
    FOR_PARTS(j)
    {
        const VECTOR(real, PARTS) parts = CONVERT(real, PARTS, load_parts(row, j) * scale / root);
        if (j + PARTS <= FEATURES) {
            STORE(PARTS, parts, unit + j);
        } else {
            real tail[PARTS];
            STORE(PARTS, parts, tail);
            UNROLLED
            for (uint i = 0; i < FEATURES % PARTS; i++)
                unit[j + i] = tail[i];
        }
    }
}

/* Adds the rows that normalising changes to counts[0], and the blank ones to counts[1]. */
KERNEL count_lengths(global const real *rows, uint count, global ulong *counts)
{
    local uint scratch[4];
    uint changing = 0, blank = 0;
    const share mine = share_of(count, ITEM, ITEMS, 4096);
    FOR_SHARE (row, count, mine) {
        const row_length length = length_of(ROW(rows, row));
        changing += !stays_as_it_is(length);
        blank += length.square == 0;
    }
    group_add(counts, changing, scratch);
    group_add(counts + 1, blank, scratch + 2);
}

KERNEL normalise_rows(global const real *rows, uint count, global real *units)
{
    const share mine = share_of(count, ITEM, ITEMS, 4096);
    FOR_SHARE (row, count, mine)
        write_direction(ROW(rows, row), length_of(ROW(rows, row)), ROW(units, row));
}

/* `given` is null if every weight is 1. */
KERNEL weigh_blank_rows(global const real *rows, uint count, global const real *given,
                        global real *weights)
{
    const share mine = share_of(count, ITEM, ITEMS, 4096);
    FOR_SHARE (row, count, mine)
        weights[row] = is_blank(ROW(rows, row)) ? 0 : given ? given[row] : 1;
}

KERNEL label_blank_rows(global const real *rows, uint count, global uchar *labels, uint label_bytes)
{
    const share mine = share_of(count, ITEM, ITEMS, 4096);
    FOR_SHARE (row, count, mine)
        if (is_blank(ROW(rows, row)))
            for (uint byte = 0; byte < label_bytes; byte++)
                labels[(size_t)row * label_bytes + byte] = 0;
}

/* Turns means into directions, or into the old centroid where they have none, and records the
 * shift unless `records` is null. */
KERNEL normalise_means(global const real *centroids, uint clusters, global real *means,
                       double shift_scale, global record *records, uint slot)
{
    local uint scratch[2];
    clusters = may_run(records, slot) ? clusters : 0;
    long8 units = 0;
    const share mine = share_of(clusters, ITEM, ITEMS, 64);
    FOR_SHARE (cluster, clusters, mine) {
        global const real *before = ROW(centroids, cluster);
        global real *mean = ROW(means, cluster);
        const row_length length = length_of(mean);
        write_direction(length.square == 0 ? before : mean, length, mean);
        FOR_PARTS(j)
        units = with_shift(units, load_parts(mean, j) - load_parts(before, j), shift_scale);
    }
    group_add(&records[slot].shift, records ? FOLD(PARTS, ADD, units) : 0, scratch);
}
