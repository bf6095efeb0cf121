#include "samples.h"

#include <math.h>

constexpr int BLOB_COUNT = 12;
constexpr int AXIS_COUNT = 3;

/* SplitMix64. */
static uint64_t random_bits(uint64_t *seed)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

size_t random_below(uint64_t *seed, size_t limit)
{
    return random_bits(seed) % limit;
}

double random_uniform(uint64_t *seed)
{
    return (double)(random_bits(seed) >> 11) * 0x1p-53;
}

double random_normal(uint64_t *seed)
{
    const double radius = sqrt(-2 * log(1 - random_uniform(seed)));
    return radius * cos(2 * M_PI * random_uniform(seed));
}

const char *sample_name(sample_kind kind)
{
    static const char *const names[SAMPLE_KINDS] = {
        [SAMPLE_BLOBS] = "blobs",
        [SAMPLE_NORMAL] = "normal",
        [SAMPLE_UNIFORM] = "uniform",
        [SAMPLE_FEW_AXES] = "few axes",
        [SAMPLE_LARGE_OFFSET] = "large offset",
        [SAMPLE_DISTANT_GROUPS] = "distant groups",
        [SAMPLE_HUGE] = "huge",
        [SAMPLE_NEAR_OVERFLOW] = "near overflow",
        [SAMPLE_NEAR_TINY] = "near tiny",
        [SAMPLE_TINY] = "tiny",
        [SAMPLE_SUBNORMAL] = "subnormal",
        [SAMPLE_ROW_SCALES] = "row scales",
        [SAMPLE_FEATURE_SCALES] = "feature scales",
        [SAMPLE_HEAVY_TAILS] = "heavy tails",
        [SAMPLE_OUTLIERS] = "outliers",
        [SAMPLE_SPARSE] = "sparse",
        [SAMPLE_GRID] = "grid",
        [SAMPLE_NEAR_TIES] = "near ties",
        [SAMPLE_FEW_DISTINCT] = "few distinct",
        [SAMPLE_DUPLICATE_START] = "duplicate start",
        [SAMPLE_FAR_START] = "far start",
    };
    return names[kind];
}

/* What the values of one row have in common. */
typedef struct row_traits {
    size_t blob;
    double lot; /* uniform */
    double along[AXIS_COUNT];
} row_traits;

static double sample_value(sample_kind kind, bool single, matrix centres, row_traits row, size_t j,
                           uint64_t *seed)
{
    const double centre = matrix_at(centres, row.blob, j);
    const double noise = random_normal(seed);
    const double blobs = centre + noise;
    const double unit_distance = blobs / sqrt(2.0 * (double)centres.columns);
    switch (kind) {
    case SAMPLE_NORMAL:
        return noise;
    case SAMPLE_UNIFORM:
        return random_uniform(seed);
    case SAMPLE_FEW_AXES: {
        double value = 0.01 * noise;
        for (size_t axis = 0; axis < AXIS_COUNT; axis++)
            value += row.along[axis] * matrix_at(centres, axis, j);
        return value;
    }
    case SAMPLE_LARGE_OFFSET:
        return blobs + (single ? 1e6 : 1e14);
    case SAMPLE_DISTANT_GROUPS:
        return 1e4 * centre + noise;
    case SAMPLE_HUGE:
        return blobs * (single ? 3e37 : 1e140);
    case SAMPLE_NEAR_OVERFLOW:
        return unit_distance * 0x1p64;
    case SAMPLE_NEAR_TINY:
        return unit_distance * (single ? 0x1p-45 : 0x1p-450);
    case SAMPLE_TINY:
        return blobs * (single ? 1e-25 : 1e-158);
    case SAMPLE_SUBNORMAL:
        return blobs * (single ? 1e-43 : 1e-321);
    case SAMPLE_ROW_SCALES:
        return ldexp(blobs, (int)(single ? 260 * row.lot - 145 : 1500 * row.lot - 1070));
    case SAMPLE_FEATURE_SCALES:
        return ldexp(blobs, (int)(15 * matrix_at(centres, 0, j)));
    case SAMPLE_HEAVY_TAILS:
        return pow(noise, 7);
    case SAMPLE_OUTLIERS:
        return row.lot < 0.005 ? 1e15 * blobs : blobs;
    case SAMPLE_SPARSE:
        return random_below(seed, 8) ? 0 : (double)random_below(seed, 256);
    case SAMPLE_GRID:
        return (double)random_below(seed, centres.columns > 4 ? 2 : 9);
    case SAMPLE_FEW_DISTINCT:
        return centre;
    default:
        return blobs;
    }
}

static double start_value(sample_kind kind, matrix data, size_t cluster, size_t j, uint64_t *seed)
{
    const bool single = data.type == KMCL_FLOAT32;
    const double own = matrix_at(data, cluster, j);
    const double shared = matrix_at(data, cluster / 5, j);
    switch (kind) {
    case SAMPLE_DUPLICATE_START:
        return shared;
    case SAMPLE_NEAR_TIES:
        return shared * (1 + (double)random_below(seed, 3) * (single ? 0x1p-23 : 0x1p-52));
    case SAMPLE_FAR_START:
        return own * (cluster % 2 ? 1e7 : single ? 1e30 : 1e200);
    default:
        return own;
    }
}

problem sample_problem(sample_kind kind, kmcl_type type, shape size, uint64_t seed)
{
    const matrix centres = matrix_zeros(KMCL_FLOAT64, BLOB_COUNT, size.features);
    for (size_t blob = 0; blob < BLOB_COUNT; blob++)
        for (size_t j = 0; j < size.features; j++)
            matrix_set(centres, blob, j, 4 * random_uniform(&seed) - 2);

    const problem task = {
        .data = matrix_zeros(type, size.rows, size.features),
        .start = matrix_zeros(type, size.clusters, size.features),
    };
    for (size_t i = 0; i < size.rows; i++) {
        row_traits row = {.blob = random_below(&seed, BLOB_COUNT)};
        row.lot = random_uniform(&seed);
        for (size_t axis = 0; axis < AXIS_COUNT; axis++)
            row.along[axis] = random_normal(&seed);
        for (size_t j = 0; j < size.features; j++)
            matrix_set(task.data, i, j,
                       sample_value(kind, type == KMCL_FLOAT32, centres, row, j, &seed));
    }
    for (size_t cluster = 0; cluster < size.clusters; cluster++)
        for (size_t j = 0; j < size.features; j++)
            matrix_set(task.start, cluster, j, start_value(kind, task.data, cluster, j, &seed));
    return task;
}

matrix sample_weights(weight_kind kind, kmcl_type type, size_t rows, uint64_t seed)
{
    const matrix weights = matrix_zeros(type, rows, 1);
    for (size_t row = 0; row < rows; row++) {
        const double count = row ? (double)random_below(&seed, 5) : 1;
        const double fraction = 1 - random_uniform(&seed);
        const double wide = ldexp(count * fraction, (int)random_below(&seed, 60) - 45);
        const double choices[WEIGHT_KINDS] = {count, fraction, wide};
        matrix_set(weights, row, 0, choices[kind]);
    }
    return weights;
}
