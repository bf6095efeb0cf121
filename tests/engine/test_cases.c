/* Small inputs that break k-means libraries, with answers worked out beforehand. */
#include "groups.h"

#include <math.h>
#include <string.h>

static void assert_centroids(outcome found, matrix expected, double tolerance)
{
    assert_int_equal(found.centroids.rows, expected.rows);
    for (size_t cluster = 0; cluster < expected.rows; cluster++)
        assert_near(matrix_at(found.centroids, cluster, 0), matrix_at(expected, cluster, 0),
                    tolerance);
}

/* The default `tol` must reach the same answer as `tol=0`. */
static outcome fit_from(rig on, matrix data, matrix start)
{
    const problem task = {.data = data, .start = start};
    const outcome exact = fit_as_reference(on, task, 300, "");
    assert_centroids(fit(on, task, ""), exact.centroids, 0);
    return exact;
}

static void cancellation(rig on)
{
    const outcome found = fit_from(on,
                                   COLUMN(on.type, 100000, 100000.25, 100001, 100001.25, -100000,
                                          -100000.25, -100001, -100001.25),
                                   COLUMN(on.type, 100000, 100001.25, -100000, -100001.25));
    assert_centroids(found, COLUMN(on.type, 100000.125, 100001.125, -100000.125, -100001.125), 0);
    assert_near(found.inertia, 0.125, 0);
}

/* Each mean is halfway between two floats, but for a term that a double can only just hold. */
static void means_beside_ties(rig on)
{
    uint64_t seed = 1;
    for (size_t half = 1; half < 40; half++) {
        const problem task = {.data = matrix_zeros(on.type, 4 * half, WIDE),
                              .start = matrix_zeros(on.type, 1, WIDE)};
        for (size_t j = 0; j < WIDE; j++) {
            const float value = (float)random_normal(&seed);
            for (size_t row = 0; row < 2 * half; row++)
                matrix_set(task.data, row, j, row % 2 ? value : nextafterf(value, 0));
            matrix_set(task.data, 2 * half, j,
                       j % 8 ? ldexp(value * (double)half * random_normal(&seed), -52) : 0);
        }
        fit_as_reference(on, task, 1, "");
    }
}

/* One term, in the highest binade of the subnormals, where rounding twice errs most often. */
static void subnormal_inertia(rig on)
{
    uint64_t seed = 1;
    for (int i = 0; i < 40; i++) {
        const double weight = 1 + fabs(sin(random_normal(&seed)));
        const double offset = 0x1p-511 * sqrt(0.75 / weight);
        const problem task = {.data = matrix_zeros(on.type, 3, NARROW),
                              .start = matrix_zeros(on.type, 1, NARROW),
                              .weights = COLUMN(on.type, weight, 0x1p80, 0x1p80)};
        matrix_set(task.data, 0, 0, offset);
        assert_int_equal(fpclassify(fit_as_reference(on, task, 1, "").inertia), FP_SUBNORMAL);
    }
}

static void far_outlier(rig on)
{
    const outcome found =
        fit_from(on, COLUMN(on.type, 0, 1, 10, 11, 1e15), COLUMN(on.type, 0, 10, 1e15));
    assert_centroids(found, COLUMN(on.type, 0.5, 10.5, 1e15), 0);
    assert_near(found.inertia, 1, 0);
}

static void outlier_does_not_end_the_fit(rig on)
{
    const size_t rows = 5000;
    const size_t blobs = 50;
    uint64_t seed = 1;
    const problem with = {.data = matrix_zeros(on.type, rows + 1, 2),
                          .start = matrix_zeros(on.type, blobs + 1, 2)};
    for (size_t j = 0; j < 2; j++) {
        for (size_t row = 0; row < rows; row++) {
            const size_t blob = row % blobs;
            const size_t place = j ? blob / 7 : blob % 7;
            matrix_set(with.data, row, j, 3.0 * (double)place + random_normal(&seed));
        }
        for (size_t cluster = 0; cluster < blobs; cluster++)
            matrix_set(with.start, cluster, j, matrix_at(with.data, cluster * cluster, j));
        matrix_set(with.data, rows, j, 999999999);
        matrix_set(with.start, blobs, j, 999999999);
    }
    const problem without = {.data = matrix_rows(with.data, 0, rows),
                             .start = matrix_rows(with.start, 0, blobs)};
    const outcome expected = fit(on, without, "");
    const outcome found = fit(on, with, "");
    assert_true(expected.iterations > 5);
    assert_int_equal(found.iterations, expected.iterations);
    assert_memory_equal(found.centroids.values, expected.centroids.values,
                        matrix_bytes(expected.centroids));
}

