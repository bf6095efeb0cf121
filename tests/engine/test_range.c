/* Choosing from a range of clusters. tests/cli checks the silhouette's value. */
#include "groups.h"

#include <kmeans_cl/tune.h>

#include <math.h>

/* More rows than the silhouette's sample takes. */
static problem blobs(rig on)
{
    return (problem){.data =
                         sample_problem(SAMPLE_BLOBS, on.type, (shape){1500, NARROW, 4}, 1).data};
}

static void the_choice_is_a_plain_fit(rig on)
{
    const problem task = blobs(on);
    const char *common = "seed=5 n_init=3 output.measurements=true";
    const outcome chosen = fit(on, task, scoped_text("clusters=2..7 %s", common));
    const kmcl_summary *summary = chosen.summary;
    assert_int_equal(summary->candidate_count, 6);
    assert_int_equal(summary->silhouette_points, 1024);
    const kmcl_candidate *best = summary->candidates;
    for (size_t i = 0; i < summary->candidate_count; i++) {
        const kmcl_candidate *one = &summary->candidates[i];
        const outcome plain = fit(on, task, scoped_text("clusters=%zu %s", 2 + i, common));
        assert_int_equal(one->clusters, 2 + i);
        assert_near(one->inertia, plain.inertia, 0);
        assert_int_equal(plain.summary->candidate_count, 0);
        if (one->clusters == summary->clusters) {
            assert_same(plain, chosen);
            assert_in_range(summary->measurement_count, 1, plain.summary->measurement_count);
        }
        best = one->silhouette > best->silhouette ? one : best;
    }
    assert_int_equal(summary->clusters, best->clusters);
}

static void silhouettes_are_the_same_everywhere(rig on)
{
    problem task = blobs(on);
    task.weights = sample_weights(WEIGHTS_FRACTIONS, on.type, task.data.rows, 2);
    const rig others[] = {{.type = on.type, .kernels = KERNELS_PORTABLE_GPU},
                          {.type = on.type, .max_buffer = 4096}};
    const outcome expected = fit(on, task, "clusters=3..5");
    for (size_t i = 0; i < COUNT(others); i++) {
        const outcome found = fit(others[i], task, "clusters=3..5");
        assert_same(expected, found);
        assert_memory_equal(expected.summary->candidates, found.summary->candidates,
                            3 * sizeof(kmcl_candidate));
    }
}

typedef struct watcher {
    kmcl_progress last;
    size_t cancel_in; /* a run */
} watcher;

static bool watch(const kmcl_progress *progress, void *user)
{
    watcher *seen = user;
    assert_in_range(progress->run, seen->last.run, seen->last.run + 1);
    seen->last = *progress;
    return progress->run != seen->cancel_in;
}

static void progress_spans_the_range_and_cancels(rig on)
{
    const kmcl_data *data = data_of(on, blobs(on).data);
    const kmcl_options *options = options_of("clusters=2..5 n_init=2");
    watcher seen = {.cancel_in = 5};
    const kmcl_fit_extras extras = {.progress = watch, .user = &seen};
    kmcl_result *result = nullptr;
    assert_int_equal(kmcl_fit(data, options, &extras, &result), KMCL_CANCELLED);
    assert_null(result);
    assert_int_equal(seen.last.run, 5);
    seen = (watcher){.cancel_in = SIZE_MAX};
    assert_ok(kmcl_fit(data, options, &extras, &result));
    kmcl_result_free(result);
    assert_int_equal(seen.last.run, 7);
    assert_int_equal(seen.last.runs, 8);
}

static void what_cannot_take_a_range_says_so(rig on)
{
    problem task = {.data = matrix_rows(blobs(on).data, 0, 6)};
    assert_int_equal(fit(on, task, "clusters=2..6").summary->candidate_count, 5);
    assert_refused(try_fit(on, task, "clusters=2..7", nullptr), KMCL_ERROR_INPUT, "7 clusters",
                   "has 6");
    assert_refused(kmcl_tune(data_of(on, task.data), options_of("clusters=2..3"), nullptr, nullptr,
                             nullptr, nullptr),
                   KMCL_ERROR_OPTION, "not a range");
    task.start = matrix_rows(task.data, 0, 2);
    assert_refused(try_fit(on, task, "clusters=2..3", nullptr), KMCL_ERROR_OPTION, "given start");
    task = (problem){.data = task.data};
    matrix_set(task.data, 4, 1, NAN);
    assert_refused(try_fit(on, task, "clusters=2..3", nullptr), KMCL_ERROR_INPUT, "NaN at row 4");
}

const test range_tests[] = {
    TEST(the_choice_is_a_plain_fit, EACH_PRECISION),
    TEST(silhouettes_are_the_same_everywhere, ONCE),
    TEST(progress_spans_the_range_and_cancels, ONCE),
    TEST(what_cannot_take_a_range_says_so, ONCE),
    {},
};
