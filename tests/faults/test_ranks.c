/* Failures on one of the ranks that share a fit. All have to end alike, and none may wait in vain.
 * The shapes are those of tests/engine, whose kernels are cached. */
#include "base/status.h"
#include "inject.h"
#include "sweep.h"
#include "team.h"

#include <string.h>

constexpr int NARROW = 3;
constexpr int ROWS = 300;
constexpr int STREAMED_ROWS = 100003;
constexpr int CLUSTERS = 4;

static kmcl_status fit_exposed(const kmcl_data *data, const kmcl_options *options,
                               const kmcl_fit_extras *extras, kmcl_result **result)
{
    expose_this_thread();
    return kmcl_fit(data, options, extras, result);
}

typedef struct sharing {
    team *all;
    int32_t *labels;
} sharing;

static kmcl_status fit_together(const void *given, uint64_t *digest)
{
    const sharing *task = given;
    const member *members = task->all->members;
    run_members(task->all);
    kmcl_status status = KMCL_FAIL(members->status, "%s", members->message);
    for (const member *one = members; one < members + task->all->count; one++) {
        if (one->status != members->status || strcmp(one->message, members->message) != 0)
            status = KMCL_FAIL(KMCL_ERROR_INPUT, "the ranks end differently");
        if (status == KMCL_OK)
            status = kmcl_result_labels(one->result, task->labels + one->first_row);
        if (status == KMCL_OK) {
            digest_add(digest, &kmcl_result_summary(one->result)->inertia, sizeof(double));
            digest_add_model(digest, kmcl_result_model(one->result));
        }
        kmcl_result_free(one->result);
    }
    digest_add(digest, task->labels, task->all->rows * sizeof *task->labels);
    return status;
}

static void watch_every_thread([[maybe_unused]] void *unused)
{
    watch_only_exposed_threads(false);
}

/* Two ranks, of which number `failing` has the failures. */
static void sweep_rank(rig on, problem task, const char *settings, size_t failing)
{
    const size_t rows = task.data.rows;
    const sharing given = {team_of(on, task, settings, SPLIT(rows / 2, rows)),
                           scoped_array(rows, sizeof(int32_t))};
    given.all->members[failing].fit = fit_exposed;
    watch_only_exposed_threads(true);
    scoped(given.all, watch_every_thread);
    sweep(fit_together, &given, context_of(on));
}

static problem started(rig on, sample_kind kind, size_t rows)
{
    return sample_problem(kind, on.type, (shape){rows, NARROW, CLUSTERS}, 1);
}

static void starts_and_refining(rig on)
{
    const problem task = {.data = started(on, SAMPLE_BLOBS, ROWS).data};
    sweep_rank(on, task, "clusters=4", 1);
    sweep_rank(on, task, "clusters=4 refine=none max_iter=1 init=kmeans||", 0);
    sweep_rank(on, task, "clusters=2..3 refine=none max_iter=1 init=random", 1);
}

static void variants_and_empty_clusters(rig on)
{
    problem task = started(on, SAMPLE_FAR_START, ROWS);
    task.weights = sample_weights(WEIGHTS_COUNTS, on.type, ROWS, 1);
    sweep_rank(on, task, "max_iter=2 max_cluster_size=80", 1);
    sweep_rank(on, task, "max_iter=1 metric=cosine algorithm=minibatch batch_size=99", 0);
}

static void streaming(rig on)
{
    const problem task = started(on, SAMPLE_BLOBS, STREAMED_ROWS);
    const problem half = {.data = matrix_rows(task.data, 0, STREAMED_ROWS / 2),
                          .start = task.start};
    const char *settings = "max_iter=1 memory_limit=3MB";
    on.own_memory = true;
    assert_true(fit(on, half, settings).summary->streaming.chunk_rows > 0);
    sweep_rank(on, task, settings, 1);
}

/* The first run leaves the checkpoint, and every later one resumes from it. */
static void checkpoints(rig on)
{
    for (size_t failing = 0; failing < 2; failing++)
        sweep_rank(on, started(on, SAMPLE_NORMAL, ROWS),
                   scoped_text("max_iter=3 tol=0 checkpoint=%s checkpoint_interval=0 resume=true",
                               scoped_path()),
                   failing);
}

const test rank_tests[] = {
    TEST(starts_and_refining, ONCE),
    TEST(variants_and_empty_clusters, ONCE),
    TEST(streaming, ONCE),
    TEST(checkpoints, ONCE),
    {},
};
