/* Odd shapes, and sizes past what 8, 16, 24 and 32 bits can count. */
#include "groups.h"

static void odd_shapes(rig on)
{
    const size_t widths[] = {1, 3, 15, 17, 1537, 20000};
    const size_t cluster_counts[] = {1, 2, 33, 257};
    for (size_t i = 0; i < COUNT(widths); i++) {
        problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){1009, widths[i], 0}, i);
        for (size_t j = 0; j < COUNT(cluster_counts); j++) {
            task.start = matrix_rows(task.data, 0, cluster_counts[j]);
            fit_as_reference(on, task, widths[i] > 1000 ? 1 : 5, "");
        }
    }
}

static void few_rows(rig on)
{
    for (size_t rows = 1; rows <= 70; rows++) {
        const shape size = {rows, rows % 2 ? NARROW : WIDE, rows % 3 ? (rows + 1) / 2 : rows};
        const problem task = sample_problem(SAMPLE_BLOBS, on.type, size, rows);
        for (const char *const *method = labeling_methods(size.features); *method; method++)
            fit_as_reference(on, task, 3, scoped_text("labeling.method=%s", *method));
    }
}

/* Row i is at i, and centroid c at c + lift. */
static problem ladder(kmcl_type type, size_t rows, size_t clusters, double lift)
{
    const problem task = {.data = matrix_zeros(type, rows, 1),
                          .start = matrix_zeros(type, clusters, 1)};
    for (size_t row = 0; row < rows; row++)
        matrix_set(task.data, row, 0, (double)row);
    for (size_t cluster = 0; cluster < clusters; cluster++)
        matrix_set(task.start, cluster, 0, (double)cluster + lift);
    return task;
}

static void label_widths(rig on)
{
    const size_t cluster_counts[] = {255, 256, 257, 65535, 65536, 65537};
    for (size_t i = 0; i < COUNT(cluster_counts); i++) {
        const size_t clusters = cluster_counts[i];
        const outcome found = fit(on, ladder(on.type, clusters, clusters, 0.25), "max_iter=1");
        assert_near(found.inertia, 0, 0);
        for (size_t row = 0; row < clusters; row++)
            assert_int_equal(found.labels[row], row);
    }
}

static void rows_times_clusters_past_31_bits(rig on)
{
    const problem task = ladder(on.type, 70000, 32768, 0);
    const int32_t *labels = predict(on, model_of(task.start), task.data, "");
    for (size_t row = 0; row < task.data.rows; row++)
        assert_int_equal(labels[row], row < 32767 ? row : 32767);
}

static void sums_do_not_saturate(rig on)
{
    const problem task = {.data = matrix_zeros(on.type, 20000000, 1)};
    for (size_t row = 0; row < task.data.rows; row++)
        matrix_set(task.data, row, 0, row % 2 ? 3 : 1);
    const outcome found = fit(on, task, "clusters=1");
    assert_near(matrix_at(found.centroids, 0, 0), 2, 0);
    assert_near(found.masses[0], 20000000, 0);
    assert_near(found.inertia, 20000000, 0);
}

/* Full significands of one sign in few clusters fill accumulators the fastest. */
static void long_sums_stay_exact(rig on)
{
    problem task = sample_problem(SAMPLE_UNIFORM, on.type, (shape){500009, NARROW, 2}, 1);
    fit_as_reference(on, task, 2, "");
    task.weights = sample_weights(WEIGHTS_FRACTIONS, on.type, task.data.rows, 1);
    fit_as_reference(on, task, 2, "");
}

static void rows_times_features_past_31_bits(rig on)
{
    const size_t last = (size_t)1 << 24;
    const problem task = {.data = matrix_zeros(on.type, last + 1, 128)};
    for (size_t j = 0; j < task.data.columns; j++)
        matrix_set(task.data, last, j, 1);
    const outcome found = fit(on, task, "clusters=2");
    assert_near(found.masses[found.labels[last]], 1, 0);
    assert_near(found.masses[found.labels[0]], (double)last, 0);
    assert_near(found.inertia, 0, 0);
}

const test size_tests[] = {
    TEST(odd_shapes, EACH_PRECISION),
    TEST(few_rows, EACH_FAMILY),
    TEST(label_widths, ONCE),
    TEST(rows_times_clusters_past_31_bits, EACH_PRECISION),
    TEST(sums_do_not_saturate, EACH_PRECISION),
    TEST(long_sums_stay_exact, EACH_OF_BOTH),
    {},
};

const test slow_tests[] = {
    TEST(rows_times_features_past_31_bits, EACH_PRECISION),
    TEST(odd_shapes, ON_PORTABLE_GPU | IN_BOTH),
    TEST(label_widths, ON_PORTABLE_GPU | IN_FLOAT32),
    {},
};
