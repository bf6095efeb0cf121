/* Failures in work on a device. The shapes are those of tests/engine, whose kernels are cached. */
#include "sweep.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int NARROW = 3;
constexpr int WIDE = 37;
constexpr int ROWS = 300;
constexpr int STREAMED_ROWS = 30011;
constexpr int CLUSTERS = 4;

typedef struct fitting {
    kmcl_context *context;
    matrix values;
    const kmcl_options *options;
    kmcl_fit_extras extras;
    int32_t *labels;
    void *distances;
} fitting;

static fitting fitting_of(rig on, problem task, const char *settings)
{
    return (fitting){
        .context = context_of(on),
        .values = task.data,
        .options = options_of(settings),
        .extras = {.weights = data_of(on, task.weights),
                   .start = model_of(task.start),
                   .scaling = task.scaling},
        .labels = scoped_array(task.data.rows, sizeof(int32_t)),
        .distances = scoped_array(task.data.rows * CLUSTERS, matrix_value_size(task.data)),
    };
}

static problem started(rig on, sample_kind kind, size_t rows, size_t features)
{
    return sample_problem(kind, on.type, (shape){rows, features, CLUSTERS}, 1);
}

static problem unstarted(rig on)
{
    return (problem){.data = started(on, SAMPLE_BLOBS, ROWS, NARROW).data};
}

static kmcl_status take_data(const fitting *task, kmcl_data **data)
{
    const matrix m = task->values;
    return kmcl_data_from_host(task->context, m.values, kmcl_row_major(m.type, m.rows, m.columns),
                               task->options, data);
}

static kmcl_status fit_rows(const void *given, uint64_t *digest)
{
    const fitting *task = given;
    kmcl_data *data = nullptr;
    kmcl_result *result = nullptr;
    kmcl_status status = take_data(task, &data);
    if (status == KMCL_OK)
        status = kmcl_fit(data, task->options, &task->extras, &result);
    if (status == KMCL_OK)
        status = kmcl_result_labels(result, task->labels);
    if (status == KMCL_OK) {
        digest_add(digest, task->labels, task->values.rows * sizeof *task->labels);
        digest_add(digest, &kmcl_result_summary(result)->inertia, sizeof(double));
        digest_add_model(digest, kmcl_result_model(result));
    }
    kmcl_result_free(result);
    kmcl_data_free(data);
    return status;
}

static void sweep_fit(rig on, problem task, const char *settings)
{
    const fitting given = fitting_of(on, task, settings);
    sweep(fit_rows, &given, given.context);
}

static void default_fit(rig on)
{
    sweep_fit(on, unstarted(on), "clusters=4");
}

static void other_starts(rig on)
{
    sweep_fit(on, unstarted(on), "clusters=4 refine=none max_iter=1 init=kmeans||");
    sweep_fit(on, unstarted(on), "clusters=4 refine=none max_iter=1 init=random n_init=2");
}

static void weights_scaling_and_empty_clusters(rig on)
{
    static const double offset[NARROW] = {1, 2, 3}, scale[NARROW] = {2, 3, 4};
    problem task = started(on, SAMPLE_FAR_START, ROWS, NARROW);
    task.weights = sample_weights(WEIGHTS_COUNTS, on.type, ROWS, 1);
    task.scaling = (kmcl_scaling){offset, scale};
    sweep_fit(on, task, "max_iter=2 pipeline=three_stage output.measurements=true");
}

static void labeling(rig on)
{
    on.own_memory = true;
    for (const char *const *method = labeling_methods(WIDE); *method; method++)
        sweep_fit(on, started(on, SAMPLE_BLOBS, ROWS, WIDE),
                  scoped_text("max_iter=1 labeling.method=%s", *method));
    sweep_fit(on, started(on, SAMPLE_BLOBS, ROWS, NARROW), "max_iter=1 labeling.method=grid");
}

static void cosine(rig on)
{
    sweep_fit(on, started(on, SAMPLE_BLOBS, ROWS, NARROW), "max_iter=2 metric=cosine");
}

static void minibatch(rig on)
{
    sweep_fit(on, started(on, SAMPLE_BLOBS, ROWS, NARROW), "max_iter=1 algorithm=minibatch");
}

