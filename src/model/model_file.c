/* Saving and loading a model. docs/model-file.md defines the format. */
#include "model/model.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/status.h"
#include "model/safetensors.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT "kmeans-cl"
#define FORMAT_VERSION "1"

static const char *const metric_names[] = {[KMCL_METRIC_EUCLIDEAN] = "euclidean",
                                           [KMCL_METRIC_COSINE] = "cosine"};

/* In the file's order, which keeps each aligned. A model without scaling has only the last. */
enum {
    OFFSET,
    SCALE,
    SCALED_CENTROIDS,
    CENTROIDS,
    TENSORS,
};

static const char *const tensor_names[TENSORS] = {"offset", "scale", "scaled_centroids",
                                                  "centroids"};

typedef struct contents {
    kmcl_tensor tensors[TENSORS];
    size_t first;        /* the first tensor present */
    const char *columns; /* a JSON array, or NULL */
} contents;

static kmcl_hex_text checksum_of(const contents *c)
{
    const uint64_t shape[] = {c->tensors[CENTROIDS].rows, c->tensors[CENTROIDS].columns};
    unsigned char shape_bytes[sizeof shape];
    memcpy(shape_bytes, shape, sizeof shape);
    uint64_t state = kmcl_hash(KMCL_HASH_START, shape_bytes, sizeof shape_bytes);
    for (size_t i = c->first; i < TENSORS; i++)
        state = kmcl_hash(state, c->tensors[i].values, kmcl_tensor_bytes(&c->tensors[i]));
    if (c->columns)
        state = kmcl_hash(state, c->columns, strlen(c->columns));
    return kmcl_hex(state);
}

/* NULL if memory ran out. */
static char *columns_text(const kmcl_model *model)
{
    json_t *names = json_array();
    int failed = 0;
    for (size_t j = 0; j < kmcl_model_features(model); j++)
        failed |= json_array_append_new(names, json_string(kmcl_model_column(model, j)));
    char *text = failed ? nullptr : kmcl_json_text(names, JSON_COMPACT);
    json_decref(names);
    return text;
}

static contents contents_of(const kmcl_model *model, const char *columns)
{
    const kmcl_scaling scaling = kmcl_model_scaling(model);
    const void *values[TENSORS] = {scaling.offset, scaling.scale,
                                   kmcl_model_scaled_centroids(model), kmcl_model_centroids(model)};
    contents c = {.first = scaling.offset ? OFFSET : CENTROIDS, .columns = columns};
    for (size_t i = c.first; i < TENSORS; i++)
        c.tensors[i] = (kmcl_tensor){
            .name = tensor_names[i],
            .type = i <= SCALE ? KMCL_FLOAT64 : kmcl_model_precision(model),
            .rows = i <= SCALE ? 0 : kmcl_model_clusters(model),
            .columns = kmcl_model_features(model),
            .values = values[i],
        };
    return c;
}

kmcl_status kmcl_model_save(const kmcl_model *model, const char *path)
{
    KMCL_REQUIRE(model);
    KMCL_REQUIRE(path);
    const bool named = kmcl_model_column(model, 0) != nullptr;
    char *columns = named ? columns_text(model) : nullptr;
    if (named && !columns)
        return KMCL_OUT_OF_MEMORY();
    const contents c = contents_of(model, columns);
    const kmcl_hex_text sum = checksum_of(&c);
    json_t *metadata = json_pack("{s:s, s:s, s:s, s:s}", "format", FORMAT, "format_version",
                                 FORMAT_VERSION, "metric", metric_names[kmcl_model_metric(model)],
                                 "scaling", c.first ? "none" : "affine");
    const bool described =
        (!named || json_object_set_new(metadata, "columns", json_string(columns)) == 0) &&
        json_object_set_new(metadata, "checksum", json_string(sum.digits)) == 0;
    const kmcl_status status = described
                                   ? kmcl_safetensors_write(path, nullptr, metadata,
                                                            c.tensors + c.first, TENSORS - c.first)
                                   : KMCL_OUT_OF_MEMORY();
    json_decref(metadata);
    free(columns);
    return status;
}

static kmcl_metric metric_of(const kmcl_safetensors *file)
{
    return kmcl_safetensors_field_is(file, "metric", metric_names[KMCL_METRIC_COSINE])
               ? KMCL_METRIC_COSINE
               : KMCL_METRIC_EUCLIDEAN;
}

static kmcl_status damaged(const char *how)
{
    return KMCL_FAIL(KMCL_ERROR_FILE, "the file is damaged: %s", how);
}

