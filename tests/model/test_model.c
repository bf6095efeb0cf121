/* Models and their file. */
#include "runner.h"

#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int FILE_BYTES = 4096;

typedef struct bytes {
    char *values;
    size_t count;
} bytes;

static void free_model(void *model)
{
    kmcl_model_free(model);
}

/* Fails if a draft was left behind. */
static void remove_with_folder(void *path)
{
    unlink(path);
    *strrchr(path, '/') = '\0';
    assert_int_equal(rmdir(path), 0);
}

static const char *new_path(void)
{
    char folder[] = "/tmp/kmeans-cl-model-XXXXXX";
    assert_non_null(mkdtemp(folder));
    return scoped(scoped_text("%s/model.safetensors", folder), remove_with_folder);
}

static bytes read_file(const char *path)
{
    bytes all = {scoped_array(FILE_BYTES, 1), 0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    all.count = fread(all.values, 1, FILE_BYTES, file);
    fclose(file);
    return all;
}

static kmcl_status load_bytes(const char *path, bytes all, kmcl_model **model)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(all.values, 1, all.count, file), all.count);
    fclose(file);
    const kmcl_status status = kmcl_model_load(path, model);
    assert_true((status == KMCL_OK) == (*model != nullptr));
    scoped(*model, free_model);
    return status;
}

/* What version1.safetensors holds. */
static kmcl_model *fixture_model(void)
{
    const float scaled[] = {-1, 0.1F, 0, 0.5F, 2, -3};
    const kmcl_scaling scaling = {(double[]){10, -0.25}, (double[]){2, 0.001}};
    kmcl_model *model = nullptr;
    assert_ok(
        kmcl_model_create_scaled(scaled, kmcl_row_major(KMCL_FLOAT32, 3, 2), scaling, &model));
    assert_ok(kmcl_model_set_columns(model, (const char *[]){"Größe", "say \"hi\"\n"}));
    return scoped(model, free_model);
}

static void assert_same_model(const kmcl_model *a, const kmcl_model *b)
{
    const size_t features = kmcl_model_features(a);
    const size_t size = kmcl_model_clusters(a) * features * kmcl_type_size(kmcl_model_precision(a));
    assert_int_equal(kmcl_model_clusters(a), kmcl_model_clusters(b));
    assert_int_equal(kmcl_model_features(b), features);
    assert_int_equal(kmcl_model_precision(a), kmcl_model_precision(b));
    assert_int_equal(kmcl_model_metric(a), kmcl_model_metric(b));
    assert_memory_equal(kmcl_model_centroids(a), kmcl_model_centroids(b), size);
    assert_memory_equal(kmcl_model_scaled_centroids(a), kmcl_model_scaled_centroids(b), size);
    const kmcl_scaling scaling[] = {kmcl_model_scaling(a), kmcl_model_scaling(b)};
    assert_int_equal(!scaling[0].offset, !scaling[1].offset);
    if (scaling[0].offset) {
        assert_memory_equal(scaling[0].offset, scaling[1].offset, features * sizeof(double));
        assert_memory_equal(scaling[0].scale, scaling[1].scale, features * sizeof(double));
    }
    assert_int_equal(!kmcl_model_column(a, 0), !kmcl_model_column(b, 0));
    for (size_t j = 0; kmcl_model_column(a, j); j++)
        assert_string_equal(kmcl_model_column(a, j), kmcl_model_column(b, j));
}

static void any_layout_and_type([[maybe_unused]] rig on)
{
    kmcl_model *model = nullptr;
    const uint8_t columns[] = {1, 2, 3, 4, 5, 255};
    assert_ok(kmcl_model_create(columns, kmcl_column_major(KMCL_UINT8, 2, 3), &model));
    scoped(model, free_model);
    const float expected[] = {1, 3, 5, 2, 4, 255};
    assert_int_equal(kmcl_model_precision(model), KMCL_FLOAT32);
    assert_memory_equal(kmcl_model_centroids(model), expected, sizeof expected);
    assert_null(kmcl_model_scaling(model).scale);
    assert_null(kmcl_model_column(model, 0));
}

static void centroids_are_in_the_inputs_units([[maybe_unused]] rig on)
{
    const float *centroids = kmcl_model_centroids(fixture_model());
    assert_true(centroids[0] == 8 && centroids[4] == 14 && centroids[5] == -0.253F);

    kmcl_model *model = nullptr;
    const kmcl_scaling wide = {(double[]){-0x1p1023}, (double[]){0x1p1023}};
    assert_ok(
        kmcl_model_create_scaled((double[]){2}, kmcl_row_major(KMCL_FLOAT64, 1, 1), wide, &model));
    assert_true(*(const double *)kmcl_model_centroids(scoped(model, free_model)) == 0x1p1023);
}

static void bad_models_are_refused([[maybe_unused]] rig on)
{
    kmcl_model *model = nullptr;
    const kmcl_layout layout = kmcl_row_major(KMCL_FLOAT64, 2, 2);
    assert_refused(kmcl_model_create((double[]){0, 0, NAN, 0}, layout, &model), KMCL_ERROR_INPUT,
                   "NaN", "row 1, column 0");
    assert_refused(kmcl_model_create((double[]){0, -INFINITY, 0, 0}, layout, &model),
                   KMCL_ERROR_INPUT, "infinity", "row 0, column 1");
    const double zeros[4] = {};
    const kmcl_layout too_many = {KMCL_FLOAT64, KMCL_MAX_CLUSTERS + 1, 1, 0, 0};
    assert_refused(kmcl_model_create(zeros, too_many, &model), KMCL_ERROR_INPUT, "16777216");
    assert_refused(kmcl_model_create(nullptr, layout, &model), KMCL_ERROR_INPUT, "NULL");
    assert_refused(kmcl_model_create_scaled(zeros, layout, (kmcl_scaling){zeros, zeros}, &model),
                   KMCL_ERROR_INPUT, "scale of column 0");
    assert_null(model);

    model = fixture_model();
    assert_refused(kmcl_model_set_columns(model, (const char *[]){"a", "caf\xe9"}),
                   KMCL_ERROR_INPUT, "column 1", "UTF-8");
    assert_same_model(fixture_model(), model);
}

