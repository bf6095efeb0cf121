#include "readers.h"

#include "base/sizes.h"
#include "io/table.h"
#include "model/safetensors.h"

#include <kmeans_cl/kmeans_cl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr int ROWS = 96;
constexpr int FEATURES = 3;
constexpr int MOST_STEPS = 200;

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *condition)
{
    if (holds)
        return;
    printf("broken: %s (%s)\n", condition, kmcl_last_error());
    fflush(stdout);
    abort();
}

/* Checksums always match, or no changed file would get past them.
 * NOLINTBEGIN(bugprone-reserved-identifier) */
typeof(kmcl_safetensors_field_is) __real_kmcl_safetensors_field_is,
    __wrap_kmcl_safetensors_field_is;

bool __wrap_kmcl_safetensors_field_is(const kmcl_safetensors *file, const char *key,
                                      const char *expected)
{
    return strcmp(key, "checksum") == 0 || __real_kmcl_safetensors_field_is(file, key, expected);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static kmcl_options *options_from(const char *yaml)
{
    kmcl_options *options = nullptr;
    REQUIRE(kmcl_options_create(&options) == KMCL_OK);
    REQUIRE(kmcl_options_load_string(options, yaml) == KMCL_OK);
    return options;
}

static void require_finite(matrix values)
{
    for (size_t i = 0; i < values.layout.rows; i++)
        for (size_t j = 0; j < values.layout.columns; j++)
            REQUIRE(isfinite(matrix_at(&values, i, j)));
}

static bool read_points(const char *path, const char *yaml)
{
    kmcl_options *options = options_from(yaml);
    table data = {};
    const bool taken = table_read(path, options, nullptr, &data) == KMCL_OK;
    if (taken) {
        REQUIRE(data.points.layout.rows > 0 && data.points.layout.rows <= data.input_rows);
        REQUIRE(data.points.layout.columns == data.columns.count);
        require_finite(data.points);
    }
    table_free(&data);
    kmcl_options_free(options);
    return taken;
}

static bool read_array(const char *path)
{
    read_points(path, "input: {columns: [2], weights: 1, missing: error}");
    return read_points(path, "");
}

static bool read_table(const char *path)
{
    read_points(path, "input: {header: true, decimal: ',', missing_values: [-9, x]}");
    read_points(path, "input: {header: false, delimiter: space, encoding: latin1}");
    return read_array(path);
}

static bool read_model(const char *path)
{
    kmcl_model *model = nullptr;
    const bool taken = kmcl_model_load(path, &model) == KMCL_OK;
    REQUIRE(taken == (model != nullptr));
    if (taken)
        require_finite(
            (matrix){kmcl_model_scaled_centroids(model),
                     kmcl_row_major(kmcl_model_precision(model), kmcl_model_clusters(model),
                                    kmcl_model_features(model))});
    kmcl_model_free(model);
    return taken;
}

static bool read_config(const char *path)
{
    kmcl_options *options = options_from("seed: 7"), *copy = nullptr;
    const bool taken = kmcl_options_load_file(options, path) == KMCL_OK;
    REQUIRE(taken || strcmp(kmcl_options_get(options, "seed"), "7") == 0);
    REQUIRE(kmcl_options_copy(options, &copy) == KMCL_OK);
    kmcl_options_free(copy);
    kmcl_options_free(options);
    return taken;
}

static const kmcl_data *fixed_data(void)
{
    static float values[ROWS][FEATURES];
    static kmcl_data *data;
    if (data)
        return data;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < FEATURES; j++)
            values[i][j] = (float)(i * (i + 7 * j + 3) % 101);
    kmcl_context *context = nullptr;
    REQUIRE(kmcl_context_create(nullptr, &context) == KMCL_OK);
    REQUIRE(kmcl_data_from_host(context, values, kmcl_row_major(KMCL_FLOAT32, ROWS, FEATURES),
                                nullptr, &data) == KMCL_OK);
    kmcl_context_free(context);
    return data;
}

static bool goes_on([[maybe_unused]] const kmcl_progress *progress, void *steps)
{
    return ++*(size_t *)steps < MOST_STEPS;
}

/* A checkpoint suits one of these fits at most, and the others refuse it. */
static bool read_checkpoint(const char *path)
{
    static const char *const fits[] = {
        "{clusters: 5, n_init: 2}",
        "{clusters: 3..4, init: kmeans||, refine: none}",
        "{clusters: 5, algorithm: minibatch}",
        "{clusters: 5, max_cluster_size: 20}",
    };
    bool taken = false;
    for (size_t i = 0; i < KMCL_COUNT(fits) && !taken; i++) {
        kmcl_options *options = options_from(fits[i]);
        REQUIRE(kmcl_options_set(options, "checkpoint", path) == KMCL_OK);
        REQUIRE(kmcl_options_set(options, "resume", "true") == KMCL_OK);
        size_t steps = 0;
        const kmcl_fit_extras extras = {.progress = goes_on, .user = &steps};
        kmcl_result *result = nullptr;
        taken = kmcl_fit(fixed_data(), options, &extras, &result) == KMCL_OK;
        int32_t labels[ROWS];
        REQUIRE(!taken || kmcl_result_labels(result, labels) == KMCL_OK);
        for (size_t row = 0; taken && row < ROWS; row++)
            REQUIRE((size_t)labels[row] < kmcl_result_summary(result)->clusters);
        kmcl_result_free(result);
        kmcl_options_free(options);
    }
    return taken;
}

static const struct reader {
    const char *name; /* also the file's extension */
    bool (*read)(const char *path);
} readers[] = {
    {"csv", read_table},     {"npy", read_array},
    {"idx", read_array},     {"fvecs", read_array},
    {"bvecs", read_array},   {"fbin", read_array},
    {"bin", read_array},     {"model", read_model},
    {"config", read_config}, {"checkpoint", read_checkpoint},
};

bool feed_reader(const char *name, const void *bytes, size_t size)
{
    const struct reader *reader = readers;
    while (strcmp(reader->name, name) != 0)
        REQUIRE(++reader < readers + KMCL_COUNT(readers));
    char *path = formatted(P_tmpdir "/kmeans-cl-fuzz-XXXXXX.%s", name);
    const int file = mkstemps(path, (int)strlen(name) + 1);
    REQUIRE(file >= 0 && write(file, bytes, size) == (ssize_t)size && close(file) == 0);
    const bool taken = reader->read(path);
    unlink(path);
    free(path);
    return taken;
}
