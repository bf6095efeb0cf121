/* Cheap arithmetic may only rule centroids out, whatever the input. */
#include "groups.h"

#include <string.h>

static void every_kind_of_sample(rig on, shape size, size_t max_iter, const char *method)
{
    const char *settings = scoped_text("tol=0 max_iter=%zu labeling.method=%s", max_iter, method);
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        const problem task = sample_problem(kind, on.type, size, kind);
        if (memcmp(predict(on, model_of(task.start), task.data, settings),
                   reference_assign(task).labels, size.rows * sizeof(int32_t)) != 0)
            FAIL("predict mislabels \"%s\" with %zu features", sample_name(kind), size.features);
        const outcome found = fit(on, task, settings);
        assert_no_fault(outcome_difference(reference_fit(task, max_iter), found),
                        scoped_text("\"%s\" with %zu features", sample_name(kind), size.features));
        assert_string_equal(found.summary->plan.labeling, method);
    }
}

static void direct(rig on)
{
    every_kind_of_sample(on, (shape){1009, NARROW, 50}, 8, "direct");
    every_kind_of_sample(on, (shape){503, WIDE, 50}, 4, "direct");
}

/* With many clusters, the lists of cells and of blocks overflow. */
static void grid(rig on)
{
    every_kind_of_sample(on, (shape){4501, NARROW, 20}, 8, "grid");
    every_kind_of_sample(on, (shape){1009, NARROW, 250}, 4, "grid");
    on.max_buffer = 65536;
    fit_as_reference(on, sample_problem(SAMPLE_BLOBS, on.type, (shape){20011, NARROW, 50}, 1), 6,
                     "labeling.method=grid");
}

static void sketch(rig on)
{
    every_kind_of_sample(on, (shape){1009, NARROW, 50}, 8, "sketch");
    every_kind_of_sample(on, (shape){1009, WIDE, 70}, 6, "sketch");
}

static void projected(rig on)
{
    every_kind_of_sample(on, (shape){1009, WIDE, 70}, 6, "projected");
}

static bool has_launched(outcome found, const char *kernel)
{
    for (size_t i = 0; i < found.summary->measurement_count; i++)
        if (strcmp(found.summary->measurements[i].kernel, kernel) == 0)
            return true;
    return false;
}

/* Long enough for most rows to settle, and large enough that a CPU then skips them. */
static void every_kind_through_the_sieve(rig on, shape size, size_t max_iter, const char *method)
{
    const char *settings = scoped_text("labeling.method=%s", method);
    every_kind_of_sample(on, size, max_iter, method);
    const problem task = sample_problem(SAMPLE_NORMAL, on.type, size, 1);
    const outcome found = fit_as_reference(on, task, 4 * max_iter,
                                           scoped_text("%s output.measurements=true", settings));
    assert_true(runs_gpu_kernels(on) || has_launched(found, "plan_sieve"));
    on.max_buffer = 32768;
    fit_as_reference(on, task, 4 * max_iter, settings);
}

static void settled_rows_are_skipped(rig on)
{
    every_kind_through_the_sieve(on, (shape){4501, NARROW, 200}, 10, "direct");
    every_kind_through_the_sieve(on, (shape){1009, WIDE, 70}, 8, "direct");
    every_kind_through_the_sieve(on, (shape){1009, WIDE, 270}, 5, "sketch");
    every_kind_through_the_sieve(on, (shape){1409, WIDE, 270}, 5, "projected");
}

/* A CPU then keeps only the minima of groups of panels. */
static void many_short_centroids(rig on)
{
    every_kind_through_the_sieve(on, (shape){2301, NARROW, 1540}, 4, "sketch");
}

/* Means of long rows lie near the origin, where a CPU rounds them to a finer grid. */
static void few_long_centroids(rig on)
{
    every_kind_through_the_sieve(on, (shape){2001, 128, 7}, 14, "sketch");
}

/* A GPU does not hold them in registers, and bounds their scores more tightly. */
static void long_sketches(rig on)
{
    every_kind_of_sample(on, (shape){2001, 202, 7}, 6, "sketch");
    every_kind_of_sample(on, (shape){701, 202, 270}, 3, "sketch");
}

/* A GPU then settles so few rows from their last labels, with no search. */
static void thousands_of_centroids(rig on)
{
    const sample_kind kinds[] = {SAMPLE_NORMAL, SAMPLE_HEAVY_TAILS, SAMPLE_GRID,
                                 SAMPLE_DISTANT_GROUPS};
    for (size_t i = 0; i < COUNT(kinds); i++)
        fit_as_reference(on, sample_problem(kinds[i], on.type, (shape){5003, NARROW, 2053}, i), 2,
                         "labeling.method=sketch");
}

