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
#define FOR_LANE_GROUPS(first) for (uint first = 0; first < FEATURES; first += PARTS)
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
        FOR_LANE_GROUPS (j)
            largest = max(largest, as_ulong8(load_parts(row, j)) << 1);
        scale = power_of_two(1023 - clamp((int)(FOLD(PARTS, max, largest) >> 53), 1, 2045));
    }
    double8 sums = 0;
    FOR_LANE_GROUPS (j) {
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
    FOR_LANE_GROUPS (j) {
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
        FOR_LANE_GROUPS (j)
            units = with_shift(units, load_parts(mean, j) - load_parts(before, j), shift_scale);
    }
    group_add(&records[slot].shift, records ? FOLD(PARTS, ADD, units) : 0, scratch);
}
