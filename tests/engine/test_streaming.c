/* Neither a memory limit nor a compact type shows in a result. On a CPU, the tests also run with
 * the device taken for one with memory of its own, which goes through pinned memory. */
#include "groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int WIDE_ROWS = 30011;
constexpr int NARROW_ROWS = 200003;
constexpr int CLUSTERS = 7;
constexpr int HALVES = 1 << 16;

#define EACH_MEMORY(on) for (int memory = 0; (on).own_memory = memory, memory < 2; memory++)

static void release_data(void *data)
{
    kmcl_data_free(data);
}

static kmcl_data *data_with(rig on, const void *values, kmcl_layout layout, const char *settings)
{
    kmcl_data *data = nullptr;
    if (values)
        assert_ok(kmcl_data_from_host(context_of(on), values, layout, options_of(settings), &data));
    return scoped(data, release_data);
}

static kmcl_data *limited_data(rig on, matrix values, size_t limit)
{
    return data_with(on, values.values, kmcl_row_major(values.type, values.rows, values.columns),
                     scoped_text("memory_limit=%zu", limit));
}

static kmcl_status try_limited(rig on, problem task, size_t limit, const char *settings,
                               kmcl_result **result)
{
    const kmcl_fit_extras extras = {.weights = limited_data(on, task.weights, limit),
                                    .start = model_of(task.start),
                                    .scaling = task.scaling};
    return kmcl_fit(limited_data(on, task.data, limit), options_of(settings), &extras, result);
}

static size_t least_limit(rig on, problem task, const char *settings)
{
    kmcl_result *result = nullptr;
    return bytes_needed(try_limited(on, task, 1, settings, &result));
}

/* Requires that the rows are streamed, within the limit. */
static outcome fit_limited(rig on, problem task, size_t limit, const char *settings)
{
    kmcl_result *result = nullptr;
    if (try_limited(on, task, limit, settings, &result) != KMCL_OK)
        FAIL("fit with \"%s\": %s", settings, kmcl_last_error());
    const outcome found = outcome_of(result);
    assert_in_range(found.summary->streaming.chunk_rows, 1, task.data.rows / 2);
    assert_in_range(found.summary->streaming.peak_bytes, 1, limit);
    return found;
}

static void assert_same_at_least_limit(rig on, problem task, const char *settings)
{
    const outcome whole = fit(on, task, settings);
    assert_int_equal(whole.summary->streaming.chunk_rows, 0);
    EACH_MEMORY(on)
    assert_no_fault(
        outcome_difference(whole, fit_limited(on, task, least_limit(on, task, settings), settings)),
        settings);
}

static problem wide_problem(rig on, sample_kind kind)
{
    return sample_problem(kind, on.type, (shape){WIDE_ROWS, WIDE, CLUSTERS}, 1);
}

static problem unstarted(problem task)
{
    task.start = (matrix){};
    return task;
}

static void default_fits_at_several_limits(rig on)
{
    const problem task = unstarted(wide_problem(on, SAMPLE_BLOBS));
    const outcome whole = fit(on, task, "clusters=7");
    EACH_MEMORY(on)
    {
        const size_t least = least_limit(on, task, "clusters=7");
        const size_t all = matrix_bytes(task.data);
        assert_true(least < all / 2);
        const size_t limits[] = {least, 3 * all / 4, 3 * all / 2};
        for (size_t i = 0; i < COUNT(limits); i++)
            assert_same(whole, fit_limited(on, task, limits[i], "clusters=7"));
    }
}

static void an_iteration_moves_the_rows_once(rig on)
{
    const problem task = wide_problem(on, SAMPLE_NORMAL);
    const size_t all = matrix_bytes(task.data);
    const outcome expected = reference_fit(task, 3);
    on.own_memory = true;
    for (const char *const *method = labeling_methods(WIDE); *method; method++) {
        const char *settings =
            scoped_text("tol=0 pipeline=three_stage labeling.method=%s", *method);
        const outcome few = fit_limited(on, task, all / 2, scoped_text("%s max_iter=2", settings));
        const outcome more = fit_limited(on, task, all / 2, scoped_text("%s max_iter=3", settings));
        assert_same(expected, more);
        assert_in_range(more.summary->streaming.moved_bytes - few.summary->streaming.moved_bytes,
                        all / 2, all);
    }
}

static void rows_that_fit_move_once_in_all(rig on)
{
    const problem task = wide_problem(on, SAMPLE_NORMAL);
    const size_t all = matrix_bytes(task.data);
    on.own_memory = true;
    const outcome found = fit_limited(on, task, 2 * all, "tol=0 max_iter=3");
    assert_int_equal(found.summary->streaming.moved_bytes, all);
}

