/* Fits that ranks share. The ranks are threads here; tests/cli runs them under MPI. */
#include "groups.h"
#include "team.h"

#include <math.h>
#include <string.h>

constexpr int ROWS = 1500;

static void assert_ranks_fail(team *all, kmcl_status status, const char *text)
{
    const member *first = run_team(all);
    if (first->status != status || !strstr(first->message, text))
        FAIL("status %d and \"%s\", not %d and \"%s\"", first->status, first->message, status,
             text);
    for (size_t rank = 0; rank < all->count; rank++)
        assert_null(all->members[rank].result);
}

static void assert_any_split_agrees(rig on, problem task, const char *settings)
{
    const outcome expected = fit(on, task, settings);
    assert_ranks_give(expected, team_of(on, task, settings, SPLIT(701, ROWS)));
    assert_ranks_give(expected, team_of(on, task, settings, SPLIT(0, 1, ROWS, ROWS)));
}

static problem sample(rig on, sample_kind kind, size_t features)
{
    return sample_problem(kind, on.type, (shape){ROWS, features, 12}, 1);
}

static problem without_start(problem task)
{
    task.start = (matrix){};
    return task;
}

static void any_data_gives_the_bytes_of_one_process(rig on)
{
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        assert_any_split_agrees(on, sample(on, kind, NARROW), "max_iter=8");
    assert_any_split_agrees(on, sample(on, SAMPLE_BLOBS, NARROW), "labeling.method=grid");
}

static void any_start_gives_them(rig on)
{
    static const char *const settings[] = {"clusters=12 init=random n_init=2", "clusters=12",
                                           "clusters=2..4", "clusters=40 init=kmeans||"};
    static const sample_kind kinds[] = {SAMPLE_BLOBS, SAMPLE_FEW_DISTINCT, SAMPLE_ROW_SCALES};
    for (size_t i = 0; i < COUNT(settings) * COUNT(kinds); i++) {
        problem task = without_start(sample(on, kinds[i % COUNT(kinds)], NARROW));
        assert_any_split_agrees(on, task, settings[i / COUNT(kinds)]);
        task.weights = sample_weights(i % WEIGHT_KINDS, on.type, ROWS, 2);
        assert_any_split_agrees(on, task, settings[i / COUNT(kinds)]);
    }
}

static void the_variants_give_them(rig on)
{
    static const char *const settings[] = {
        "metric=cosine", "max_cluster_size=300", "metric=cosine max_cluster_size=310",
        "algorithm=minibatch batch_size=99 init_size=200", "algorithm=minibatch metric=cosine"};
    static const sample_kind kinds[] = {SAMPLE_HEAVY_TAILS, SAMPLE_SPARSE};
    for (size_t i = 0; i < COUNT(settings) * COUNT(kinds); i++) {
        problem task = without_start(sample(on, kinds[i % COUNT(kinds)], NARROW));
        const char *all = scoped_text("clusters=5 max_iter=6 %s", settings[i / COUNT(kinds)]);
        assert_any_split_agrees(on, task, all);
        task.weights = sample_weights(i % WEIGHT_KINDS, on.type, ROWS, 2);
        assert_any_split_agrees(on, task, all);
    }
}

static void each_rank_may_have_its_own_device_and_plan(rig on)
{
    const rig rigs[] = {{.type = on.type, .kernels = KERNELS_PORTABLE_GPU},
                        {.type = on.type, .max_buffer = 32768},
                        on,
                        on};
    const char *const plans[] = {"", "labeling.method=sketch memory_limit=1MB",
                                 "labeling.method=projected pipeline=three_stage",
                                 "labeling.method=projected"};
    const size_t ends[] = {300, 1000, ROWS, ROWS};
    const problem started = sample(on, SAMPLE_FAR_START, WIDE);
    for (int seeded = 0; seeded < 2; seeded++) {
        const problem task = seeded ? without_start(started) : started;
        team *all = team_of(on, task, "", COUNT(ends), ends);
        for (size_t rank = 0; rank < COUNT(ends); rank++) {
            give_rows(&all->members[rank], rigs[rank], task, ends[rank]);
            all->members[rank].options = options_of(plans[rank]);
        }
        assert_ranks_give(fit(on, task, ""), all);
    }
}

static size_t sums_in(rig on, size_t iterations)
{
    const problem task = sample(on, SAMPLE_NORMAL, NARROW);
    const char *settings = scoped_text("tol=0 max_iter=%zu", iterations);
    team *all = team_of(on, task, settings, SPLIT(500, 1000, ROWS));
    const outcome expected = fit(on, task, settings);
    assert_int_equal(expected.iterations, iterations);
    assert_ranks_give(expected, all);
    return all->members[0].sums;
}

static void an_iteration_is_one_exchange(rig on)
{
    assert_int_equal(sums_in(on, 13) - sums_in(on, 3), 10);
}

