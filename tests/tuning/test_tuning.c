/* An application's own strategies, and the tuner. */
#include "runner.h"

#include <libgen.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int THREADS = 8;
constexpr int NAMES = 10;
constexpr int SHARDS = 3;
constexpr int MAX_TRIALS = 128;

#define SHARDED_SOURCE(value)                                                                      \
    "void table_open(table *t) { t->scratch += get_group_id(0) % COPIES * t->stride; }\n"          \
    "void table_add(const table *t, uint cell, long value)\n"                                      \
    "{ atom_add(t->scratch + cell, " value "); }\n"                                                \
    "void table_close(const table *t) {}\n"

static kmcl_table_plan plan_shards(const kmcl_update_shape *update)
{
    return (kmcl_table_plan){update->groups, update->cells, SHARDS, 0, SHARDS};
}

static kmcl_table_plan plan_small_tiles(const kmcl_update_shape *update)
{
    return (kmcl_table_plan){update->groups, KMCL_CELL_ALIGNMENT, SHARDS, 0, SHARDS};
}

static kmcl_table_plan plan_nothing(const kmcl_update_shape *update)
{
    return (kmcl_table_plan){.groups = update->groups};
}

/* Tests repeat in one process. */
static void provide(const char *name, const char *source,
                    kmcl_table_plan (*plan)(const kmcl_update_shape *))
{
    const kmcl_status status =
        kmcl_strategy_register(&(kmcl_strategy){{name, nullptr}, source, plan});
    assert_true(status == KMCL_OK || strstr(kmcl_last_error(), "is taken"));
}

static problem small_problem(rig on)
{
    return sample_problem(SAMPLE_BLOBS, on.type, (shape){3001, 3, 7}, 1);
}

static void an_own_strategy_keeps_the_contract(rig on)
{
    /* The registry keeps copies. */
    char *name = scoped_text("sharded"), *source = scoped_text("%s", SHARDED_SOURCE("value"));
    provide(name, source, plan_shards);
    name[0] = source[0] = '?';
    const kmcl_plan plan =
        fit_as_reference(on, small_problem(on), 4, "strategy=sharded pipeline=fused").summary->plan;
    assert_string_equal(plan.mass_update, "sharded");
    assert_string_equal(plan.centroid_update, "sharded");
}

static void an_own_strategy_may_tile(rig on)
{
    provide("tiled", SHARDED_SOURCE("value"), plan_small_tiles);
    const kmcl_plan plan =
        fit_as_reference(on, small_problem(on), 4, "centroid_update.strategy=tiled").summary->plan;
    assert_string_equal(plan.pipeline, "three_stage");
    assert_string_equal(plan.centroid_update, "tiled");
    assert_refused(try_fit(on, small_problem(on), "strategy=tiled pipeline=fused", nullptr),
                   KMCL_ERROR_OPTION, "does not fit");
}

static void faulty_strategies_fail_with_the_cause(rig on)
{
    provide("misspelt", "\nvoid table_open(tabel *t) {}", plan_shards);
    provide("planless", SHARDED_SOURCE("value"), plan_nothing);
    assert_refused(try_fit(on, small_problem(on), "strategy=misspelt", nullptr), KMCL_ERROR_DEVICE,
                   "tabel");
    assert_refused(try_fit(on, small_problem(on), "strategy=planless", nullptr), KMCL_ERROR_OPTION,
                   "planless", "tile_cells");
}

static void bad_registrations_are_refused([[maybe_unused]] rig on)
{
    static const char *const names[][2] = {{"part_local", "taken"}, {"auto", "taken"},
                                           {"", "no name"},         {"Upper", "no name"},
                                           {"a,b", "no name"},      {nullptr, "name"}};
    for (size_t i = 0; i < COUNT(names); i++)
        assert_refused(kmcl_strategy_register(&(kmcl_strategy){{names[i][0], ""}, "", plan_shards}),
                       KMCL_ERROR_INPUT, names[i][1]);
    assert_refused(kmcl_strategy_register(&(kmcl_strategy){{"a", ""}, nullptr, plan_shards}),
                   KMCL_ERROR_INPUT, "device_source");
    assert_refused(kmcl_strategy_register(&(kmcl_strategy){{"a", ""}, "", nullptr}),
                   KMCL_ERROR_INPUT, "plan");
}

