/* What an application does: its own queue and buffers, and threads. */
#include "runner.h"

#include <CL/cl.h>
#include <pthread.h>
#include <string.h>

constexpr int ROWS = 1009;
constexpr int FEATURES = 3;
constexpr int CLUSTERS = 7;
constexpr int ITERATIONS = 5;
constexpr int THREADS = 4;
constexpr int GUARD = 0xff; /* a byte of a NaN, and of no label */

typedef struct application {
    cl_context owner;
    cl_device_id device;
    cl_command_queue queue;
    kmcl_context *context;
} application;

static void close_application(void *item)
{
    const application *app = item;
    kmcl_context_free(app->context);
    clReleaseCommandQueue(app->queue);
    clReleaseContext(app->owner);
}

static const application *open_application(void)
{
    application *app = scoped_array(1, sizeof *app);
    cl_platform_id platform = nullptr;
    assert_int_equal(clGetPlatformIDs(1, &platform, nullptr), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &app->device, nullptr), 0);
    app->owner = clCreateContext(nullptr, 1, &app->device, nullptr, nullptr, nullptr);
    app->queue = clCreateCommandQueue(app->owner, app->device, 0, nullptr);
    scoped(app, close_application);
    assert_ok(kmcl_context_from_queue(app->queue, &app->context));
    return app;
}

static void release_buffer(void *buffer)
{
    clReleaseMemObject(buffer);
}

static void free_data(void *data)
{
    kmcl_data_free(data);
}

static char *guarded(size_t bytes)
{
    return memset(scoped_array(bytes, 1), GUARD, bytes);
}

static cl_mem buffer_of(const application *app, cl_mem_flags flags, void *values, size_t bytes)
{
    cl_mem buffer =
        clCreateBuffer(app->owner, flags | CL_MEM_COPY_HOST_PTR, bytes, values, nullptr);
    assert_non_null(buffer);
    return scoped(buffer, release_buffer);
}

static problem sample(rig on, uint64_t seed)
{
    return sample_problem(SAMPLE_NORMAL, on.type, (shape){ROWS, FEATURES, CLUSTERS}, seed);
}

/* In a buffer that the host cannot read, and that ends with the last value. */
static kmcl_data *place(const application *app, matrix values, size_t offset, kmcl_layout layout)
{
    const size_t size = matrix_value_size(values);
    char *image = guarded(8 * matrix_bytes(values));
    size_t end = 0;
    for (size_t i = 0; i < values.rows * values.columns; i++) {
        const size_t at = offset + (ptrdiff_t)(i / values.columns) * layout.row_stride +
                          (ptrdiff_t)(i % values.columns) * layout.column_stride;
        memcpy(image + at, (char *)values.values + i * size, size);
        end = at + size > end ? at + size : end;
    }
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    kmcl_data *data = nullptr;
    assert_refused(kmcl_data_from_buffer(app->context, buffer_of(app, flags, image, end - 1),
                                         offset, layout, nullptr, &data),
                   KMCL_ERROR_INPUT, "buffer");
    assert_ok(kmcl_data_from_buffer(app->context, buffer_of(app, flags, image, end), offset, layout,
                                    nullptr, &data));
    return scoped(data, free_data);
}

static kmcl_data *place_dense(const application *app, matrix values)
{
    return place(app, values, 0, kmcl_row_major(values.type, values.rows, values.columns));
}

static kmcl_result *fit_from(const kmcl_data *data, const kmcl_data *weights, matrix start)
{
    const kmcl_fit_extras extras = {.start = model_of(start), .weights = weights};
    kmcl_result *result = nullptr;
    assert_ok(kmcl_fit(data, options_of("tol=0 max_iter=5"), &extras, &result));
    return result;
}

static void input_layouts(rig on)
{
    const application *app = open_application();
    const problem task = sample(on, 1);
    const outcome expected = reference_fit(task, ITERATIONS);
    const ptrdiff_t size = (ptrdiff_t)matrix_value_size(task.data);
    const struct {
        size_t offset;
        kmcl_layout layout;
    } placements[] = {
        {0, kmcl_row_major(on.type, ROWS, FEATURES)},
        {size, kmcl_row_major(on.type, ROWS, FEATURES)},
        {3 * size, kmcl_column_major(on.type, ROWS, FEATURES)},
        {0, {on.type, ROWS, FEATURES, 7 * size, 2 * size}},
        {matrix_bytes(task.data) - size, {on.type, ROWS, FEATURES, -FEATURES * size, -size}},
    };
    for (size_t i = 0; i < COUNT(placements); i++) {
        const kmcl_data *data = place(app, task.data, placements[i].offset, placements[i].layout);
        assert_same(expected, outcome_of(fit_from(data, nullptr, task.start)));
        const matrix copy = matrix_zeros(on.type, ROWS, FEATURES);
        assert_ok(kmcl_data_read(data, nullptr, ROWS, copy.values));
        assert_memory_equal(copy.values, task.data.values, matrix_bytes(copy));
    }
}

static void weights_in_a_buffer(rig on)
{
    const application *app = open_application();
    problem task = sample(on, 2);
    task.weights = sample_weights(WEIGHTS_FRACTIONS, on.type, ROWS, 1);
    const kmcl_data *weights = place(app, task.weights, 8, kmcl_row_major(on.type, ROWS, 1));
    assert_same(reference_fit(task, ITERATIONS),
                outcome_of(fit_from(place_dense(app, task.data), weights, task.start)));
}

typedef enum output {
    FIT_LABELS,
    PREDICTED_LABELS,
    DISTANCES,
    OUTPUTS,
} output;

