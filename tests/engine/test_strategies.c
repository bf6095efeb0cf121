/* A strategy, a pipeline or a launch size changes the time and nothing else. */
#include "groups.h"

#include <string.h>

static const char *const classic[] = {"global_atomic", "part_global", "part_local", "part_private"};
static const char *const pipelines[] = {"three_stage", "fused"};

static void the_registry_lists_them([[maybe_unused]] rig on)
{
    for (size_t i = 0; i < COUNT(classic); i++) {
        size_t index = 0;
        while (kmcl_strategy_at(index) && strcmp(kmcl_strategy_at(index)->name, classic[i]) != 0)
            index++;
        assert_non_null(kmcl_strategy_at(index));
        assert_true(strlen(kmcl_strategy_at(index)->description) > 0);
    }
    assert_refused(kmcl_options_set(options_of(""), "strategy", "part_locale"), KMCL_ERROR_OPTION,
                   "part_locale", classic[0], classic[1], classic[3]);
}

static const kmcl_summary *run_named(rig on, problem task, const char *strategy,
                                     const char *pipeline, const char *more)
{
    const kmcl_summary *summary =
        fit_as_reference(on, task, 4,
                         scoped_text("labeling.method=direct strategy=%s pipeline=%s %s", strategy,
                                     pipeline, more))
            .summary;
    assert_string_equal(summary->plan.mass_update, strategy);
    assert_string_equal(summary->plan.centroid_update, strategy);
    if (strcmp(pipeline, "auto") != 0)
        assert_string_equal(summary->plan.pipeline, pipeline);
    return summary;
}

static void run_all(rig on, problem task)
{
    for (size_t i = 0; kmcl_strategy_at(i); i++)
        run_named(on, task, kmcl_strategy_at(i)->name, "three_stage", "");
    for (size_t i = 0; i < COUNT(classic); i++)
        run_named(on, task, classic[i], "fused", "");
}

static void both_pipelines(rig on)
{
    const sample_kind kinds[] = {SAMPLE_BLOBS, SAMPLE_OUTLIERS, SAMPLE_DUPLICATE_START};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        on.max_buffer = kinds[i] == SAMPLE_DUPLICATE_START ? 50001 : 0;
        run_all(on, sample_problem(kinds[i], on.type, (shape){10007, NARROW, 7}, i));
    }
}

static void both_pipelines_weighted(rig on)
{
    for (weight_kind kind = 0; kind < WEIGHT_KINDS; kind++) {
        problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){5003, NARROW, 5}, kind);
        task.weights = sample_weights(kind, on.type, task.data.rows, kind);
        run_all(on, task);
    }
}

static void sums_of_every_magnitude(rig on)
{
    const problem task = sample_problem(SAMPLE_ROW_SCALES, on.type, (shape){3001, NARROW, 20}, 1);
    for (size_t i = 0; kmcl_strategy_at(i); i++)
        run_named(on, task, kmcl_strategy_at(i)->name, "three_stage", "");
}

static void mixed_strategies(rig on)
{
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){2003, NARROW, 7}, 1);
    for (size_t i = 0; i < COUNT(classic); i++) {
        const char *masses = classic[i];
        const char *sums = classic[(i + 1) % COUNT(classic)];
        const char *settings = scoped_text(
            "labeling.method=direct mass_update.strategy=%s centroid_update.strategy=%s", masses,
            sums);
        const kmcl_plan plan = fit_as_reference(on, task, 4, settings).summary->plan;
        assert_string_equal(plan.pipeline, "three_stage");
        assert_string_equal(plan.mass_update, masses);
        assert_string_equal(plan.centroid_update, sums);
        assert_refused(try_fit(on, task, scoped_text("%s pipeline=fused", settings), nullptr),
                       KMCL_ERROR_OPTION, "fused", "strateg");
    }
}

typedef struct launch {
    size_t global_size;
    size_t local_size;
    size_t vector_length;
} launch;

static const char *launch_settings(const char *update, launch size)
{
    return scoped_text("%s.global_size=%zu %s.local_size=%zu %s.vector_length=%zu", update,
                       size.global_size, update, size.local_size, update, size.vector_length);
}

static bool was_launched(const kmcl_summary *summary, const char *strategy, launch size)
{
    for (size_t i = 0; i < summary->measurement_count; i++) {
        const kmcl_measurement seen = summary->measurements[i];
        if (strcmp(seen.strategy, strategy) == 0 && seen.global_size == size.global_size &&
            seen.local_size == size.local_size && seen.vector_length == size.vector_length)
            return true;
    }
    return false;
}

