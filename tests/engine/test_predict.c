/* Applying a model: labels, distances and inertia. */
#include "groups.h"

#include <math.h>

static void a_row_ignores_the_others(rig on)
{
    const problem task = sample_problem(SAMPLE_ROW_SCALES, on.type, (shape){200, WIDE, 40}, 1);
    const int32_t *expected = reference_assign(task).labels;
    const kmcl_model *model = model_of(task.start);
    assert_memory_equal(predict(on, model, task.data, ""), expected, 200 * sizeof(int32_t));
    for (size_t row = 0; row < task.data.rows; row++)
        assert_int_equal(*predict(on, model, matrix_rows(task.data, row, 1), ""), expected[row]);
}

/* In float32 the row would be a tie between the first two centroids. */
static void mixed_precision_is_float64(rig on)
{
    const kmcl_model *fine = model_of(COLUMN(KMCL_FLOAT64, 0, 2 - 1e-12));
    assert_int_equal(*predict(on, fine, COLUMN(KMCL_FLOAT32, 1), ""), 1);
    const kmcl_model *coarse = model_of(COLUMN(KMCL_FLOAT32, 0, 2));
    assert_int_equal(*predict(on, coarse, COLUMN(KMCL_FLOAT64, 1 + 1e-12), ""), 1);

    float distances[2] = {};
    assert_ok(kmcl_transform(fine, data_of(on, COLUMN(KMCL_FLOAT32, 2)), distances));
    assert_near(distances[0], 2, 0);
    assert_near(distances[1], 1e-12, 1e-3);
}

static void check_distances(rig on, size_t features)
{
    const sample_kind kinds[] = {SAMPLE_BLOBS, SAMPLE_LARGE_OFFSET, SAMPLE_NEAR_OVERFLOW,
                                 SAMPLE_TINY};
    for (size_t i = 0; i < 2 * COUNT(kinds); i++) {
        on.max_buffer = i % 2 ? 4096 : 0;
        /* A CPU takes 8 or 16 centroids at a time. */
        const shape size = {301, features, 3 + 5 * (i % 5)};
        const problem task = sample_problem(kinds[i / 2], on.type, size, i);
        const matrix found = matrix_zeros(on.type, task.data.rows, task.start.rows);
        assert_ok(kmcl_transform(model_of(task.start), data_of(on, task.data), found.values));
        for (size_t row = 0; row < found.rows; row++) {
            for (size_t cluster = 0; cluster < found.columns; cluster++) {
                const distance squared = reference_distance(task.data, row, task.start, cluster);
                assert_near(matrix_at(found, row, cluster),
                            ldexp(sqrt(squared.value), squared.shift / 2), 4 * epsilon_of(on.type));
            }
        }
    }
}

static void transform_gives_distances(rig on)
{
    check_distances(on, WIDE);
}

static void transform_of_short_rows(rig on)
{
    check_distances(on, NARROW);
}

static void score_is_the_inertia(rig on)
{
    for (sample_kind kind = 0; kind < SAMPLE_FAR_START; kind++) {
        problem task = sample_problem(kind, on.type, (shape){700, NARROW, 9}, kind);
        if (kind % 2)
            task.weights = sample_weights(kind % WEIGHT_KINDS, on.type, task.data.rows, kind);
        double inertia = -1;
        assert_ok(kmcl_score(model_of(task.start), data_of(on, task.data),
                             data_of(on, task.weights), nullptr, &inertia));
        assert_no_fault(nearness_fault(inertia, reference_assign(task).inertia, 0),
                        sample_name(kind));
    }
}

const test predict_tests[] = {
    TEST(a_row_ignores_the_others, EACH_OF_BOTH),  TEST(mixed_precision_is_float64, ONCE),
    TEST(transform_gives_distances, EACH_OF_BOTH), TEST(transform_of_short_rows, EACH_PRECISION),
    TEST(score_is_the_inertia, EACH_PRECISION),    {},
};