static problem two_pairs(kmcl_type type, double unit)
{
    return (problem){.data = COLUMN(type, -2 * unit, -unit, unit, 2 * unit),
                     .start = COLUMN(type, -unit, unit)};
}

static void squares_overflow_or_underflow(rig on)
{
    const double units[] = {1e20, 1e-25};
    for (size_t i = 0; i < COUNT(units); i++) {
        const problem task = two_pairs(on.type, units[i]);
        const outcome found = fit_from(on, task.data, task.start);
        assert_centroids(found, COLUMN(on.type, -1.5 * units[i], 1.5 * units[i]),
                         epsilon_of(on.type));
        assert_near(found.inertia, units[i] * units[i], 4 * epsilon_of(on.type));
    }
}

static void squares_leave_float64(rig on)
{
    const double units[] = {1e200, 1e-200};
    for (size_t i = 0; i < COUNT(units); i++) {
        const double weight = 1 / units[i];
        problem task = two_pairs(on.type, units[i]);
        task.weights = COLUMN(on.type, weight, weight, weight, weight);
        assert_near(fit_as_reference(on, task, 9, "").inertia, units[i], 1e-14);
    }
    assert_refused(try_fit(on, two_pairs(on.type, 1e200), "", nullptr), KMCL_ERROR_INPUT,
                   "inertia");
}

static void all_magnitudes_in_one_array(rig on)
{
    const outcome found = fit_from(on, COLUMN(on.type, 1e-45, 4e-45, 1e-30, 1.5e-30, 1e-15, 1),
                                   COLUMN(on.type, 1e-45, 1e-30, 1e-15, 1));
    const int32_t labels[] = {0, 0, 1, 1, 2, 3};
    assert_memory_equal(found.labels, labels, sizeof(labels));
}

static void too_few_distinct_points(rig on)
{
    const char *const starts[] = {"clusters=5", "clusters=5 init=random"};
    for (size_t distinct = 1; distinct <= 3; distinct += 2) {
        const problem task = {.data = matrix_zeros(on.type, 300, 1)};
        for (size_t row = 0; row < task.data.rows; row++)
            matrix_set(task.data, row, 0, (double)(1 + 4 * (row % distinct)));
        for (size_t i = 0; i < COUNT(starts); i++) {
            const outcome found = fit(on, task, starts[i]);
            assert_near(found.inertia, 0, 0);
            assert_true(found.converged);
            for (size_t cluster = 0; cluster < 5; cluster++)
                assert_true(isfinite(matrix_at(found.centroids, cluster, 0)));
            assert_int_equal(found.clusters_in_use, distinct);
            assert_non_null(found.summary->note);
            assert_non_null(strstr(found.summary->note, scoped_text("%zu ", distinct)));
        }
    }
}

static void empty_cluster(rig on)
{
    const outcome found =
        fit_from(on, COLUMN(on.type, 0, 1, 10, 11), COLUMN(on.type, 0.5, 10.5, 1000));
    assert_centroids(found, COLUMN(on.type, 1, 10.5, 0), 0);
    assert_near(found.inertia, 0.5, 0);
    assert_int_equal(found.clusters_in_use, 3);
    assert_null(found.summary->note);
}

/* No one float64 scale holds the distances of both the last row and the others. */
static void refill_ranks_every_magnitude(rig on)
{
    const double unit = on.type == KMCL_FLOAT32 ? 1e-40 : 1e-300;
    const problem task = {.data = COLUMN(on.type, unit, 2 * unit, 9 * unit, 1e30),
                          .start = COLUMN(on.type, 0, 1e30, -5)};
    assert_near(matrix_at(fit_as_reference(on, task, 1, "").centroids, 2, 0),
                matrix_at(task.data, 2, 0), 0);
}

static void relocation_ends(rig on)
{
    const outcome found = fit_from(on, COLUMN(on.type, 0, 2, 7, 7), COLUMN(on.type, -1, 5, 20, 30));
    assert_near(found.inertia, 0, 0);
    assert_true(found.converged);
    assert_in_range(found.iterations, 1, 4);
}

static void labels_are_not_stale(rig on)
{
    const matrix data = COLUMN(on.type, 1, 2, 3);
    const outcome found = fit_from(on, data, COLUMN(on.type, 4, 0, 1));
    assert_near(found.inertia, 0, 0);
    assert_memory_equal(found.labels, predict(on, found.model, data, ""), 3 * sizeof(int32_t));
}

static void noise_converges(rig on)
{
    problem task = sample_problem(SAMPLE_NORMAL, on.type, (shape){5000, 10, 5}, 1);
    const outcome whole = fit_as_reference(on, task, 1000, "");
    assert_true(whole.converged);
    assert_int_equal(whole.summary->moved[whole.iterations - 1], 0);

    double inertia = INFINITY;
    for (size_t iteration = 0; iteration < whole.iterations; iteration++) {
        const outcome step = fit(on, task, "tol=0 max_iter=1");
        assert_true(step.inertia <= inertia);
        inertia = step.inertia;
        task.start = step.centroids;
    }
    assert_near(inertia, whole.inertia, 0);
}