static void round_trips_are_exact([[maybe_unused]] rig on)
{
    const char *path = new_path();
    kmcl_model *spherical = fixture_model();
    assert_refused(kmcl_model_set_metric(spherical, (kmcl_metric)2), KMCL_ERROR_INPUT, "metric");
    assert_ok(kmcl_model_set_metric(spherical, KMCL_METRIC_COSINE));
    const kmcl_model *models[] = {
        fixture_model(),
        spherical,
        model_of(COLUMN(KMCL_FLOAT32, -0.0, FLT_TRUE_MIN, FLT_MAX)),
        model_of(COLUMN(KMCL_FLOAT64, 0.1, DBL_TRUE_MIN, -DBL_MAX)),
    };
    for (size_t i = 0; i < COUNT(models); i++) {
        kmcl_model *loaded = nullptr;
        assert_ok(kmcl_model_save(models[i], path));
        assert_ok(kmcl_model_load(path, &loaded));
        assert_same_model(models[i], scoped(loaded, free_model));
    }
}

static void version_1_still_loads([[maybe_unused]] rig on)
{
    kmcl_model *loaded = nullptr;
    assert_ok(kmcl_model_load(FIXTURE, &loaded));
    assert_same_model(fixture_model(), scoped(loaded, free_model));
}

static void every_truncation_is_named([[maybe_unused]] rig on)
{
    const char *path = new_path();
    const bytes whole = read_file(FIXTURE);
    kmcl_model *model = nullptr;
    for (size_t count = 0; count < whole.count; count++)
        assert_refused(load_bytes(path, (bytes){whole.values, count}, &model), KMCL_ERROR_FILE,
                       path, "truncated");
    assert_refused(load_bytes(path, (bytes){whole.values, whole.count + 1}, &model),
                   KMCL_ERROR_FILE, "damaged");
}

static void no_flipped_bit_goes_unseen([[maybe_unused]] rig on)
{
    const char *path = new_path();
    const bytes file = read_file(FIXTURE);
    for (size_t bit = 0; bit < 8 * file.count; bit++) {
        kmcl_model *model = nullptr;
        file.values[bit / 8] ^= (char)(1 << bit % 8);
        assert_refused(load_bytes(path, file, &model), KMCL_ERROR_FILE, path);
        file.values[bit / 8] ^= (char)(1 << bit % 8);
    }
}

static void other_files_say_what_they_are([[maybe_unused]] rig on)
{
    const char *path = new_path();
    const bytes newer = read_file(FIXTURE);
    const char field[] = "\"format_version\":\"";
    strstr(newer.values + sizeof(uint64_t), field)[strlen(field)] = '2';
    kmcl_model *model = nullptr;
    assert_refused(load_bytes(path, newer, &model), KMCL_ERROR_FILE, "version 2", "newer");
    assert_refused(load_bytes(path, (bytes){"x,y\n1,2\n3,4\n", 12}, &model), KMCL_ERROR_FILE,
                   "not a safetensors file");
    assert_refused(load_bytes(path, (bytes){"\2\0\0\0\0\0\0\0{}", 10}, &model), KMCL_ERROR_FILE,
                   "not a kmeans-cl model");
    assert_refused(kmcl_model_load("/", &model), KMCL_ERROR_FILE, "not a regular file");
}

static void a_failed_save_keeps_the_old_file([[maybe_unused]] rig on)
{
    const char *path = new_path();
    const kmcl_model *small = model_of(COLUMN(KMCL_FLOAT32, 1));
    assert_ok(kmcl_model_save(small, path));
    assert_int_equal(chmod(path, 0600), 0);

    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, old.rlim_max});
    const kmcl_status status = kmcl_model_save(fixture_model(), path);
    setrlimit(RLIMIT_FSIZE, &old);
    assert_refused(status, KMCL_ERROR_FILE, path, "too large");

    kmcl_model *loaded = nullptr;
    assert_ok(kmcl_model_load(path, &loaded));
    assert_same_model(small, scoped(loaded, free_model));

    struct stat facts;
    assert_ok(kmcl_model_save(small, path));
    assert_true(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
}

int main(int argc, char **argv)
{
    const test tests[] = {
        TEST(any_layout_and_type, ONCE),
        TEST(centroids_are_in_the_inputs_units, ONCE),
        TEST(bad_models_are_refused, ONCE),
        TEST(round_trips_are_exact, ONCE),
        TEST(version_1_still_loads, ONCE),
        TEST(every_truncation_is_named, ONCE),
        TEST(no_flipped_bit_goes_unseen, ONCE),
        TEST(other_files_say_what_they_are, ONCE),
        TEST(a_failed_save_keeps_the_old_file, ONCE),
        {},
    };
    return run_test_groups(&(test_group){"model", tests}, 1, argc, argv);
}
