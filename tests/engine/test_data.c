/* How the rows lie in memory, and how they are cut into chunks, never shows in a result. */
#include "groups.h"

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

constexpr int ROWS = 1009;
constexpr int ARENA_BYTES = 1 << 20;

typedef struct placement {
    size_t offset;
    kmcl_layout layout;
} placement;

static problem small_problem(rig on)
{
    return sample_problem(SAMPLE_BLOBS, on.type, (shape){ROWS, NARROW, 7}, 1);
}

static void unmap_arena(void *arena)
{
    munmap(arena, ARENA_BYTES);
}

/* Read-only memory in which every byte outside the values is part of a NaN. */
static char *place(matrix values, placement at)
{
    char *arena =
        mmap(nullptr, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(arena != MAP_FAILED);
    memset(scoped(arena, unmap_arena), 0xff, ARENA_BYTES);
    matrix_spread(values, at.layout, arena + at.offset);
    assert_int_equal(mprotect(arena, ARENA_BYTES, PROT_READ), 0);
    return arena;
}

/* Takes over the data. Freeing it before the result also shows that the order does not matter. */
static void assert_fits_as_reference(kmcl_data *data, problem task)
{
    const kmcl_fit_extras extras = {.start = model_of(task.start)};
    kmcl_result *result = nullptr;
    assert_ok(kmcl_fit(data, options_of("tol=0 max_iter=5"), &extras, &result));
    kmcl_data_free(data);
    assert_same(reference_fit(task, 5), outcome_of(result));
}

static void host_layouts(rig on)
{
    const problem task = small_problem(on);
    const ptrdiff_t size = (ptrdiff_t)matrix_value_size(task.data);
    const kmcl_layout dense = kmcl_row_major(on.type, ROWS, NARROW);
    const placement placements[] = {
        {0, dense},
        {4, dense},
        {ARENA_BYTES - matrix_bytes(task.data), dense},
        {0, kmcl_column_major(on.type, ROWS, NARROW)},
        {0, {on.type, ROWS, NARROW, 11 * size, 2 * size}},
        {1, {on.type, ROWS, NARROW, NARROW * size + 1, size}},
        {ARENA_BYTES / 2, {on.type, ROWS, NARROW, -NARROW * size, -size}},
    };
    for (size_t i = 0; i < 2 * COUNT(placements); i++) {
        const placement at = placements[i / 2];
        on.max_buffer = i % 2 ? 4096 : 0;
        kmcl_data *data = nullptr;
        assert_ok(kmcl_data_from_host(context_of(on), place(task.data, at) + at.offset, at.layout,
                                      nullptr, &data));
        assert_fits_as_reference(data, task);
    }
}

static void a_copy_is_independent(rig on)
{
    const problem task = small_problem(on);
    const matrix lent = matrix_convert(task.data, on.type);
    kmcl_data *data = nullptr;
    assert_ok(kmcl_data_copy_from_host(context_of(on), lent.values,
                                       kmcl_row_major(on.type, ROWS, NARROW), nullptr, &data));
    memset(lent.values, 0xff, matrix_bytes(lent));
    assert_fits_as_reference(data, task);
}

static void precision_follows_type_and_option(rig on)
{
    const int16_t shorts[] = {-3, 32767};
    const int32_t ints[] = {-3, 32767};
    const struct {
        const void *values;
        kmcl_type type;
        kmcl_type precision;
        const char *settings;
    } inputs[] = {
        {shorts, KMCL_INT16, KMCL_FLOAT32, ""},
        {shorts, KMCL_INT16, KMCL_FLOAT64, "precision=float64"},
        {ints, KMCL_INT32, KMCL_FLOAT64, ""},
        {ints, KMCL_INT32, KMCL_FLOAT32, "precision=float32"},
    };
    for (size_t i = 0; i < COUNT(inputs); i++) {
        kmcl_data *data = nullptr;
        assert_ok(kmcl_data_from_host(context_of(on), inputs[i].values,
                                      kmcl_row_major(inputs[i].type, 2, 1),
                                      options_of(inputs[i].settings), &data));
        assert_int_equal(kmcl_data_precision(data), inputs[i].precision);
        assert_fits_as_reference(data, (problem){.data = COLUMN(inputs[i].precision, -3, 32767),
                                                 .start = COLUMN(inputs[i].precision, 0)});
    }
}

static void rows_read_back(rig on)
{
    on.max_buffer = 4096;
    const matrix values = small_problem(on).data;
    const kmcl_data *data = data_of(on, values);
    const matrix copy = matrix_zeros(on.type, ROWS, NARROW);
    assert_ok(kmcl_data_read(data, nullptr, ROWS, copy.values));
    assert_memory_equal(copy.values, values.values, matrix_bytes(values));

    const size_t rows[] = {ROWS - 1, 0, 512, 512};
    assert_ok(kmcl_data_read(data, rows, COUNT(rows), copy.values));
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_memory_equal(matrix_rows(copy, i, 1).values, matrix_rows(values, rows[i], 1).values,
                            NARROW * matrix_value_size(values));
    assert_refused(kmcl_data_read(data, (size_t[]){ROWS}, 1, copy.values), KMCL_ERROR_INPUT, "row");
}

static void chunks(rig on)
{
    const size_t max_buffers[] = {4096, 50001};
    const size_t widths[] = {NARROW, WIDE};
    for (size_t i = 0; i < COUNT(max_buffers) * COUNT(widths); i++) {
        on.max_buffer = max_buffers[i / 2];
        const shape size = {i / 2 ? 5003 : 601, widths[i % 2], 20};
        problem task = sample_problem(SAMPLE_DUPLICATE_START, on.type, size, i);
        if (size.features == NARROW)
            task.weights = sample_weights(WEIGHTS_COUNTS, on.type, size.rows, i);
        for (const char *const *method = labeling_methods(size.features); *method; method++) {
            if (task.weights.values && strcmp(*method, "direct") != 0)
                continue;
            const char *settings = scoped_text("labeling.method=%s", *method);
            const outcome found = fit_as_reference(on, task, 6, settings);
            assert_memory_equal(predict(on, found.model, task.data, settings), found.labels,
                                size.rows * sizeof(int32_t));
        }
    }
}

/* Float64 weights beside float32 data, cut into chunks at different rows. */
static void weights_are_rounded_to_the_data(rig on)
{
    on.max_buffer = 4096;
    problem task = small_problem(on);
    const kmcl_type other = on.type == KMCL_FLOAT32 ? KMCL_FLOAT64 : KMCL_FLOAT32;
    task.weights = sample_weights(WEIGHTS_FRACTIONS, other, ROWS, 1);
    const outcome found = fit(on, task, "tol=0 max_iter=5");
    task.weights = matrix_convert(task.weights, on.type);
    assert_same(reference_fit(task, 5), found);
}

static cl_device_id device_by_id(const char *id)
{
    constexpr int MAX_LISTED = 64;
    char *colon = nullptr;
    const size_t platform = strtoul(id, &colon, 10);
    cl_platform_id platforms[MAX_LISTED];
    cl_device_id devices[MAX_LISTED];
    assert_int_equal(clGetPlatformIDs(MAX_LISTED, platforms, nullptr), CL_SUCCESS);
    assert_int_equal(
        clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, nullptr),
        CL_SUCCESS);
    return devices[strtoul(colon + 1, nullptr, 10)];
}

