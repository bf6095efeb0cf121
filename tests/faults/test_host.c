/* Failures in work that needs no device. */
#include "sweep.h"

#include <stdio.h>
#include <string.h>

static const char config[] = "input:\n"
                             "  path: data.csv\n"
                             "  columns: [&first a, b, *first]\n"
                             "  weights: w\n"
                             "clusters: 2..5\n"
                             "tol: 0.001\n"
                             "memory_limit: 1.5GB\n"
                             "mass_update: {strategy: part_local, local_size: 64}\n"
                             "per_device:\n"
                             "  - {match: gpu, strategy: part_global}\n";

static kmcl_status configure(const void *path, uint64_t *digest)
{
    static const char *const flags[][2] = {{"input.missing_values", "x,y"},
                                           {"per_device", "[{match: cpu, pipeline: fused}]"},
                                           {"tol", "1e-3"},
                                           {"init", "start.csv"}};
    kmcl_options *options = nullptr, *copy = nullptr;
    kmcl_status status = kmcl_options_create(&options);
    if (status == KMCL_OK)
        status = kmcl_options_load_file(options, path);
    if (status == KMCL_OK)
        status = kmcl_options_load_string(options, "max_iter: 7");
    for (size_t i = 0; i < COUNT(flags) && status == KMCL_OK; i++)
        status = kmcl_options_set(options, flags[i][0], flags[i][1]);
    if (status == KMCL_OK)
        status = kmcl_options_copy(options, &copy);
    for (size_t i = 0; copy && kmcl_option_at(i); i++) {
        const char *value = kmcl_options_get(copy, kmcl_option_at(i)->key);
        if (value)
            digest_add(digest, value, strlen(value));
    }
    kmcl_options_free(copy);
    kmcl_options_free(options);
    return status;
}

static void configs([[maybe_unused]] rig on)
{
    const char *path = scoped_path();
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(config, file);
    assert_int_equal(fclose(file), 0);
    sweep(configure, path, nullptr);
}

static kmcl_status save_and_load(const void *path, uint64_t *digest)
{
    static const double centroids[] = {1, 2, 3, 4}, offset[] = {5, 6}, scale[] = {7, 8};
    static const char *const names[] = {"width", "a name that is longer than a first buffer"};
    kmcl_model *model = nullptr, *loaded = nullptr;
    kmcl_status status = kmcl_model_create_scaled(centroids, kmcl_row_major(KMCL_FLOAT64, 2, 2),
                                                  (kmcl_scaling){offset, scale}, &model);
    if (status == KMCL_OK)
        status = kmcl_model_set_columns(model, names);
    if (status == KMCL_OK)
        status = kmcl_model_save(model, path);
    if (status == KMCL_OK)
        status = kmcl_model_load(path, &loaded);
    if (status == KMCL_OK)
        digest_add_model(digest, loaded);
    kmcl_model_free(loaded);
    kmcl_model_free(model);
    return status;
}

static void model_files([[maybe_unused]] rig on)
{
    sweep(save_and_load, scoped_path(), nullptr);
}

const test host_tests[] = {
    TEST(configs, ONCE),
    TEST(model_files, ONCE),
    {},
};