static void bounds_do_not_go_stale(rig on)
{
    const problem task = sample_problem(SAMPLE_HEAVY_TAILS, on.type, (shape){1200, 2, 100}, 1);
    for (const char *const *method = labeling_methods(2); *method; method++)
        fit_as_reference(on, task, 300, scoped_text("labeling.method=%s", *method));
}

/* Centroids lie on the even points of a grid, so a row's first nearest is found by rounding down.
 */
static void ties_take_the_lowest_index(rig on)
{
    const size_t side = 21;
    const size_t half = side / 2 + 1;
    const size_t widths[] = {2, WIDE};
    for (size_t i = 0; i < COUNT(widths); i++) {
        const size_t last = widths[i] - 1;
        const problem task = {.data = matrix_zeros(on.type, side * side, widths[i]),
                              .start = matrix_zeros(on.type, half * half, widths[i])};
        int32_t *expected = scoped_array(side * side, sizeof(int32_t));
        for (size_t y = 0; y < side; y++) {
            for (size_t x = 0; x < side; x++) {
                const size_t cluster = y / 2 * half + x / 2;
                expected[y * side + x] = (int32_t)cluster;
                matrix_set(task.data, y * side + x, 0, (double)x);
                matrix_set(task.data, y * side + x, last, (double)y);
                matrix_set(task.start, cluster, 0, (double)(x - x % 2));
                matrix_set(task.start, cluster, last, (double)(y - y % 2));
            }
        }
        for (const char *const *method = labeling_methods(widths[i]); *method; method++) {
            const char *settings = scoped_text("labeling.method=%s", *method);
            assert_memory_equal(predict(on, model_of(task.start), task.data, settings), expected,
                                side * side * sizeof(int32_t));
            fit_as_reference(on, task, 5, settings);
        }
    }
}

static void zero_weight(rig on)
{
    problem task = {.data = COLUMN(on.type, 0, 0, 4, 4, 1000),
                    .weights = COLUMN(on.type, 1, 1, 1, 1, 0)};
    for (int seed = 0; seed < 60; seed++) {
        const char *init = seed % 2 ? "random" : "kmeans++";
        const outcome found = fit(on, task, scoped_text("clusters=2 seed=%d init=%s", seed, init));
        assert_near(matrix_at(found.centroids, (size_t)found.labels[0], 0), 0, 0);
        assert_near(matrix_at(found.centroids, (size_t)found.labels[2], 0), 4, 0);
    }
    task.start = COLUMN(on.type, 0, 0);
    assert_centroids(fit_as_reference(on, task, 300, ""), COLUMN(on.type, 0, 4), 0);
}

static void weighted_inertia(rig on)
{
    for (int factor = 1; factor <= 10; factor *= 10) {
        const problem task = {.data = COLUMN(on.type, 0, 2),
                              .weights = COLUMN(on.type, factor, 3 * factor)};
        const outcome found = fit(on, task, "clusters=1");
        assert_centroids(found, COLUMN(on.type, 1.5), 0);
        assert_near(found.inertia, 3 * factor, 0);
        assert_near(found.masses[0], 4 * factor, 0);
    }
}

const test case_tests[] = {
    TEST(cancellation, EACH_OF_BOTH),
    TEST(means_beside_ties, ONCE),
    TEST(subnormal_inertia, ON_NATIVE | IN_FLOAT64),
    TEST(far_outlier, EACH_OF_BOTH),
    TEST(outlier_does_not_end_the_fit, EACH_PRECISION),
    TEST(squares_overflow_or_underflow, EACH_OF_BOTH),
    TEST(squares_leave_float64, ON_NATIVE | IN_FLOAT64),
    TEST(all_magnitudes_in_one_array, EACH_OF_BOTH),
    TEST(too_few_distinct_points, EACH_OF_BOTH),
    TEST(empty_cluster, EACH_OF_BOTH),
    TEST(refill_ranks_every_magnitude, EACH_OF_BOTH),
    TEST(relocation_ends, EACH_OF_BOTH),
    TEST(labels_are_not_stale, EACH_OF_BOTH),
    TEST(noise_converges, EACH_PRECISION),
    TEST(bounds_do_not_go_stale, EACH_PRECISION),
    TEST(ties_take_the_lowest_index, EACH_PRECISION),
    TEST(zero_weight, EACH_PRECISION),
    TEST(weighted_inertia, EACH_PRECISION),
    {},
};
