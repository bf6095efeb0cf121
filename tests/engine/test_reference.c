/* The reference is the judge of all other tests, so it is checked against plain arithmetic. */
#include "exact.h"
#include "groups.h"

#include <float.h>
#include <math.h>

static void sums_lose_nothing([[maybe_unused]] rig on)
{
    exact sum = {};
    exact_add(&sum, DBL_MAX, DBL_MAX, 0);
    exact_add(&sum, -3, DBL_TRUE_MIN, 0);
    assert_true(isinf(exact_rounded(sum)));
    exact_add(&sum, DBL_MAX, -DBL_MAX, 0);
    assert_near(exact_rounded(sum), -3 * DBL_TRUE_MIN, 0);

    /* -(2^40 + 2^-13 + 2^-65 + 2^-66): the last term falls outside the leading 106 bits. */
    exact parts = {};
    const int exponents[] = {40, -13, -65, -66};
    for (size_t i = 0; i < COUNT(exponents); i++)
        exact_add(&parts, -1, 1, exponents[i]);
    const leading_bits bits = exact_leading_bits(parts);
    assert_int_equal(bits.sign, -1);
    assert_int_equal(bits.exponent, 40);
    assert_near(bits.high, 1, 0);
    assert_near(bits.low, 0x1p-53 + 0x1p-105, 0);
}

/* fma() is an exact sum rounded once. Short significands make ties common. */
static void sums_round_like_fma([[maybe_unused]] rig on)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        const int scale = i % 3 ? 0 : -540;
        double terms[3];
        for (size_t j = 0; j < COUNT(terms); j++) {
            const double value = random_normal(&seed);
            terms[j] = ldexp(i % 2 ? value : (double)(float)value,
                             (int)random_below(&seed, 30) + (j == 2 ? 2 * scale : scale));
        }
        exact sum = {};
        exact_add(&sum, terms[0], terms[1], 0);
        exact_add(&sum, terms[2], 1, 0);
        assert_near(exact_rounded(sum), fma(terms[0], terms[1], terms[2]), 0);
    }
}

static long double plain_distance(matrix data, size_t row, matrix centroids, size_t cluster)
{
    long double sum = 0;
    for (size_t j = 0; j < data.columns; j++) {
        const long double difference =
            (long double)matrix_at(data, row, j) - matrix_at(centroids, cluster, j);
        sum += difference * difference;
    }
    return sum;
}

static void distances_are_accurate(rig on)
{
    const size_t widths[] = {1, 16, 17, 257, 4097, 65537};
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        for (size_t i = 0; i < COUNT(widths); i++) {
            const problem task = sample_problem(kind, on.type, (shape){2, widths[i], 1}, i);
            const distance found = reference_distance(task.data, 1, task.start, 0);
            const long double plain = plain_distance(task.data, 1, task.start, 0);
            assert_near(found.value, (double)ldexpl(plain, -found.shift),
                        67 * epsilon_of(on.type) / 2);
        }
    }
}

/* The square of 1 absorbs a square of `small` but not four of them, which shows the order of sums.
 */
static void distances_follow_the_tree(rig on)
{
    const double small = on.type == KMCL_FLOAT32 ? 0x1.8p-13 : 0x1p-27;
    const struct {
        size_t features;
        size_t small_at[4];
        bool absorbed;
    } layouts[] = {
        {16, {4, 5, 6, 7}, true},                /* one chain */
        {17, {4, 5, 6, 7}, false},               /* neighbouring lanes meet first */
        {17, {1, 2, 4, 8}, true},                /* each joins lane 0 alone */
        {300, {16, 32, 48, 240}, true},          /* the first chain of lane 0 */
        {400, {256, 272, 288, 304}, false},      /* its second chain */
        {5000, {256, 512, 768, 3840}, true},     /* chains added left to right */
        {5000, {4096, 4352, 4608, 4864}, false}, /* the second 16 chains */
    };
    for (size_t i = 0; i < COUNT(layouts); i++) {
        const matrix rows = matrix_zeros(on.type, 2, layouts[i].features);
        matrix_set(rows, 0, 0, 1);
        for (size_t j = 0; j < COUNT(layouts[i].small_at); j++)
            matrix_set(rows, 0, layouts[i].small_at[j], small);
        assert_near(reference_distance(rows, 0, rows, 1).value,
                    layouts[i].absorbed ? 1 : 1 + epsilon_of(on.type), 0);
    }
}

static void converges_to_a_fixed_point(rig on)
{
    problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){700, WIDE, 9}, 2);
    task.weights = sample_weights(WEIGHTS_FRACTIONS, on.type, task.data.rows, 3);
    const outcome found = reference_fit(task, 300);
    assert_true(found.converged);
    assert_true(found.iterations > 2);

    long double inertia = 0;
    for (size_t cluster = 0; cluster < task.start.rows; cluster++) {
        long double mass = 0;
        long double sums[WIDE] = {};
        for (size_t row = 0; row < task.data.rows; row++) {
            const long double own =
                plain_distance(task.data, row, found.centroids, (size_t)found.labels[row]);
            assert_true(own <= plain_distance(task.data, row, found.centroids, cluster) * 1.00001);
            if (found.labels[row] != (int32_t)cluster)
                continue;
            const long double weight = weight_of(task, row);
            inertia += weight * own;
            mass += weight;
            for (size_t j = 0; j < WIDE; j++)
                sums[j] += weight * matrix_at(task.data, row, j);
        }
        assert_near(found.masses[cluster], (double)mass, DBL_EPSILON);
        for (size_t j = 0; j < WIDE; j++)
            assert_near(matrix_at(found.centroids, cluster, j), (double)(sums[j] / mass),
                        epsilon_of(on.type));
    }
    assert_near(found.inertia, (double)inertia, 4 * epsilon_of(on.type));
}

static void equal_rows_are_their_own_mean(rig on)
{
    const problem task = {
        .data = COLUMN(on.type, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1),
        .start = COLUMN(on.type, 5),
        .weights = sample_weights(WEIGHTS_WIDE, on.type, 7, 4),
    };
    const outcome found = reference_fit(task, 9);
    assert_near(matrix_at(found.centroids, 0, 0), matrix_at(task.data, 0, 0), 0);
    assert_near(found.inertia, 0, 0);
}

/* 1 + 2^-53 is a tie. A third term breaks it only if it reaches the fourth bin, from 2^-96 up. */
static void inertia_keeps_four_bins(rig on)
{
    problem task = {.data = COLUMN(on.type, 1, 1, 1), .start = COLUMN(on.type, 0)};
    task.weights = COLUMN(on.type, 1, 0x1p-53, 0x1p-96);
    assert_near(reference_assign(task).inertia, 1 + DBL_EPSILON, 0);
    task.weights = COLUMN(on.type, 1, 0x1p-53, 0x1p-97);
    assert_near(reference_assign(task).inertia, 1, 0);
}

const test reference_tests[] = {
    TEST(sums_lose_nothing, ONCE),
    TEST(sums_round_like_fma, ONCE),
    TEST(distances_are_accurate, EACH_PRECISION),
    TEST(distances_follow_the_tree, EACH_PRECISION),
    TEST(converges_to_a_fixed_point, EACH_PRECISION),
    TEST(equal_rows_are_their_own_mean, EACH_PRECISION),
    TEST(inertia_keeps_four_bins, EACH_PRECISION),
    {},
};