static void *register_names(void *successes)
{
    for (int i = 0; i < NAMES; i++) {
        char name[16];
        snprintf(name, sizeof name, "raced_%d", i);
        *(size_t *)successes +=
            kmcl_strategy_register(&(kmcl_strategy){{name, ""}, "", plan_shards}) == KMCL_OK;
    }
    return nullptr;
}

static void one_thread_gets_each_name([[maybe_unused]] rig on)
{
    pthread_t threads[THREADS];
    size_t successes[THREADS] = {}, total = 0, listed = 0;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, register_names, &successes[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], nullptr);
        total += successes[i];
    }
    for (size_t i = 0; kmcl_strategy_at(i); i++)
        listed += strncmp(kmcl_strategy_at(i)->name, "raced_", strlen("raced_")) == 0;
    assert_int_equal(total, NAMES);
    assert_int_equal(listed, NAMES);
}

typedef struct trial_log {
    kmcl_trial trials[MAX_TRIALS];
    size_t count;
    size_t most; /* before it cancels */
} trial_log;

static bool log_trial(const kmcl_trial *trial, void *user)
{
    trial_log *log = user;
    log->trials[log->count] = *trial;
    if (trial->failure)
        log->trials[log->count].failure = scoped_text("%s", trial->failure);
    return ++log->count < log->most;
}

static void leave_store(void *path)
{
    unlink(path);
    rmdir(dirname(path));
    setenv("KMEANS_CL_TUNING_DIR", "", 1);
}

static const char *enter_new_store(rig on)
{
    char *folder = scoped_text("%s/kmeans-cl-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(folder));
    setenv("KMEANS_CL_TUNING_DIR", folder, 1);
    forget_contexts();
    return scoped(scoped_text("%s", kmcl_tuning_path(context_of(on))), leave_store);
}

static void assert_runs_winner(rig on, problem task, const kmcl_trial *winner)
{
    const kmcl_plan plan = fit_as_reference(on, task, 4, "").summary->plan;
    assert_string_equal(plan.pipeline, winner->pipeline);
    assert_string_equal(plan.mass_update, winner->mass_update.strategy);
    assert_string_equal(plan.centroid_update, winner->centroid_update.strategy);
}

static void results_are_checked_before_timing(rig on)
{
    const char *path = enter_new_store(on);
    provide("doubling", SHARDED_SOURCE("cell % 2 ? 2 * value : value"), plan_shards);
    const problem task = small_problem(on);
    const kmcl_fit_extras extras = {.start = model_of(task.start)};
    const kmcl_options *options = options_of("max_iter=4 strategy=doubling");
    trial_log log = {.most = 2};
    kmcl_trial winner = {};
    assert_refused(kmcl_tune(data_of(on, task.data), options, &extras, log_trial, &log, &winner),
                   KMCL_CANCELLED, "cancelled");
    assert_int_not_equal(access(path, F_OK), 0);

    log = (trial_log){.most = MAX_TRIALS};
    assert_ok(kmcl_tune(data_of(on, task.data), options, &extras, log_trial, &log, &winner));
    size_t wrong = 0;
    assert_null(log.trials[0].pipeline);
    for (const kmcl_trial *trial = log.trials + 1; trial < log.trials + log.count; trial++) {
        if (strcmp(trial->mass_update.strategy, "doubling") == 0)
            wrong += trial->failure && strstr(trial->failure, "differs") && isinf(trial->seconds);
        else
            assert_no_fault(trial->failure, trial->mass_update.strategy);
        /* Only a clear gain displaces the leader. */
        assert_true(trial->seconds > 0.9 * winner.seconds);
    }
    assert_true(wrong >= 2);

    assert_runs_winner(on, task, &winner);
    forget_contexts();
    assert_null(kmcl_tuning_note(context_of(on)));
    assert_runs_winner(on, task, &winner);
}

int main(int argc, char **argv)
{
    static const test registry_tests[] = {
        TEST(an_own_strategy_keeps_the_contract, EACH_FAMILY),
        TEST(an_own_strategy_may_tile, ONCE),
        TEST(faulty_strategies_fail_with_the_cause, ONCE),
        TEST(bad_registrations_are_refused, ONCE),
        TEST(one_thread_gets_each_name, ONCE),
        {},
    };
    static const test tuner_tests[] = {TEST(results_are_checked_before_timing, ONCE), {}};
    /* The tuner comes first, since it tries every strategy that is registered. */
    const test_group groups[] = {{"tuner", tuner_tests}, {"registry", registry_tests}};
    return run_test_groups(groups, COUNT(groups), argc, argv);
}