static void callers_queue_and_buffers(rig on)
{
    const problem task = small_problem(on);
    const int32_t *expected = reference_assign(task).labels;
    cl_device_id device = device_by_id(kmcl_context_device(context_of(on))->id);
    cl_context owner = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(owner, device, 0, nullptr);
    cl_mem input = clCreateBuffer(owner, CL_MEM_READ_ONLY, ARENA_BYTES, nullptr, nullptr);
    cl_mem output = clCreateBuffer(owner, CL_MEM_READ_WRITE, ARENA_BYTES, nullptr, nullptr);
    kmcl_context *context = nullptr;
    assert_ok(kmcl_context_from_queue(queue, &context));

    const kmcl_layout dense = kmcl_row_major(on.type, ROWS, NARROW);
    const placement placements[] = {
        {0, dense}, {24, dense}, {8, kmcl_column_major(on.type, ROWS, NARROW)}};
    kmcl_data *data = nullptr;
    for (size_t i = 0; i < COUNT(placements); i++) {
        const placement at = placements[i];
        clEnqueueWriteBuffer(queue, input, CL_FALSE, 0, ARENA_BYTES, place(task.data, at), 0,
                             nullptr, nullptr);
        assert_ok(kmcl_data_from_buffer(context, input, at.offset, at.layout, nullptr, &data));
        assert_ok(kmcl_predict_to_buffer(model_of(task.start), data, nullptr, output, at.offset));
        int32_t labels[ROWS] = {};
        clEnqueueReadBuffer(queue, output, CL_TRUE, at.offset, sizeof(labels), labels, 0, nullptr,
                            nullptr);
        assert_memory_equal(labels, expected, sizeof(labels));
        assert_fits_as_reference(data, task);
    }
    assert_refused(kmcl_data_from_buffer(context, input, ARENA_BYTES - 8, dense, nullptr, &data),
                   KMCL_ERROR_INPUT, "buffer");
    kmcl_context_free(context);
    clReleaseMemObject(output);
    clReleaseMemObject(input);
    clReleaseCommandQueue(queue);
    clReleaseContext(owner);
}

const test data_tests[] = {
    TEST(host_layouts, EACH_PRECISION),
    TEST(a_copy_is_independent, ONCE),
    TEST(precision_follows_type_and_option, ONCE),
    TEST(rows_read_back, EACH_PRECISION),
    TEST(chunks, EACH_FAMILY),
    TEST(weights_are_rounded_to_the_data, EACH_PRECISION),
    TEST(callers_queue_and_buffers, EACH_PRECISION),
    {},
};