/* Seeding's potentials alone are larger than the limit. */
static void per_row_arrays_leave_the_device_too(rig on)
{
    problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){NARROW_ROWS, NARROW, 0}, 2);
    assert_true(least_limit(on, unstarted(task), "clusters=3") < NARROW_ROWS * sizeof(double));
    assert_same_at_least_limit(on, unstarted(task), "clusters=3 max_iter=3 refine=none");
    task.weights = sample_weights(WEIGHTS_COUNTS, KMCL_FLOAT64, NARROW_ROWS, 1);
    assert_same_at_least_limit(on, unstarted(task),
                               "clusters=3 max_iter=2 refine=none init=random n_init=2");
}

static void every_kind_of_fit(rig on)
{
    const problem task = unstarted(wide_problem(on, SAMPLE_BLOBS));
    const char *const kinds[] = {
        "clusters=2..4 refine=none",
        "clusters=7 init=kmeans|| refine=none",
        "clusters=7 metric=cosine",
        "clusters=7 max_cluster_size=4300 refine=none",
        "clusters=7 metric=cosine algorithm=minibatch batches=5 init_size=500",
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        assert_same_at_least_limit(on, task, scoped_text("max_iter=3 %s", kinds[i]));

    problem refilled = wide_problem(on, SAMPLE_DUPLICATE_START);
    double *scale = scoped_array(WIDE, sizeof *scale);
    for (size_t j = 0; j < WIDE; j++)
        scale[j] = 1 + (double)j / 8;
    refilled.scaling = (kmcl_scaling){.offset = scale, .scale = scale};
    assert_same_at_least_limit(on, refilled, "max_iter=3");
}

static void variants_with_weights_scaling_and_blank_rows(rig on)
{
    problem task = wide_problem(on, SAMPLE_BLOBS);
    double *scale = scoped_array(WIDE, sizeof *scale);
    for (size_t j = 0; j < WIDE; j++)
        matrix_set(task.data, WIDE_ROWS / 2, j, scale[j] = 1 + (double)j);
    task.scaling = (kmcl_scaling){.offset = scale, .scale = scale};
    task.weights = sample_weights(WEIGHTS_COUNTS, on.type, WIDE_ROWS, 1);
    assert_same_at_least_limit(on, task, "metric=cosine max_iter=2 max_cluster_size=5000");
    assert_same_at_least_limit(on, task, "metric=cosine algorithm=minibatch batches=3");
}

static void applying_a_model(rig on)
{
    const problem task = wide_problem(on, SAMPLE_BLOBS);
    const kmcl_model *model = model_of(task.start);
    const matrix distances = matrix_zeros(on.type, WIDE_ROWS, CLUSTERS);
    const int32_t *labels = predict(on, model, task.data, "");
    double inertia = 0;
    assert_ok(kmcl_transform(model, data_of(on, task.data), distances.values));
    assert_ok(kmcl_score(model, data_of(on, task.data), nullptr, nullptr, &inertia));
    EACH_MEMORY(on)
    {
        int32_t *found = scoped_array(WIDE_ROWS, sizeof *found);
        const size_t least =
            bytes_needed(kmcl_predict(model, limited_data(on, task.data, 1), nullptr, found));
        const kmcl_data *data = limited_data(on, task.data, least);
        assert_ok(kmcl_predict(model, data, nullptr, found));
        assert_memory_equal(found, labels, WIDE_ROWS * sizeof *found);
        const matrix found_distances = matrix_zeros(on.type, WIDE_ROWS, CLUSTERS);
        assert_ok(kmcl_transform(model, data, found_distances.values));
        assert_memory_equal(found_distances.values, distances.values, matrix_bytes(distances));
        double found_inertia = 0;
        assert_ok(kmcl_score(model, data, nullptr, nullptr, &found_inertia));
        assert_near(found_inertia, inertia, 0);
    }
}

static outcome fit_data(const kmcl_data *data, problem task, const char *settings)
{
    kmcl_result *result = nullptr;
    assert_ok(kmcl_fit(data, options_of(scoped_text("tol=0 max_iter=3 %s", settings)),
                       &(kmcl_fit_extras){.start = model_of(task.start)}, &result));
    return outcome_of(result);
}

static void copies_of_the_data(rig on)
{
    const problem task = wide_problem(on, SAMPLE_BLOBS);
    const outcome expected = reference_fit(task, 3);
    const size_t all = matrix_bytes(task.data);
    const kmcl_layout layout = kmcl_row_major(on.type, WIDE_ROWS, WIDE);
    const char *half = scoped_text("memory_limit=%zu", all / 2);
    EACH_MEMORY(on)
    {
        const matrix given = matrix_convert(task.data, on.type);
        kmcl_data *on_host = nullptr;
        kmcl_data *on_device = nullptr;
        assert_ok(kmcl_data_copy_from_host(context_of(on), given.values, layout, options_of(half),
                                           &on_host));
        assert_ok(
            kmcl_data_copy_from_host(context_of(on), given.values, layout, nullptr, &on_device));
        scoped(on_host, release_data);
        scoped(on_device, release_data);
        memset(given.values, 0, all);
        assert_same(expected, fit_data(on_host, task, ""));
        assert_ok(kmcl_data_read(on_host, nullptr, WIDE_ROWS, given.values));
        assert_memory_equal(given.values, task.data.values, all);

        kmcl_result *result = nullptr;
        const size_t least = bytes_needed(kmcl_fit(on_device, options_of(half), nullptr, &result));
        assert_non_null(strstr(kmcl_last_error(), "when creating the data"));
        const outcome found = fit_data(on_device, task, scoped_text("memory_limit=%zu", least));
        assert_same(expected, found);
        assert_in_range(found.summary->streaming.peak_bytes, all, least);
    }
}

static void the_least_limit_is_exact(rig on)
{
    const problem task = wide_problem(on, SAMPLE_BLOBS);
    const size_t least = least_limit(on, task, "");
    kmcl_result *result = nullptr;
    assert_int_equal(bytes_needed(try_limited(on, task, least - 1, "", &result)), least);
    assert_null(result);
}

static void bad_values_are_found_in_any_chunk(rig on)
{
    const problem task = wide_problem(on, SAMPLE_BLOBS);
    matrix_set(task.data, WIDE_ROWS - 2, 5, NAN);
    kmcl_result *result = nullptr;
    EACH_MEMORY(on)
    assert_refused(try_limited(on, task, least_limit(on, task, ""), "", &result), KMCL_ERROR_INPUT,
                   "NaN", scoped_text("row %d, column 5", WIDE_ROWS - 2));
}

static void a_folder_that_takes_no_spill_is_named(rig on)
{
    if (kmcl_context_device(context_of(on))->kind != KMCL_DEVICE_CPU)
        return;
    const problem task =
        unstarted(sample_problem(SAMPLE_BLOBS, on.type, (shape){NARROW_ROWS, NARROW, 0}, 2));
    const size_t least = least_limit(on, task, "clusters=3");
    const char *before = getenv("TMPDIR") ? scoped_text("%s", getenv("TMPDIR")) : nullptr;
    kmcl_result *result = nullptr;
    setenv("TMPDIR", "no/such/folder", 1);
    const kmcl_status status = try_limited(on, task, least, "clusters=3", &result);
    before ? setenv("TMPDIR", before, 1) : unsetenv("TMPDIR");
    assert_refused(status, KMCL_ERROR_MEMORY, "no/such/folder", "TMPDIR");
}

static double value_of_half(unsigned bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const unsigned fraction = bits & 1023;
    const double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                             : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                            : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static const char *precision_of(rig on)
{
    return on.type == KMCL_FLOAT32 ? "precision=float32" : "precision=float64";
}

/* One more than whole vectors. */
static void every_half_is_widened_exactly(rig on)
{
    uint16_t *halves = scoped_array(HALVES + 1, sizeof *halves);
    for (size_t i = 0; i <= HALVES; i++)
        halves[i] = (uint16_t)(i + 1);
    const matrix found = matrix_zeros(on.type, HALVES + 1, 1);
    assert_ok(kmcl_data_read(
        data_with(on, halves, kmcl_row_major(KMCL_FLOAT16, HALVES + 1, 1), precision_of(on)),
        nullptr, HALVES + 1, found.values));
    for (size_t i = 0; i <= HALVES; i++) {
        const double expected = value_of_half(halves[i]);
        const double value = matrix_at(found, i, 0);
        if (isnan(expected) ? !isnan(value)
                            : value != expected || !signbit(value) != !signbit(expected))
            FAIL("the half %#x became %a", halves[i], value);
    }
}

static void compact_rows_give_the_bytes_of_their_conversion(rig on)
{
    const kmcl_type types[] = {KMCL_FLOAT16, KMCL_INT8, KMCL_UINT8};
    for (size_t t = 0; t < COUNT(types); t++) {
        const size_t size = kmcl_type_size(types[t]);
        char *by_row = scoped_array((size_t)WIDE_ROWS * WIDE, size);
        char *by_column = scoped_array((size_t)WIDE_ROWS * WIDE, size);
        problem task = {.data = matrix_zeros(on.type, WIDE_ROWS, WIDE)};
        uint64_t seed = t;
        for (size_t i = 0; i < (size_t)WIDE_ROWS * WIDE; i++) {
            const uint16_t half = random_below(&seed, HALVES) & 0xbfff;
            const uint8_t byte = (uint8_t)half;
            const void *bits = size == 1 ? (const void *)&byte : &half;
            memcpy(by_row + i * size, bits, size);
            memcpy(by_column + (i % WIDE * WIDE_ROWS + i / WIDE) * size, bits, size);
            matrix_set(task.data, i / WIDE, i % WIDE,
                       types[t] == KMCL_FLOAT16 ? value_of_half(half)
                       : types[t] == KMCL_INT8  ? (double)(int8_t)byte
                                                : byte);
        }
        task.start = matrix_rows(task.data, 0, CLUSTERS);
        const outcome expected = reference_fit(task, 3);
        const char *limit =
            scoped_text("%s memory_limit=%zu", precision_of(on), matrix_bytes(task.data) / 2);
        const kmcl_layout rows = kmcl_row_major(types[t], WIDE_ROWS, WIDE);
        const kmcl_layout columns = kmcl_column_major(types[t], WIDE_ROWS, WIDE);
        EACH_MEMORY(on)
        {
            assert_same(expected,
                        fit_data(data_with(on, by_row, rows, precision_of(on)), task, ""));
            assert_same(expected, fit_data(data_with(on, by_column, columns, limit), task, ""));
            const outcome streamed = fit_data(data_with(on, by_row, rows, limit), task, "");
            assert_same(expected, streamed);
            /* Seven passes of their own bytes would be more than any fit of three iterations. */
            assert_in_range(streamed.summary->streaming.moved_bytes, 0,
                            (size_t)7 * WIDE_ROWS * WIDE * size);
        }
    }
}

/* As float32 these rows would take 300 MB. */
static void large_compact_rows_are_never_widened_whole(rig on)
{
    const size_t rows = 2000003;
    uint8_t *values = scoped_array(rows, WIDE);
    memset(values, 1, rows * WIDE);
    values[rows * WIDE - 1] = 200;
    const problem task = {.start = matrix_zeros(on.type, 2, WIDE)};
    matrix_set(task.start, 0, 0, 1);
    matrix_set(task.start, 1, 0, -1);
    matrix_set(task.start, 1, WIDE - 1, 100);
    const kmcl_data *data = data_with(on, values, kmcl_row_major(KMCL_UINT8, rows, WIDE), "");
    for (int cosine = 0; cosine <= 1; cosine++) {
        const outcome found = fit_data(data, task, cosine ? "metric=cosine" : "");
        assert_near(found.masses[1], 1, 0);
        assert_near(matrix_at(found.centroids, 1, WIDE - 1), cosine ? 1 : 200, cosine * 1e-3);
        assert_int_equal(found.labels[rows - 1], 1);
        if (kmcl_context_device(context_of(on))->kind == KMCL_DEVICE_CPU)
            assert_in_range(found.summary->streaming.peak_bytes, 1, 3 * rows * WIDE);
    }
}

/* Chunks of several slots each, and more of those than the ring of pinned memory has. */
static void large_chunks_go_through_the_ring(rig on)
{
    const size_t rows = 700001;
    problem task = {.data = matrix_zeros(on.type, rows, WIDE)};
    for (size_t row = 0; row < rows; row++)
        matrix_set(task.data, row, row % WIDE, (double)row);
    task.start = matrix_rows(task.data, rows - CLUSTERS, CLUSTERS);
    const char *settings = "tol=0 max_iter=2 labeling.method=direct";
    const outcome expected = fit(on, task, settings);
    on.own_memory = true;
    assert_same(expected, fit(on, task, settings));
    assert_same(expected, fit_limited(on, task, matrix_bytes(task.data), settings));
}

const test streaming_tests[] = {
    TEST(default_fits_at_several_limits, ONCE),
    TEST(an_iteration_moves_the_rows_once, EACH_FAMILY),
    TEST(rows_that_fit_move_once_in_all, ONCE),
    TEST(large_chunks_go_through_the_ring, ONCE),
    TEST(per_row_arrays_leave_the_device_too, ONCE),
    TEST(every_kind_of_fit, ONCE),
    TEST(variants_with_weights_scaling_and_blank_rows, ONCE),
    TEST(applying_a_model, ONCE),
    TEST(copies_of_the_data, ONCE),
    TEST(the_least_limit_is_exact, ONCE),
    TEST(bad_values_are_found_in_any_chunk, ONCE),
    TEST(a_folder_that_takes_no_spill_is_named, ONCE),
    TEST(every_half_is_widened_exactly, EACH_OF_BOTH),
    TEST(compact_rows_give_the_bytes_of_their_conversion, ONCE),
    TEST(large_compact_rows_are_never_widened_whole, ONCE),
    {},
};