static void bad_input_on_one_rank_ends_all(rig on)
{
    problem task = sample(on, SAMPLE_BLOBS, NARROW);
    team *all = team_of(on, task, "", SPLIT(500, 1000, ROWS));
    all->members[1].data = nullptr;
    assert_ranks_fail(all, KMCL_ERROR_INPUT, "rank 1: kmcl_fit: `data` is NULL");

    all = team_of(on, task, "", SPLIT(500, 1000, ROWS));
    all->members[2].options = options_of("mass_update.local_size=65536");
    assert_ranks_fail(all, KMCL_ERROR_OPTION, "rank 2: mass_update.local_size is 65536");

    assert_ranks_fail(team_of(on, without_start(task), "clusters=8", SPLIT(0, 3, 7)),
                      KMCL_ERROR_INPUT, "8 clusters need as many rows, and the data has 7");

    task.weights = sample_weights(WEIGHTS_FRACTIONS, on.type, ROWS, 2);
    matrix_set(task.weights, 777, 0, -1);
    assert_ranks_fail(team_of(on, task, "", SPLIT(500, 1000, ROWS)), KMCL_ERROR_INPUT,
                      "negative value at row 777");
    matrix_set(task.data, 1400, 0, INFINITY);
    matrix_set(task.data, 600, 2, NAN);
    assert_ranks_fail(team_of(on, task, "", SPLIT(500, 1000, ROWS)), KMCL_ERROR_INPUT,
                      "NaN at row 600, column 2");
}

static void ranks_that_differ_are_refused(rig on)
{
    const problem task = sample(on, SAMPLE_BLOBS, NARROW);
    team *all = team_of(on, without_start(task), "", SPLIT(500, 1000, ROWS));
    all->members[2].options = options_of("seed=7");
    assert_ranks_fail(all, KMCL_ERROR_INPUT, "`seed`: 0 on rank 0, but 7 on rank 2");

    all = team_of(on, without_start(task), "", SPLIT(500, ROWS));
    all->members[1].data = data_of(on, sample(on, SAMPLE_BLOBS, WIDE).data);
    assert_ranks_fail(all, KMCL_ERROR_INPUT, "`features`: 3 on rank 0, but 37 on rank 1");

    all = team_of(on, task, "", SPLIT(500, ROWS));
    all->members[1].extras.start = model_of(matrix_rows(task.data, 1, task.start.rows));
    assert_ranks_fail(all, KMCL_ERROR_INPUT, "differ in `start`");
}

static void one_rank_cancels_all_at_any_step(rig on)
{
    const problem task = without_start(sample(on, SAMPLE_NORMAL, NARROW));
    for (size_t steps = 0;; steps++) {
        size_t left = steps;
        team *all = team_of(on, task, "clusters=5 max_iter=6", SPLIT(500, 1000, ROWS));
        all->members[steps % 3].extras.progress = count_down;
        all->members[steps % 3].extras.user = &left;
        const kmcl_status status = run_team(all)->status;
        for (size_t rank = 0; rank < all->count; rank++)
            kmcl_result_free(all->members[rank].result);
        assert_int_equal(status, left == SIZE_MAX ? KMCL_CANCELLED : KMCL_OK);
        if (status == KMCL_OK) {
            assert_true(steps > 6);
            break;
        }
    }
}

static void other_ranks_resume(rig on)
{
    const problem task = without_start(sample(on, SAMPLE_HEAVY_TAILS, NARROW));
    const char *settings = "clusters=29..30 n_init=2";
    const outcome expected = fit(on, task, settings);
    for (size_t steps = 0;; steps += 1 + steps / 2) {
        const char *saving = scoped_text("%s checkpoint=%s", settings, scoped_path());
        size_t left = steps;
        team *all =
            team_of(on, task, scoped_text("%s checkpoint_interval=0", saving), SPLIT(0, 900, ROWS));
        all->members[2].extras.progress = count_down;
        all->members[2].extras.user = &left;
        const bool stopped = run_team(all)->status == KMCL_CANCELLED;
        for (size_t rank = 0; rank < all->count; rank++)
            kmcl_result_free(all->members[rank].result);
        assert_ranks_give(expected, team_of(on, task, scoped_text("%s resume=true", saving),
                                            SPLIT(1, 1, 400, ROWS)));
        if (!stopped) {
            assert_ranks_fail(
                team_of(on, task, scoped_text("%s resume=true tol=1", saving), SPLIT(400, ROWS)),
                KMCL_ERROR_INPUT, "`tol` was 0.0001, and is now 1");
            break;
        }
    }
}

const test rank_tests[] = {
    TEST(any_data_gives_the_bytes_of_one_process, EACH_OF_BOTH),
    TEST(any_start_gives_them, EACH_FAMILY),
    TEST(the_variants_give_them, ONCE),
    TEST(each_rank_may_have_its_own_device_and_plan, ONCE),
    TEST(an_iteration_is_one_exchange, ONCE),
    TEST(bad_input_on_one_rank_ends_all, ONCE),
    TEST(ranks_that_differ_are_refused, ONCE),
    TEST(one_rank_cancels_all_at_any_step, ONCE),
    TEST(other_ranks_resume, ONCE),
    {},
};