static kmcl_status check_format(const kmcl_safetensors *file)
{
    if (!kmcl_safetensors_field_is(file, "format", FORMAT))
        return KMCL_FAIL(KMCL_ERROR_FILE, "it is a safetensors file, but not a kmeans-cl model");
    const char *version = kmcl_safetensors_field(file, "format_version");
    if (version && strtol(version, nullptr, 10) > strtol(FORMAT_VERSION, nullptr, 10))
        return KMCL_FAIL(KMCL_ERROR_FILE,
                         "it has format version %.20s and needs a newer kmeans-cl: this one "
                         "(" KMCL_VERSION ") reads version " FORMAT_VERSION,
                         version);
    if (!kmcl_safetensors_field_is(file, "format_version", FORMAT_VERSION))
        return damaged("it has no format version");
    if (!kmcl_safetensors_field_is(file, "metric", metric_names[metric_of(file)]))
        return damaged("its metric is of no known kind");
    if (!kmcl_safetensors_field_is(file, "scaling", "none") &&
        !kmcl_safetensors_field_is(file, "scaling", "affine"))
        return damaged("its scaling is of no known kind");
    return KMCL_OK;
}

static kmcl_status find_contents(const kmcl_safetensors *file, contents *c)
{
    c->first = kmcl_safetensors_field_is(file, "scaling", "none") ? CENTROIDS : OFFSET;
    c->columns = kmcl_safetensors_field(file, "columns");
    for (size_t i = c->first; i < TENSORS; i++)
        KMCL_TRY(kmcl_safetensors_find(file, tensor_names[i], &c->tensors[i]));
    const kmcl_tensor *centroids = &c->tensors[CENTROIDS];
    for (size_t i = c->first; i < CENTROIDS; i++) {
        const kmcl_tensor *tensor = &c->tensors[i];
        if (tensor->type != (i <= SCALE ? KMCL_FLOAT64 : centroids->type) ||
            tensor->rows != (i <= SCALE ? 0 : centroids->rows) ||
            tensor->columns != centroids->columns)
            return damaged("its scaling does not fit its centroids");
        if (i <= SCALE && (uintptr_t)tensor->values % sizeof(double) != 0)
            return damaged("its scaling is not aligned");
    }
    if (!kmcl_safetensors_field_is(file, "checksum", checksum_of(c).digits))
        return damaged("its checksum does not match");
    return KMCL_OK;
}

static kmcl_status name_columns(kmcl_model *model, const char *columns)
{
    const size_t features = kmcl_model_features(model);
    json_t *list = nullptr;
    KMCL_TRY(kmcl_json_parse(columns, strlen(columns), &list));
    const char **names = calloc(features, sizeof *names);
    for (size_t j = 0; names && j < features; j++)
        names[j] = json_string_value(json_array_get(list, j));
    kmcl_status status = KMCL_OK;
    if (!names)
        status = KMCL_OUT_OF_MEMORY();
    else if (json_array_size(list) != features)
        status = damaged("it does not have one name for each column");
    else
        status = kmcl_model_set_columns(model, names);
    free(names);
    json_decref(list);
    return status;
}

static kmcl_status build_model(const kmcl_safetensors *file, kmcl_model **model)
{
    contents c = {};
    KMCL_TRY(check_format(file));
    KMCL_TRY(find_contents(file, &c));
    const kmcl_tensor *centroids = &c.tensors[c.first == CENTROIDS ? CENTROIDS : SCALED_CENTROIDS];
    const kmcl_layout layout = kmcl_row_major(centroids->type, centroids->rows, centroids->columns);
    const kmcl_scaling scaling = {c.tensors[OFFSET].values, c.tensors[SCALE].values};
    KMCL_TRY(kmcl_model_create_scaled(centroids->values, layout, scaling, model));
    KMCL_TRY(kmcl_model_set_metric(*model, metric_of(file)));
    return c.columns ? name_columns(*model, c.columns) : KMCL_OK;
}

kmcl_status kmcl_model_load(const char *path, kmcl_model **model)
{
    KMCL_REQUIRE(model);
    *model = nullptr;
    KMCL_REQUIRE(path);
    kmcl_safetensors file = {};
    kmcl_status status = kmcl_safetensors_read(path, &file);
    if (status == KMCL_OK)
        status = build_model(&file, model);
    kmcl_safetensors_close(&file);
    if (status == KMCL_OK)
        return KMCL_OK;
    kmcl_model_free(*model);
    *model = nullptr;
    return KMCL_FAIL(status == KMCL_ERROR_MEMORY ? status : KMCL_ERROR_FILE,
                     "cannot load the model %s: %s", path, kmcl_last_error());
}