/* A CPU then bounds each pair of a row and a centroid. */
static const shape paired = {1109, 300, 270};

static void many_long_centroids(rig on)
{
    every_kind_through_the_sieve(on, paired, 4, "sketch");
}

static void bounds_on_pairs_outlive_restarts_and_refining(rig on)
{
    fit_as_reference(on, sample_problem(SAMPLE_BLOBS, on.type, paired, 1), 9,
                     "labeling.method=sketch");
    const problem task = {.data = sample_problem(SAMPLE_FEW_AXES, on.type, paired, 1).data};
    const char *settings = "clusters=270 n_init=2 labeling.method=";
    assert_same(fit(on, task, scoped_text("%sdirect", settings)),
                fit(on, task, scoped_text("%ssketch", settings)));
}

/* The reference would take too long. */
static void every_kind_as_direct(rig on, shape size, const char *method)
{
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        const problem task = sample_problem(kind, on.type, size, kind);
        const char *settings = "tol=0 max_iter=3 labeling.method=";
        assert_no_fault(outcome_difference(fit(on, task, scoped_text("%sdirect", settings)),
                                           fit(on, task, scoped_text("%s%s", settings, method))),
                        scoped_text("\"%s\" with %zu features", sample_name(kind), size.features));
    }
}

/* With so many centroids and rows, a CPU passes over panels by their boxes. */
static const shape boxed_sketches = {62411, NARROW, 3900};
static const shape boxed_projections = {20011, WIDE, 1250};

static void boxes_around_panels(rig on)
{
    every_kind_as_direct(on, boxed_sketches, "sketch");
    every_kind_as_direct(on, boxed_projections, "projected");
}

/* The sieve sets the movers apart, and `predict` has no sieve. */
static void boxes_with_movers_and_without(rig on)
{
    const problem task = {.data =
                              sample_problem(SAMPLE_FEW_AXES, on.type, boxed_projections, 1).data};
    const char *settings = scoped_text("clusters=%zu labeling.method=", boxed_projections.clusters);
    const outcome expected = fit(on, task, scoped_text("%ssketch", settings));
    assert_same(expected, fit(on, task, scoped_text("%sprojected", settings)));
    assert_memory_equal(
        predict(on, model_of(expected.centroids), task.data, "labeling.method=projected"),
        expected.labels, task.data.rows * sizeof(int32_t));
}

/* Rows lie within a few rounding steps of the plane between two centroids. */
static void rows_on_a_boundary(rig on)
{
    const problem task = sample_problem(SAMPLE_FEW_AXES, on.type, (shape){4001, WIDE, 2}, 1);
    uint64_t seed = 2;
    for (size_t row = 0; row < task.data.rows; row++) {
        const double share = 0.5 + 3 * epsilon_of(on.type) * random_normal(&seed);
        for (size_t j = 0; j < WIDE; j++)
            matrix_set(task.data, row, j,
                       share * matrix_at(task.start, 0, j) +
                           (1 - share) * matrix_at(task.start, 1, j));
    }
    assert_in_range(reference_assign(task).masses[0], 1000, 3000);
    for (const char *const *method = labeling_methods(WIDE); *method; method++)
        fit_as_reference(on, task, 1, scoped_text("labeling.method=%s", *method));
}

static void with_each_pipeline(rig on)
{
    problem task = sample_problem(SAMPLE_FEW_AXES, on.type, (shape){2003, WIDE, 9}, 1);
    task.weights = sample_weights(WEIGHTS_COUNTS, on.type, task.data.rows, 1);
    for (const char *const *method = labeling_methods(WIDE); *method; method++) {
        const char *settings = scoped_text("labeling.method=%s strategy=part_global", *method);
        fit_as_reference(on, task, 9, scoped_text("%s pipeline=three_stage", settings));
        const char *fused = scoped_text("%s pipeline=fused", settings);
        if (runs_gpu_kernels(on) && strcmp(*method, "direct") != 0)
            assert_refused(try_fit(on, task, fused, nullptr), KMCL_ERROR_OPTION, "fused", *method);
        else
            assert_string_equal(fit_as_reference(on, task, 9, fused).summary->plan.pipeline,
                                "fused");
    }
}

static void methods_need_their_features(rig on)
{
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){100, 31, 5}, 1);
    assert_refused(try_fit(on, task, "labeling.method=projected", nullptr), KMCL_ERROR_OPTION,
                   "projected", "32");
    assert_refused(try_fit(on, task, "labeling.method=grid", nullptr), KMCL_ERROR_OPTION, "grid",
                   "at most 8");
}