static void launch_sizes(rig on)
{
    /* The last has more work-items than there are rows. */
    const launch sizes[] = {{1, 1, 1}, {35, 7, 4}, {2048, 32, 16}};
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){1531, NARROW, 7}, 1);
    for (size_t i = 0; i < COUNT(classic) * COUNT(pipelines); i++) {
        for (size_t j = 0; j < COUNT(sizes); j++) {
            const char *settings = scoped_text("output.measurements=true %s %s",
                                               launch_settings("mass_update", sizes[j]),
                                               launch_settings("centroid_update", sizes[j]));
            const kmcl_summary *summary =
                run_named(on, task, classic[i / 2], pipelines[i % 2], settings);
            if (!was_launched(summary, classic[i / 2], sizes[j]))
                FAIL("%s %s did not honour %s", classic[i / 2], pipelines[i % 2], settings);
        }
    }
}

static void two_launch_sizes_do_not_fuse(rig on)
{
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){1531, NARROW, 7}, 1);
    const char *sizes = scoped_text("%s %s", launch_settings("mass_update", (launch){35, 7, 4}),
                                    launch_settings("centroid_update", (launch){1, 1, 1}));
    assert_string_equal(run_named(on, task, "part_local", "auto", sizes)->plan.pipeline,
                        "three_stage");
    assert_refused(try_fit(on, task, scoped_text("pipeline=fused %s", sizes), nullptr),
                   KMCL_ERROR_OPTION, "fused");
    assert_refused(try_fit(on, task, "centroid_update.local_size=65536", nullptr),
                   KMCL_ERROR_OPTION, "local_size");
}

static void tiles_with_every_strategy(rig on, problem task)
{
    const outcome expected = reference_fit(task, 1);
    for (size_t i = 0; kmcl_strategy_at(i); i++) {
        const char *name = kmcl_strategy_at(i)->name;
        const outcome found =
            fit(on, task, scoped_text("tol=0 max_iter=1 labeling.method=direct strategy=%s", name));
        assert_no_fault(outcome_difference(expected, found), name);
        assert_string_equal(found.summary->plan.centroid_update, name);
    }
}

/* Somewhere among these, the table alone would fit in a GPU's local memory, but not beside what the
 * labeling keeps there. */
static void a_fused_table_shares_local_memory(rig on)
{
    for (size_t clusters = 260; clusters <= 560; clusters += 50) {
        const problem task =
            sample_problem(SAMPLE_BLOBS, on.type, (shape){1000, NARROW, clusters}, 1);
        fit_as_reference(on, task, 2, "labeling.method=direct pipeline=fused");
    }
}

static void large_tables_are_tiled(rig on)
{
    /* On a GPU, even the masses exceed local memory, or even one cluster's sums. */
    const problem many = sample_problem(SAMPLE_BLOBS, on.type, (shape){7100, NARROW, 7000}, 1);
    const problem wide = sample_problem(SAMPLE_BLOBS, on.type, (shape){50, 20000, 33}, 1);
    /* Values of every magnitude need wide sums: megabytes in all. */
    const problem deep = sample_problem(SAMPLE_ROW_SCALES, on.type, (shape){2100, WIDE, 2000}, 1);
    tiles_with_every_strategy(on, many);
    tiles_with_every_strategy(on, wide);
    tiles_with_every_strategy(on, deep);
    assert_refused(try_fit(on, wide, "strategy=part_local pipeline=fused", nullptr),
                   KMCL_ERROR_OPTION, "fused", "fit");
}

const test strategy_tests[] = {
    TEST(the_registry_lists_them, ONCE),
    TEST(a_fused_table_shares_local_memory, ON_NATIVE | ON_PORTABLE_GPU | IN_FLOAT32),
    TEST(both_pipelines, EACH_OF_BOTH),
    TEST(both_pipelines_weighted, EACH_OF_BOTH),
    TEST(sums_of_every_magnitude, EACH_OF_BOTH),
    TEST(mixed_strategies, EACH_FAMILY),
    TEST(launch_sizes, EACH_FAMILY),
    TEST(two_launch_sizes_do_not_fuse, EACH_FAMILY),
    TEST(large_tables_are_tiled, EACH_FAMILY),
    {},
};
