/* Checkpoints. tests/cli kills a real process, and reads the stored file of format version 1. */
#include "groups.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr int ROWS = 1500;
constexpr int MOST_SNAPSHOTS = 1024;
constexpr int RESUMED_SNAPSHOTS = 40;

typedef struct snapshot {
    char *bytes;
    size_t size;
} snapshot;

typedef struct watcher {
    const char *path;
    bool copying;
    snapshot snapshots[MOST_SNAPSHOTS];
    size_t saves;
    size_t steps;
    size_t resumptions;
    const char *passed_over;
} watcher;

static watcher *new_watcher(void)
{
    watcher *made = scoped_array(1, sizeof *made);
    made->path = scoped_path();
    return made;
}

static snapshot read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fseek(file, 0, SEEK_END);
    const size_t size = (size_t)ftell(file);
    const snapshot content = {scoped_array(size, 1), size};
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    assert_int_equal(fread(content.bytes, 1, size, file), size);
    fclose(file);
    return content;
}

static void write_file(const char *path, snapshot content)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(content.bytes, 1, content.size, file), content.size);
    fclose(file);
}

static void on_checkpoint(kmcl_checkpoint_event event, const char *reason, void *user)
{
    watcher *seen = user;
    seen->resumptions += event == KMCL_CHECKPOINT_RESUMED;
    if (event == KMCL_CHECKPOINT_PASSED_OVER)
        seen->passed_over = scoped_text("%s", reason);
    if (event == KMCL_CHECKPOINT_SAVED && seen->copying && seen->saves < MOST_SNAPSHOTS)
        seen->snapshots[seen->saves++] = read_file(seen->path);
}

static bool on_progress(const kmcl_progress *progress, void *user)
{
    assert_true(progress->run < progress->runs);
    ((watcher *)user)->steps++;
    return true;
}

static kmcl_status watch_fit(watcher *seen, rig on, problem task, const char *settings,
                             outcome *found)
{
    const kmcl_fit_extras extras = {.weights = data_of(on, task.weights),
                                    .start = model_of(task.start),
                                    .progress = on_progress,
                                    .checkpoint = on_checkpoint,
                                    .user = seen};
    kmcl_options *options = options_of(settings);
    assert_ok(kmcl_options_set(options, "checkpoint", seen->path));
    seen->steps = seen->resumptions = 0;
    seen->passed_over = nullptr;
    kmcl_result *result = nullptr;
    const kmcl_status status = kmcl_fit(data_of(on, task.data), options, &extras, &result);
    if (result)
        *found = outcome_of(result);
    return status;
}

/* Measuring makes a small fit wait, and so save, after every iteration. */
static watcher *record(rig on, problem task, const char *settings, outcome *found)
{
    watcher *seen = new_watcher();
    seen->copying = true;
    assert_ok(watch_fit(seen, on, task,
                        scoped_text("%s checkpoint_interval=0 output.measurements=true", settings),
                        found));
    seen->copying = false;
    assert_in_range(seen->saves, 1, MOST_SNAPSHOTS);
    return seen;
}

static void assert_resumes_anywhere(rig on, rig later, problem task, const char *settings)
{
    const outcome expected = fit(on, task, settings);
    outcome found = {};
    watcher *seen = record(on, task, settings, &found);
    assert_same_history(expected, found);
    const size_t all_steps = seen->steps;
    const size_t tried = seen->saves < RESUMED_SNAPSHOTS ? seen->saves : RESUMED_SNAPSHOTS;
    for (size_t i = 1; i <= tried; i++) {
        write_file(seen->path, seen->snapshots[i * seen->saves / tried - 1]);
        assert_ok(watch_fit(seen, later, task, scoped_text("%s resume=true", settings), &found));
        assert_int_equal(seen->resumptions, 1);
        assert_same_history(expected, found);
    }
    /* From the last one, little is left to do. */
    assert_true(seen->saves == 1 || 2 * seen->steps < all_steps + 2);
}

static problem sample(rig on, sample_kind kind, size_t features)
{
    return sample_problem(kind, on.type, (shape){ROWS, features, 12}, 1);
}

static problem unstarted(rig on, sample_kind kind, size_t features)
{
    return (problem){.data = sample(on, kind, features).data};
}

static void any_iteration_resumes(rig on)
{
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        assert_resumes_anywhere(on, on, sample(on, kind, NARROW), "max_iter=6 tol=0");
    assert_resumes_anywhere(on, on, sample(on, SAMPLE_NORMAL, NARROW), "");
}

static void seeding_runs_trials_and_ranges_resume(rig on)
{
    static const char *const settings[] = {
        "clusters=40",
        "clusters=12 n_init=3",
        "clusters=40 init=kmeans|| refine=none",
        "clusters=2..9 init=random n_init=2",
        "clusters=200 max_iter=2",
        "clusters=12 max_iter=17",
        "clusters=12 metric=cosine",
        "clusters=6 max_cluster_size=260",
        "clusters=12 algorithm=minibatch batch_size=100 init_size=300 n_init=2",
        "clusters=40 memory_limit=600kB"};
    problem task = unstarted(on, SAMPLE_HEAVY_TAILS, NARROW);
    for (size_t i = 0; i < COUNT(settings); i++)
        assert_resumes_anywhere(on, on, task, settings[i]);
    assert_resumes_anywhere(on, on, unstarted(on, SAMPLE_FEW_DISTINCT, NARROW), "clusters=40");
    task.weights = sample_weights(WEIGHTS_COUNTS, on.type, ROWS, 2);
    assert_resumes_anywhere(on, on, task, "clusters=40");
}