/* Large enough that `auto` has a reason to pick a filter. */
static void whatever_auto_picks(rig on)
{
    const sample_kind kinds[] = {SAMPLE_NORMAL, SAMPLE_FEW_AXES, SAMPLE_DISTANT_GROUPS};
    for (size_t i = 0; i < COUNT(kinds); i++)
        fit_as_reference(on, sample_problem(kinds[i], on.type, (shape){12007, 128, 300}, i), 3, "");
}

static void a_grid_is_kept_only_where_it_pays(rig on)
{
    const problem task = sample_problem(SAMPLE_NORMAL, on.type, (shape){300007, NARROW, 3000}, 1);
    const char *settings = "tol=0 max_iter=10 output.measurements=true";
    const outcome found = fit(on, task, settings);
    assert_true(runs_gpu_kernels(on) || has_launched(found, "label_by_grid"));
    assert_same(fit(on, task, scoped_text("%s labeling.method=direct", settings)), found);

    /* Each of a few groups is far smaller than a cell, and has hundreds of centroids. */
    for (size_t j = 0; j < NARROW; j++) {
        for (size_t row = 0; row < task.data.rows; row++)
            matrix_set(task.data, row, j, matrix_at(task.data, row, j) + 1e4 * (double)(row % 5));
        for (size_t row = 0; row < task.start.rows; row++)
            matrix_set(task.start, row, j, matrix_at(task.data, row, j));
    }
    const outcome grouped = fit(on, task, settings);
    assert_true(runs_gpu_kernels(on) || has_launched(grouped, "tally_lists"));
    assert_false(has_launched(grouped, "label_by_grid"));

    /* The same, once the clusters of a start that lay far off have been refilled. */
    for (size_t j = 0; j < NARROW; j++)
        for (size_t row = 0; row < task.start.rows; row++)
            matrix_set(task.start, row, j, -1e6 - 1e3 * (double)row);
    const outcome dropped = fit(on, task, settings);
    assert_true(runs_gpu_kernels(on) || has_launched(dropped, "label_by_grid"));
    assert_string_not_equal(dropped.summary->plan.labeling, "grid");
    assert_same(fit(on, task, scoped_text("%s labeling.method=direct", settings)), dropped);
    assert_same(dropped, fit(on, task, "tol=0 max_iter=10"));
}

/* A projection rules out most of the start, which lies far off, but not the rows that refill it. */
static void a_filter_that_stops_paying_is_dropped(rig on)
{
    const problem task = sample_problem(SAMPLE_NORMAL, on.type, (shape){20011, 128, 600}, 1);
    for (size_t row = 0; row < task.data.rows; row += 2)
        matrix_set(task.data, row, 0, matrix_at(task.data, row, 0) + 60);
    for (size_t cluster = 0; cluster < task.start.rows; cluster++)
        matrix_set(task.start, cluster, 0, cluster < 4 ? 0 : cluster < 8 ? 60 : -100);
    const char *settings = "tol=0 max_iter=12 output.measurements=true";
    const outcome found = fit(on, task, settings);
    assert_same(fit(on, task, scoped_text("%s labeling.method=sketch", settings)), found);
    if (!runs_gpu_kernels(on)) {
        assert_true(has_launched(found, "project_points"));
        assert_string_equal(found.summary->plan.labeling, "sketch");
    }
}

const test labeling_tests[] = {
    TEST(direct, EACH_OF_BOTH | ON_PORTABLE_CPU),
    TEST(grid, EACH_OF_BOTH | ON_PORTABLE_CPU),
    TEST(sketch, EACH_OF_BOTH | ON_PORTABLE_CPU),
    TEST(projected, EACH_OF_BOTH | ON_PORTABLE_CPU),
    TEST(settled_rows_are_skipped, ONCE),
    TEST(many_short_centroids, ONCE),
    TEST(few_long_centroids, EACH_PRECISION),
    TEST(many_long_centroids, EACH_PRECISION | ON_PORTABLE_CPU),
    TEST(bounds_on_pairs_outlive_restarts_and_refining, ONCE),
    TEST(boxes_around_panels, ONCE),
    TEST(boxes_with_movers_and_without, ONCE | ON_PORTABLE_CPU),
    TEST(long_sketches, EACH_PRECISION),
    TEST(thousands_of_centroids, EACH_FAMILY),
    TEST(rows_on_a_boundary, EACH_OF_BOTH),
    TEST(with_each_pipeline, EACH_FAMILY),
    TEST(methods_need_their_features, EACH_FAMILY),
    TEST(whatever_auto_picks, ONCE),
    TEST(a_grid_is_kept_only_where_it_pays, ONCE),
    TEST(a_filter_that_stops_paying_is_dropped, ONCE),
    {},
};
