/* Refining: it finds what Lloyd's loop misses, never loses, and repeats everywhere. */
#include "groups.h"

#include <math.h>

constexpr int GROUPS = 24;
constexpr int GROUP_ROWS = 100;

/* Tight groups along a line. */
static problem groups_of_size(kmcl_type type, double unit, size_t rows)
{
    uint64_t noise = 1;
    const problem task = {.data = matrix_zeros(type, GROUPS * rows, 1)};
    for (size_t row = 0; row < task.data.rows; row++)
        matrix_set(task.data, row, 0, unit * (20 * (double)(row % GROUPS) + random_normal(&noise)));
    return task;
}

static problem groups_of(kmcl_type type, double unit)
{
    return groups_of_size(type, unit, GROUP_ROWS);
}

static bool finds_every_group(outcome found)
{
    for (size_t cluster = 0; cluster < GROUPS; cluster++)
        if (found.masses[cluster] * GROUPS != (double)found.summary->points)
            return false;
    return true;
}

static void mends_a_poor_start(rig on)
{
    const double units[] = {1, on.type == KMCL_FLOAT32 ? 1e25 : 1e140,
                            on.type == KMCL_FLOAT32 ? 1e-30 : 1e-140};
    for (size_t seed = 0; seed < 12; seed++) {
        const problem task = groups_of(on.type, units[seed % COUNT(units)]);
        const char *settings = scoped_text("clusters=%d init=random seed=%zu", GROUPS, seed);
        const outcome plain = fit(on, task, scoped_text("%s refine=none", settings));
        const outcome refined = fit(on, task, settings);
        assert_false(finds_every_group(plain));
        assert_int_equal(plain.summary->refinement.trials, 0);
        assert_true(finds_every_group(refined));
        assert_true(refined.converged);
        assert_int_equal(refined.iterations, plain.iterations);
        assert_near(refined.summary->refinement.inertia_before, plain.inertia, 0);
        assert_in_range(refined.summary->refinement.kept, 1, refined.summary->refinement.trials);
    }
}

/* The survey of so many rows is a sample, which chunks must not shift. */
static void mends_a_poor_start_among_many_rows(rig on)
{
    const problem task = groups_of_size(on.type, 1, 3001);
    const outcome found = fit(on, task, "clusters=24 init=random");
    assert_true(found.summary->refinement.kept > 0);
    assert_true(finds_every_group(found));
    on.max_buffer = 50001;
    assert_same(found, fit(on, task, "clusters=24 init=random"));
}

static void a_row_that_the_sample_misses_is_found(rig on)
{
    const problem task = groups_of_size(on.type, 1, 20001);
    const size_t far_row = 12345;
    matrix_set(task.data, far_row, 0, 5000);
    for (size_t seed = 0; seed < 4; seed++) {
        const outcome found =
            fit(on, task, scoped_text("clusters=%d init=random seed=%zu", GROUPS + 1, seed));
        assert_near(found.masses[found.labels[far_row]], 1, 0);
    }
}

static void a_clear_answer_costs_no_iteration(rig on)
{
    const outcome found = fit(on, groups_of(on.type, 1), "clusters=24");
    assert_true(finds_every_group(found));
    assert_true(found.summary->refinement.trials > 0);
    assert_int_equal(found.summary->refinement.iterations, 0);
}

static void a_given_start_is_refined_only_on_request(rig on)
{
    problem task = groups_of(on.type, 1);
    task.start = matrix_zeros(on.type, GROUPS, 1);
    for (size_t cluster = 0; cluster < GROUPS; cluster++)
        matrix_set(task.start, cluster, 0, (double)cluster / 10);
    const outcome plain = fit_as_reference(on, task, 300, "");
    assert_int_equal(plain.summary->refinement.trials, 0);
    assert_false(finds_every_group(plain));
    assert_true(finds_every_group(fit(on, task, "refine=thorough")));
}

static void an_unfinished_run_is_left_alone(rig on)
{
    const outcome found = fit(on, groups_of(on.type, 1), "clusters=24 init=random max_iter=1");
    assert_false(found.converged);
    assert_int_equal(found.summary->refinement.trials, 0);
}

/* The labels, masses and inertia are the reference's for the centroids, whichever trial won. */
static void never_loses_and_repeats_everywhere(rig on)
{
    const sample_kind kinds[] = {SAMPLE_BLOBS, SAMPLE_HEAVY_TAILS,  SAMPLE_GRID,
                                 SAMPLE_HUGE,  SAMPLE_FEW_DISTINCT, SAMPLE_ROW_SCALES};
    size_t kept = 0;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const bool weighted = i % 3 == 0;
        const shape size = {1009, weighted ? NARROW : WIDE, 0};
        problem task = {.data = sample_problem(kinds[i], on.type, size, i).data};
        if (weighted)
            task.weights = sample_weights((weight_kind)(i / 3), on.type, size.rows, i);
        const char *settings = scoped_text("clusters=24 init=random seed=%zu", i);
        const outcome found = fit((rig){.type = on.type}, task, settings);
        assert_true(found.inertia <= found.summary->refinement.inertia_before);
        kept += found.summary->refinement.kept;
        on.max_buffer = 50001;
        assert_same(found, fit(on, task, settings));

        task.start = found.centroids;
        outcome expected = reference_assign(task);
        expected.iterations = found.iterations;
        expected.converged = found.converged;
        assert_same(expected, found);
    }
    assert_true(kept > 0);
}

/* By dynamic programming over the sorted values. */
static double least_inertia(matrix sorted, size_t clusters)
{
    double *best = scoped_array(sorted.rows + 1, sizeof *best);
    for (size_t end = 1; end <= sorted.rows; end++)
        best[end] = INFINITY;
    for (size_t cluster = 0; cluster < clusters; cluster++)
        for (size_t end = sorted.rows; end > 0; end--) {
            double sum = 0, squares = 0;
            for (size_t first = end; first-- > 0;) {
                const double value = matrix_at(sorted, first, 0);
                sum += value;
                squares += value * value;
                best[end] =
                    fmin(best[end], best[first] + squares - sum * sum / (double)(end - first));
            }
        }
    return best[sorted.rows];
}

static void thorough_reaches_the_optimum_of_a_line(rig on)
{
    uint64_t noise = 2;
    const problem task = {.data = matrix_zeros(on.type, 120, 1)};
    for (size_t row = 1; row < task.data.rows; row++)
        matrix_set(task.data, row, 0,
                   matrix_at(task.data, row - 1, 0) + pow(random_uniform(&noise), 4));
    for (size_t clusters = 2; clusters <= 14; clusters += 3)
        assert_near(fit(on, task, scoped_text("clusters=%zu refine=thorough", clusters)).inertia,
                    least_inertia(task.data, clusters), 1e-5);
}

const test refine_tests[] = {
    TEST(mends_a_poor_start, EACH_PRECISION),
    TEST(mends_a_poor_start_among_many_rows, ONCE),
    TEST(a_row_that_the_sample_misses_is_found, ONCE),
    TEST(a_clear_answer_costs_no_iteration, ONCE),
    TEST(a_given_start_is_refined_only_on_request, ONCE),
    TEST(an_unfinished_run_is_left_alone, ONCE),
    TEST(never_loses_and_repeats_everywhere, EACH_OF_BOTH),
    TEST(thorough_reaches_the_optimum_of_a_line, ONCE),
    {},
};
