/* Stopping, restarts, scaling, progress and measurements. */
#include "groups.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

static problem slow_to_converge(rig on)
{
    return sample_problem(SAMPLE_NORMAL, on.type, (shape){900, NARROW, 11}, 1);
}

static double mean_variance(matrix data)
{
    double total = 0;
    for (size_t j = 0; j < data.columns; j++) {
        double sum = 0;
        double squares = 0;
        for (size_t row = 0; row < data.rows; row++) {
            sum += matrix_at(data, row, j);
            squares += pow(matrix_at(data, row, j), 2);
        }
        total += squares / (double)data.rows - pow(sum / (double)data.rows, 2);
    }
    return total / (double)data.columns;
}

static double squared_shift(matrix from, matrix to)
{
    double sum = 0;
    for (size_t cluster = 0; cluster < from.rows; cluster++)
        for (size_t j = 0; j < from.columns; j++)
            sum += pow(matrix_at(to, cluster, j) - matrix_at(from, cluster, j), 2);
    return sum;
}

/* A `tol` just above the fourth iteration's shift stops there, and one just below does not. */
static void tol_is_relative_to_the_variance(rig on)
{
    const problem task = slow_to_converge(on);
    outcome expected = reference_fit(task, 4);
    const double shift = squared_shift(reference_fit(task, 3).centroids, expected.centroids);
    const double tol = shift / mean_variance(task.data);
    expected.converged = true;
    assert_same(expected, fit(on, task, scoped_text("tol=%.9f", tol * 1.01)));
    assert_true(fit(on, task, scoped_text("tol=%.9f", tol * 0.99)).iterations > 4);
}

static void units_do_not_change_when_it_stops(rig on)
{
    const problem task = slow_to_converge(on);
    const outcome expected = fit(on, task, "tol=0.01");
    const int reach = on.type == KMCL_FLOAT32 ? 100 : 500;
    const int exponents[] = {reach, -reach, on.type == KMCL_FLOAT32 ? -60 : -900};
    for (size_t i = 0; i < COUNT(exponents); i++) {
        const matrix scaled = matrix_convert(task.data, on.type);
        for (size_t row = 0; row < scaled.rows; row++)
            for (size_t j = 0; j < NARROW; j++)
                matrix_set(scaled, row, j, ldexp(matrix_at(scaled, row, j), exponents[i]));
        const problem rescaled = {.data = scaled, .start = matrix_rows(scaled, 0, task.start.rows)};
        const outcome found = fit(on, rescaled, "tol=0.01");
        assert_int_equal(found.iterations, expected.iterations);
        assert_memory_equal(found.labels, expected.labels, scaled.rows * sizeof(int32_t));
    }
}

/* A device that runs ahead of the host must still stop at the right iteration. */
static void every_max_iter(rig on)
{
    const problem task = slow_to_converge(on);
    const size_t needed = reference_fit(task, 300).iterations;
    for (size_t max_iter = 1; max_iter <= needed + 2; max_iter++)
        assert_int_equal(fit_as_reference(on, task, max_iter, "").converged, max_iter >= needed);
}

static void moved_rows_are_counted(rig on)
{
    const problem task = slow_to_converge(on);
    const uint64_t *moved = fit(on, task, "tol=0 max_iter=6").summary->moved;
    for (size_t iteration = 1; iteration < 6; iteration++) {
        const int32_t *before = reference_fit(task, iteration - 1).labels;
        const int32_t *after = reference_fit(task, iteration).labels;
        size_t changed = 0;
        for (size_t row = 0; row < task.data.rows; row++)
            changed += before[row] != after[row];
        assert_int_equal(moved[iteration], changed);
    }
}

static void the_first_best_restart_wins(rig on)
{
    const problem task = {.data = slow_to_converge(on).data};
    size_t improvements = 0;
    outcome best = fit(on, task, "clusters=30 init=random");
    for (int runs = 2; runs <= 12; runs++) {
        const outcome found = fit(on, task, scoped_text("clusters=30 init=random n_init=%d", runs));
        if (found.inertia < best.inertia) {
            best = found;
            improvements++;
        }
        assert_same(best, found);
    }
    assert_true(improvements > 0);

    const outcome assigned =
        reference_assign((problem){.data = task.data, .start = best.centroids});
    assert_memory_equal(best.labels, assigned.labels, task.data.rows * sizeof(int32_t));
    assert_memory_equal(best.masses, assigned.masses, 30 * sizeof(double));
    assert_near(best.inertia, assigned.inertia, 0);
}

static matrix apply_scaling(matrix values, kmcl_scaling scaling)
{
    const matrix scaled = matrix_convert(values, values.type);
    for (size_t row = 0; row < values.rows; row++)
        for (size_t j = 0; j < values.columns; j++)
            matrix_set(scaled, row, j,
                       (matrix_at(values, row, j) - scaling.offset[j]) / scaling.scale[j]);
    return scaled;
}

