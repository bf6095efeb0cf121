/* Bad input gets an error that names the cause, and the handles stay usable. */
#include "groups.h"

#include <kmeans_cl/tune.h>

#include <math.h>

static const double not_finite[] = {NAN, INFINITY, -INFINITY};

static problem valid_problem(rig on)
{
    return sample_problem(SAMPLE_BLOBS, on.type, (shape){1009, NARROW, 7}, 1);
}

static void not_finite_data(rig on)
{
    const size_t max_buffers[] = {0, 4096};
    for (size_t i = 0; i < COUNT(not_finite) * COUNT(max_buffers); i++) {
        on.max_buffer = max_buffers[i % COUNT(max_buffers)];
        const problem task = valid_problem(on);
        matrix_set(task.data, 1008, 2, not_finite[i % COUNT(not_finite)]);
        const kmcl_model *model = model_of(task.start);
        const kmcl_data *data = data_of(on, task.data);
        void *output = scoped_array(task.data.rows * task.start.rows, sizeof(double));

        assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "row 1008", "column 2");
        assert_refused(try_fit(on, (problem){.data = task.data}, "", nullptr), KMCL_ERROR_INPUT,
                       "row 1008", "column 2");
        assert_refused(kmcl_predict(model, data, nullptr, output), KMCL_ERROR_INPUT, "row 1008",
                       "column 2");
        assert_refused(kmcl_transform(model, data, output), KMCL_ERROR_INPUT, "row 1008",
                       "column 2");
        assert_refused(kmcl_score(model, data, nullptr, nullptr, output), KMCL_ERROR_INPUT,
                       "row 1008", "column 2");
    }
    fit_as_reference(on, valid_problem(on), 3, "");
}

static void not_finite_in_every_labeling_method(rig on)
{
    for (size_t i = 0; i < COUNT(not_finite); i++) {
        const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){500, WIDE, 20}, 1);
        matrix_set(task.data, 499, 0, NAN);
        matrix_set(task.data, 321, WIDE - 1, not_finite[i]);
        int32_t *labels = scoped_array(task.data.rows, sizeof(int32_t));
        for (const char *const *method = labeling_methods(WIDE); *method; method++) {
            const char *settings = scoped_text("labeling.method=%s", *method);
            assert_refused(try_fit(on, task, settings, nullptr), KMCL_ERROR_INPUT, "row 321",
                           "column 36");
            assert_refused(kmcl_predict(model_of(task.start), data_of(on, task.data),
                                        options_of(settings), labels),
                           KMCL_ERROR_INPUT, "row 321", "column 36");
        }
    }
}

/* A CPU plans a prediction from a sample of rows that it has not checked yet. */
static void not_finite_in_most_rows(rig on)
{
    const size_t widths[] = {NARROW, WIDE};
    for (size_t i = 0; i < COUNT(not_finite) * COUNT(widths); i++) {
        const size_t width = widths[i % COUNT(widths)];
        const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){500, width, 20}, 1);
        for (size_t row = 7; row < task.data.rows; row++)
            matrix_set(task.data, row, 1, not_finite[i % COUNT(not_finite)]);
        int32_t *labels = scoped_array(task.data.rows, sizeof(int32_t));
        for (const char *const *method = labeling_methods(width); *method; method++) {
            labels[0] = -1;
            assert_refused(kmcl_predict(model_of(task.start), data_of(on, task.data),
                                        options_of(scoped_text("labeling.method=%s", *method)),
                                        labels),
                           KMCL_ERROR_INPUT, "row 7", "column 1");
            assert_int_equal(labels[0], -1);
        }
    }
}

static void not_finite_start(rig on)
{
    for (size_t i = 0; i < COUNT(not_finite); i++) {
        const matrix start = valid_problem(on).start;
        matrix_set(start, 6, 1, not_finite[i]);
        kmcl_model *model = nullptr;
        assert_refused(kmcl_model_create(start.values, kmcl_row_major(on.type, 7, NARROW), &model),
                       KMCL_ERROR_INPUT, "row 6", "column 1");
        assert_null(model);
    }
}

static void bad_weights(rig on)
{
    problem task = valid_problem(on);
    const double bad[] = {NAN, INFINITY, -INFINITY, -1, -1e-40};
    for (size_t i = 0; i < COUNT(bad); i++) {
        task.weights = sample_weights(WEIGHTS_COUNTS, on.type, task.data.rows, 1);
        matrix_set(task.weights, 1008, 0, bad[i]);
        assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "weight", "row 1008");
    }
    task.weights = matrix_zeros(on.type, task.data.rows, 1);
    assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "weight", "zero");
    task.weights = COLUMN(on.type, 1, 2, 3);
    assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "weight", "1009");
    task.weights = task.data;
    assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "weight");
}