static kmcl_status write_output(output kind, kmcl_result *result, const kmcl_data *data,
                                cl_mem buffer, size_t offset)
{
    const kmcl_model *model = kmcl_result_model(result);
    if (kind == FIT_LABELS)
        return kmcl_result_labels_to_buffer(result, buffer, offset);
    return kind == DISTANCES ? kmcl_transform_to_buffer(model, data, buffer, offset)
                             : kmcl_predict_to_buffer(model, data, nullptr, buffer, offset);
}

static void outputs_stay_in_their_place(rig on)
{
    const application *app = open_application();
    const problem task = sample(on, 3);
    const kmcl_data *data = place_dense(app, task.data);
    kmcl_result *result = fit_from(data, nullptr, task.start);
    const outcome found = outcome_of(result);
    const matrix distances = matrix_zeros(on.type, ROWS, CLUSTERS);
    assert_ok(kmcl_transform(found.model, data, distances.values));

    const size_t margin = 24;
    for (output kind = 0; kind < OUTPUTS; kind++) {
        const size_t bytes = kind == DISTANCES ? matrix_bytes(distances) : ROWS * sizeof(int32_t);
        const size_t total = margin + bytes + margin;
        char *expected = guarded(total);
        char *written = guarded(total);
        cl_mem buffer = buffer_of(app, CL_MEM_READ_WRITE, expected, total);
        const size_t too_far[] = {2 * margin + 8, SIZE_MAX - 7};
        for (size_t i = 0; i < COUNT(too_far); i++)
            assert_refused(write_output(kind, result, data, buffer, too_far[i]), KMCL_ERROR_INPUT,
                           "buffer");
        assert_ok(write_output(kind, result, data, buffer, margin));
        memcpy(expected + margin, kind == DISTANCES ? distances.values : found.labels, bytes);
        clEnqueueReadBuffer(app->queue, buffer, CL_TRUE, 0, total, written, 0, nullptr, nullptr);
        assert_memory_equal(written, expected, total);
    }
}

static void unfit_queues_and_buffers_are_refused(rig on)
{
    const application *app = open_application();
    const kmcl_layout layout = kmcl_row_major(on.type, 4, 1);
    cl_mem foreign = buffer_of(open_application(), CL_MEM_READ_WRITE, guarded(64), 64);
    kmcl_data *data = nullptr;
    assert_refused(kmcl_data_from_buffer(app->context, foreign, 0, layout, nullptr, &data),
                   KMCL_ERROR_INPUT, "context");

    cl_command_queue unordered = clCreateCommandQueue(
        app->owner, app->device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    kmcl_context *context = nullptr;
    const kmcl_status status = kmcl_context_from_queue(unordered, &context);
    clReleaseCommandQueue(unordered);
    assert_refused(status, KMCL_ERROR_INPUT, "order");
}

typedef struct worker {
    kmcl_context *shared; /* NULL: it makes its own */
    const kmcl_options *options;
    problem task;
    kmcl_fit_extras extras;
    kmcl_status cancelled;
    kmcl_status status;
    kmcl_result *result;
    int32_t predicted[ROWS];
} worker;

static bool cancel_at_second_step(const kmcl_progress *progress, [[maybe_unused]] void *user)
{
    return progress->step < 2;
}

/* cmocka's assertions belong to the main thread, so this only records. */
static void *work(void *item)
{
    worker *w = item;
    kmcl_context *own = nullptr;
    kmcl_data *data = nullptr;
    w->status = w->shared ? KMCL_OK : kmcl_context_create(nullptr, &own);
    if (w->status == KMCL_OK)
        w->status =
            kmcl_data_from_host(own ? own : w->shared, w->task.data.values,
                                kmcl_row_major(w->task.data.type, ROWS, FEATURES), nullptr, &data);
    kmcl_context_free(own);
    kmcl_fit_extras impatient = w->extras;
    impatient.progress = cancel_at_second_step;
    if (w->status == KMCL_OK) {
        w->cancelled = kmcl_fit(data, w->options, &impatient, &w->result);
        w->status = kmcl_fit(data, w->options, &w->extras, &w->result);
    }
    if (w->status == KMCL_OK)
        w->status = kmcl_predict(kmcl_result_model(w->result), data, w->options, w->predicted);
    kmcl_data_free(data);
    return nullptr;
}

static void fit_on_threads(rig on, kmcl_context *shared)
{
    worker *workers = scoped_array(THREADS, sizeof *workers);
    pthread_t threads[THREADS];
    const kmcl_options *options = options_of("tol=0 max_iter=5");
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.shared = shared, .options = options, .task = sample(on, i)};
        workers[i].extras.start = model_of(workers[i].task.start);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, work, &workers[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].status, KMCL_OK);
        assert_int_equal(workers[i].cancelled, KMCL_CANCELLED);
        const outcome expected = reference_fit(workers[i].task, ITERATIONS);
        assert_same(expected, outcome_of(workers[i].result));
        assert_memory_equal(workers[i].predicted, expected.labels, sizeof workers[i].predicted);
    }
}

static void threads_on_their_own_contexts(rig on)
{
    fit_on_threads(on, nullptr);
}

static void threads_on_one_queue(rig on)
{
    fit_on_threads(on, open_application()->context);
}

int main(int argc, char **argv)
{
    const test tests[] = {
        TEST(threads_on_their_own_contexts, ONCE),
        TEST(threads_on_one_queue, ONCE),
        TEST(input_layouts, EACH_PRECISION),
        TEST(weights_in_a_buffer, ONCE),
        TEST(outputs_stay_in_their_place, EACH_PRECISION),
        TEST(unfit_queues_and_buffers_are_refused, ONCE),
        {},
    };
    return run_test_groups(&(test_group){"embedding", tests}, 1, argc, argv);
}