static void capped(rig on)
{
    sweep_fit(on, started(on, SAMPLE_BLOBS, ROWS, NARROW), "max_iter=2 max_cluster_size=80");
}

static void range(rig on)
{
    sweep_fit(on, unstarted(on), "clusters=2..3 refine=none max_iter=1");
}

static void streaming(rig on)
{
    const problem task = started(on, SAMPLE_BLOBS, STREAMED_ROWS, WIDE);
    /* Less than the rows take, so they have to be streamed. */
    const char *settings = scoped_text("max_iter=1 labeling.method=direct memory_limit=%zu",
                                       3 * matrix_bytes(task.data) / 4);
    for (int memory = 0; memory < 2; memory++) {
        on.own_memory = memory;
        sweep_fit(on, task, settings);
    }
}

static bool stop_at_the_second(const kmcl_progress *progress, [[maybe_unused]] void *user)
{
    return progress->step < 2;
}

static kmcl_status stop_and_resume(const void *given, uint64_t *digest)
{
    fitting stopped = *(const fitting *)given;
    stopped.extras.progress = stop_at_the_second;
    unlink(kmcl_options_get(stopped.options, "checkpoint"));
    const kmcl_status status = fit_rows(&stopped, digest);
    return status == KMCL_CANCELLED ? fit_rows(given, digest) : status;
}

static void count_resumptions(kmcl_checkpoint_event event, [[maybe_unused]] const char *reason,
                              void *count)
{
    *(size_t *)count += event == KMCL_CHECKPOINT_RESUMED;
}

/* Measuring makes a small fit wait, and so save, after every iteration. */
static void checkpoints(rig on)
{
    fitting given = fitting_of(on, started(on, SAMPLE_NORMAL, ROWS, NARROW),
                               scoped_text("max_iter=3 tol=0 checkpoint=%s checkpoint_interval=0 "
                                           "resume=true output.measurements=true",
                                           scoped_path()));
    size_t resumptions = 0;
    given.extras.checkpoint = count_resumptions;
    given.extras.user = &resumptions;
    sweep(stop_and_resume, &given, given.context);
    assert_true(resumptions > 0);
}

static kmcl_status apply_model(const void *given, uint64_t *digest)
{
    const fitting *task = given;
    const kmcl_model *model = task->extras.start;
    kmcl_data *data = nullptr;
    kmcl_result *result = nullptr;
    double inertia = 0, seen[CLUSTERS] = {};
    kmcl_status status = take_data(task, &data);
    if (status == KMCL_OK)
        status = kmcl_predict(model, data, nullptr, task->labels);
    if (status == KMCL_OK)
        status = kmcl_transform(model, data, task->distances);
    if (status == KMCL_OK)
        status = kmcl_score(model, data, nullptr, nullptr, &inertia);
    if (status == KMCL_OK)
        status = kmcl_partial_fit(data, nullptr, &task->extras, seen, &result);
    digest_add(digest, task->labels, ROWS * sizeof *task->labels);
    digest_add(digest, task->distances, (size_t)ROWS * CLUSTERS * matrix_value_size(task->values));
    digest_add(digest, &inertia, sizeof inertia);
    digest_add(digest, seen, sizeof seen);
    memset(task->labels, 0, ROWS * sizeof *task->labels);
    memset(task->distances, 0, ROWS);
    kmcl_result_free(result);
    kmcl_data_free(data);
    return status;
}

static void predicting(rig on)
{
    const fitting given = fitting_of(on, started(on, SAMPLE_BLOBS, ROWS, NARROW), "");
    sweep(apply_model, &given, given.context);
}

const test engine_tests[] = {
    TEST(default_fit, ONCE),
    TEST(other_starts, ONCE),
    TEST(weights_scaling_and_empty_clusters, ONCE),
    TEST(labeling, EACH_FAMILY),
    TEST(cosine, ONCE),
    TEST(minibatch, ONCE),
    TEST(capped, ONCE),
    TEST(range, ONCE),
    TEST(streaming, ONCE),
    TEST(checkpoints, ONCE),
    TEST(predicting, ONCE),
    {},
};