static void too_few_points(rig on)
{
    const matrix values = COLUMN(on.type, 1, 3);
    const kmcl_data *data = data_of(on, values);
    kmcl_result *result = nullptr;
    const double build_seconds = kmcl_context_build_seconds(context_of(on));
    assert_refused(kmcl_fit(data, options_of("clusters=8"), nullptr, &result), KMCL_ERROR_INPUT,
                   "2", "8");
    assert_null(result);
    assert_near(kmcl_context_build_seconds(context_of(on)), build_seconds, 0);
    assert_refused(kmcl_options_set(options_of(""), "clusters", "0"), KMCL_ERROR_OPTION,
                   "clusters");

    kmcl_data *nothing = nullptr;
    assert_refused(kmcl_data_from_host(context_of(on), values.values, kmcl_row_major(on.type, 1, 0),
                                       nullptr, &nothing),
                   KMCL_ERROR_INPUT, "columns");
    assert_null(nothing);
    const kmcl_data *no_rows = data_of(on, matrix_rows(values, 0, 0));
    int32_t label = 0;
    assert_refused(kmcl_fit(no_rows, nullptr, nullptr, &result), KMCL_ERROR_INPUT, "rows", "has 0");
    assert_refused(kmcl_predict(model_of(values), no_rows, nullptr, &label), KMCL_ERROR_INPUT,
                   "no rows");
    assert_refused(kmcl_tune(no_rows, nullptr, nullptr, nullptr, nullptr, nullptr),
                   KMCL_ERROR_INPUT, "no rows");
    assert_ok(kmcl_fit(data, options_of("clusters=1"), nullptr, &result));
    assert_near(outcome_of(result).inertia, 2, 0);
}

static void shapes_that_disagree(rig on)
{
    problem task = valid_problem(on);
    assert_int_not_equal(try_fit(on, task, "clusters=6", nullptr), KMCL_OK);
    assert_int_equal(fit(on, task, "clusters=7").centroids.rows, 7);

    task.start = COLUMN(on.type, 1, 2);
    int32_t *labels = scoped_array(task.data.rows, sizeof(int32_t));
    assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "1", "3");
    assert_refused(kmcl_predict(model_of(task.start), data_of(on, task.data), nullptr, labels),
                   KMCL_ERROR_INPUT, "1", "3");
}

static void weights_on_another_context(rig on)
{
    const matrix values = COLUMN(on.type, 1, 3);
    const kmcl_data *data = data_of(on, values);
    on.max_buffer = 4096;
    const kmcl_fit_extras extras = {.weights = data_of(on, values)};
    kmcl_result *result = nullptr;
    assert_refused(kmcl_fit(data, options_of("clusters=1"), &extras, &result), KMCL_ERROR_INPUT,
                   "context");
}

static void null_arguments(rig on)
{
    const problem task = valid_problem(on);
    const kmcl_data *data = data_of(on, task.data);
    kmcl_result *result = nullptr;
    assert_refused(kmcl_fit(nullptr, nullptr, nullptr, &result), KMCL_ERROR_INPUT, "NULL");
    assert_refused(kmcl_fit(data, nullptr, nullptr, nullptr), KMCL_ERROR_INPUT, "NULL");
    assert_refused(kmcl_predict(model_of(task.start), data, nullptr, nullptr), KMCL_ERROR_INPUT,
                   "NULL");
    assert_refused(kmcl_transform(nullptr, data, task.data.values), KMCL_ERROR_INPUT, "NULL");
    kmcl_result_free(nullptr);
    kmcl_data_free(nullptr);
    kmcl_context_free(nullptr);
}

const test refusal_tests[] = {
    TEST(not_finite_data, EACH_PRECISION),
    TEST(not_finite_in_every_labeling_method, EACH_FAMILY),
    TEST(not_finite_in_most_rows, EACH_PRECISION),
    TEST(not_finite_start, EACH_PRECISION),
    TEST(bad_weights, EACH_PRECISION),
    TEST(too_few_points, EACH_PRECISION),
    TEST(shapes_that_disagree, ONCE),
    TEST(weights_on_another_context, ONCE),
    TEST(null_arguments, ONCE),
    {},
};