static void scaling_applies_to_fit_and_model(rig on)
{
    problem task = slow_to_converge(on);
    task.scaling = (kmcl_scaling){(double[]){0.1, -3, 0}, (double[]){0.01, 7, 0.3}};
    const outcome found = fit(on, task, "tol=0");
    const outcome expected =
        reference_fit((problem){.data = apply_scaling(task.data, task.scaling),
                                .start = apply_scaling(task.start, task.scaling)},
                      300);
    const size_t label_bytes = task.data.rows * sizeof(int32_t);
    assert_memory_equal(found.labels, expected.labels, label_bytes);
    assert_near(found.inertia, expected.inertia, 8 * epsilon_of(on.type));
    assert_true(squared_shift(apply_scaling(found.centroids, task.scaling), expected.centroids) <
                pow(1000 * epsilon_of(on.type), 2));

    assert_memory_equal(kmcl_model_scaling(found.model).scale, task.scaling.scale,
                        NARROW * sizeof(double));
    assert_memory_equal(predict(on, found.model, task.data, ""), found.labels, label_bytes);
    double inertia = 0;
    assert_ok(kmcl_score(found.model, data_of(on, task.data), nullptr, nullptr, &inertia));
    assert_near(inertia, found.inertia, 0);

    task.scaling.scale = (double[]){1, 0, 1};
    assert_refused(try_fit(on, task, "", nullptr), KMCL_ERROR_INPUT, "scal");
}

typedef struct watcher {
    size_t calls[KMCL_STAGE_REFINING + 1];
    size_t last_iteration;
    int cancel_in; /* a stage, or -1 */
} watcher;

static bool watch(const kmcl_progress *progress, void *user)
{
    watcher *seen = user;
    seen->calls[progress->stage]++;
    if (progress->stage == KMCL_STAGE_ITERATING)
        seen->last_iteration = progress->step;
    return (int)progress->stage != seen->cancel_in;
}

static void progress_reports_and_cancels(rig on)
{
    const problem task = {.data = slow_to_converge(on).data};
    const kmcl_data *data = data_of(on, task.data);
    kmcl_result *result = nullptr;
    watcher seen;
    const kmcl_fit_extras extras = {.progress = watch, .user = &seen};
    for (int stage = KMCL_STAGE_SEEDING; stage <= KMCL_STAGE_REFINING; stage++) {
        seen = (watcher){.cancel_in = stage};
        const kmcl_options *options =
            options_of(stage == KMCL_STAGE_BATCHES ? "algorithm=minibatch batch_size=9" : "");
        assert_int_equal(kmcl_fit(data, options, &extras, &result), KMCL_CANCELLED);
        assert_null(result);
        assert_int_equal(seen.calls[stage], 1);
    }
    seen = (watcher){.cancel_in = -1};
    assert_ok(kmcl_fit(data, nullptr, &extras, &result));
    const outcome found = outcome_of(result);
    assert_same(fit(on, task, ""), found);
    assert_int_equal(seen.calls[KMCL_STAGE_ITERATING], found.iterations);
    assert_int_equal(seen.last_iteration, found.iterations);
}

static void measurements_are_opt_in(rig on)
{
    const problem task = slow_to_converge(on);
    assert_int_equal(fit(on, task, "").summary->measurement_count, 0);
    const kmcl_summary *summary = fit_as_reference(on, task, 4, "output.measurements=true").summary;
    unsigned iterations_seen = 0;
    double seconds = 0;
    for (size_t i = 0; i < summary->measurement_count; i++) {
        const kmcl_measurement launch = summary->measurements[i];
        assert_true(strlen(launch.kernel) > 0 && launch.global_size > 0 && launch.seconds >= 0);
        assert_in_range(launch.iteration, 0, 5);
        iterations_seen |= 1U << launch.iteration;
        seconds += launch.seconds;
    }
    assert_int_equal(iterations_seen & 0x1e, 0x1e);
    assert_true(seconds > 0);
}

typedef struct threaded_fit {
    pthread_t thread;
    const kmcl_data *data;
    const kmcl_options *options;
    kmcl_result *result;
} threaded_fit;

static void *fit_in_thread(void *argument)
{
    threaded_fit *job = argument;
    kmcl_fit(job->data, job->options, nullptr, &job->result);
    return nullptr;
}

static void threads_share_a_context(rig on)
{
    const problem task = {.data = slow_to_converge(on).data};
    const kmcl_data *data = data_of(on, task.data);
    threaded_fit jobs[6];
    for (size_t i = 0; i < COUNT(jobs); i++) {
        jobs[i] = (threaded_fit){.data = data, .options = options_of(scoped_text("seed=%zu", i))};
        assert_int_equal(pthread_create(&jobs[i].thread, nullptr, fit_in_thread, &jobs[i]), 0);
    }
    for (size_t i = 0; i < COUNT(jobs); i++)
        pthread_join(jobs[i].thread, nullptr);
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_non_null(jobs[i].result);
        assert_same(fit(on, task, scoped_text("seed=%zu", i)), outcome_of(jobs[i].result));
    }
}

const test fit_tests[] = {
    TEST(tol_is_relative_to_the_variance, EACH_OF_BOTH),
    TEST(units_do_not_change_when_it_stops, EACH_PRECISION),
    TEST(every_max_iter, EACH_FAMILY),
    TEST(moved_rows_are_counted, EACH_FAMILY),
    TEST(the_first_best_restart_wins, EACH_FAMILY),
    TEST(scaling_applies_to_fit_and_model, EACH_PRECISION),
    TEST(progress_reports_and_cancels, EACH_FAMILY),
    TEST(measurements_are_opt_in, EACH_FAMILY),
    TEST(threads_share_a_context, ONCE),
    {},
};