static void another_device_resumes(rig on)
{
    const rig other = {.type = on.type, .kernels = KERNELS_PORTABLE_GPU, .max_buffer = 32768};
    assert_resumes_anywhere(on, other, unstarted(on, SAMPLE_BLOBS, NARROW),
                            "clusters=30 refine=none");
    assert_resumes_anywhere(on, on, unstarted(on, SAMPLE_FEW_AXES, WIDE),
                            "clusters=30 labeling.method=sketch");
}

/* A kill may come again, at any time after resuming. */
static void a_resumed_fit_saves_too(rig on)
{
    const problem task = unstarted(on, SAMPLE_HEAVY_TAILS, NARROW);
    const char *settings = "clusters=3..6 n_init=2 max_iter=20";
    outcome expected = {}, found = {};
    watcher *seen = record(on, task, settings, &expected);
    size_t rounds = 0;
    for (; seen->saves > 3; rounds++) {
        write_file(seen->path, seen->snapshots[seen->saves / 3]);
        seen->saves = 0;
        seen->copying = true;
        assert_ok(
            watch_fit(seen, on, task, scoped_text("%s checkpoint_interval=0", settings), &found));
        assert_int_equal(seen->resumptions, 1);
        assert_same_history(expected, found);
    }
    assert_true(rounds > 3);
}

static void another_fit_is_refused_or_passed_over(rig on)
{
    problem task = unstarted(on, SAMPLE_NORMAL, NARROW);
    outcome found = {};
    watcher *seen = record(on, task, "", &found);
    const snapshot kept = read_file(seen->path);
    assert_refused(watch_fit(seen, on, task, "resume=true seed=1", &found), KMCL_ERROR_INPUT,
                   seen->path, "`seed` was 0, and is now 1");
    problem other = {.data = matrix_rows(task.data, 1, ROWS - 1)};
    assert_refused(watch_fit(seen, on, other, "resume=true", &found), KMCL_ERROR_INPUT,
                   "`rows` was 1500");
    other.data = matrix_convert(task.data, on.type);
    matrix_set(other.data, ROWS - 1, 2, -matrix_at(task.data, ROWS - 1, 2));
    assert_refused(watch_fit(seen, on, other, "resume=true", &found), KMCL_ERROR_INPUT,
                   "other data");
    for (size_t j = 0; j < NARROW; j++) {
        matrix_set(other.data, 0, j, matrix_at(task.data, ROWS - 1, j));
        matrix_set(other.data, ROWS - 1, j, matrix_at(task.data, 0, j));
    }
    assert_refused(watch_fit(seen, on, other, "resume=true", &found), KMCL_ERROR_INPUT,
                   "other data");

    assert_ok(watch_fit(seen, on, other, "checkpoint_interval=1e6", &found));
    assert_same_history(fit(on, other, ""), found);
    assert_non_null(strstr(seen->passed_over, "other data"));
    assert_ok(watch_fit(seen, on, task, "resume=false checkpoint_interval=1e6", &found));
    assert_int_equal(seen->resumptions, 0);
    assert_memory_equal(read_file(seen->path).bytes, kept.bytes, kept.size);

    task.weights = sample_weights(WEIGHTS_COUNTS, on.type, ROWS, 2);
    other = (problem){.data = task.data, .weights = matrix_convert(task.weights, on.type)};
    matrix_set(other.weights, 700, 0, 5);
    seen = record(on, other, "", &found);
    assert_refused(watch_fit(seen, on, task, "resume=true", &found), KMCL_ERROR_INPUT, "weights");
}

static void damage_never_changes_the_result(rig on)
{
    const problem task = sample(on, SAMPLE_NORMAL, NARROW);
    outcome expected = {}, found = {};
    watcher *seen = record(on, task, "max_iter=4", &expected);
    const snapshot good = seen->snapshots[seen->saves - 1];
    size_t refusals = 0;
    for (size_t at = 0; at < good.size; at++) {
        good.bytes[at] ^= 1;
        write_file(seen->path, good);
        good.bytes[at] ^= 1;
        if (watch_fit(seen, on, task, "max_iter=4 resume=true", &found) == KMCL_OK)
            assert_same_history(expected, found);
        else
            refusals++;
    }
    assert_true(refusals > good.size * 3 / 4);
    write_file(seen->path, (snapshot){good.bytes, good.size - 1});
    assert_refused(watch_fit(seen, on, task, "max_iter=4", &found), KMCL_ERROR_FILE, "truncated");
}

static void no_other_file_is_written_over(rig on)
{
    const problem task = sample(on, SAMPLE_NORMAL, NARROW);
    watcher *seen = new_watcher();
    outcome found = {};
    assert_ok(watch_fit(seen, on, task, "resume=true checkpoint_interval=1e6", &found));
    assert_string_equal(seen->passed_over, "there is none yet");
    assert_int_not_equal(access(seen->path, F_OK), 0);
    assert_ok(kmcl_model_save(found.model, seen->path));
    assert_refused(watch_fit(seen, on, task, "resume=false checkpoint_interval=0", &found),
                   KMCL_ERROR_FILE, "not a checkpoint");
    assert_refused(try_fit(on, task, "resume=true", nullptr), KMCL_ERROR_OPTION,
                   "needs a checkpoint");
}

const test checkpoint_tests[] = {
    TEST(any_iteration_resumes, EACH_PRECISION),
    TEST(seeding_runs_trials_and_ranges_resume, ONCE),
    TEST(another_device_resumes, ONCE),
    TEST(a_resumed_fit_saves_too, ONCE),
    TEST(another_fit_is_refused_or_passed_over, ONCE),
    TEST(damage_never_changes_the_result, ONCE),
    TEST(no_other_file_is_written_over, ONCE),
    {},
};
