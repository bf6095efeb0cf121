#include "model/model.h"

#include "base/host_memory.h"
#include "base/layout.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "base/status.h"

#include <errno.h>
#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

constexpr int VALUES_PER_PIECE = 1 << 20;

struct kmcl_model {
    size_t clusters;
    size_t features;
    kmcl_type precision;
    kmcl_metric metric;
    void *scaled;    /* what distances are measured to */
    void *unscaled;  /* NULL without a scaling */
    double *scaling; /* the offsets, then the scales; or NULL */
    json_t *columns; /* an array of strings, or NULL */
};

kmcl_status kmcl_scaling_check(kmcl_scaling scaling, size_t features)
{
    if (!scaling.offset && !scaling.scale)
        return KMCL_OK;
    if (!scaling.offset || !scaling.scale)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "scaling: give both the offsets and the scales");
    for (size_t j = 0; j < features; j++) {
        if (!isfinite(scaling.offset[j]))
            return KMCL_FAIL(KMCL_ERROR_INPUT, "scaling: the offset of column %zu is not finite",
                             j);
        if (!isfinite(scaling.scale[j]) || scaling.scale[j] <= 0)
            return KMCL_FAIL(KMCL_ERROR_INPUT,
                             "scaling: the scale of column %zu is not finite and positive", j);
    }
    return KMCL_OK;
}

static void *allocate_centroids(const kmcl_model *model)
{
    const size_t bytes = model->clusters * model->features * kmcl_type_size(model->precision);
    return kmcl_with_huge_pages(malloc(bytes), bytes);
}

typedef struct copying {
    const kmcl_model *model;
    const void *centroids;
    kmcl_layout layout;
    size_t piece_rows;
    atomic_bool finite;
} copying;

static void copy_piece(void *user, [[maybe_unused]] size_t worker, size_t piece)
{
    copying *all = user;
    const kmcl_model *model = all->model;
    const size_t first = piece * all->piece_rows;
    const size_t count = kmcl_min(all->piece_rows, model->clusters - first);
    char *target =
        (char *)model->scaled + first * model->features * kmcl_type_size(model->precision);
    kmcl_pack_rows(all->centroids, all->layout, first, count, model->precision, target);
    if (!kmcl_all_finite(target, model->precision, count * model->features))
        all->finite = false;
}

static kmcl_status copy_centroids(const kmcl_model *model, const void *centroids,
                                  kmcl_layout layout)
{
    copying all = {model, centroids, layout, kmcl_divide_up(VALUES_PER_PIECE, layout.columns),
                   true};
    kmcl_parallel_for(kmcl_divide_up(layout.rows, all.piece_rows), copy_piece, &all);
    if (all.finite)
        return KMCL_OK;
    for (size_t i = 0; i < layout.rows * layout.columns; i++) {
        const double value = kmcl_real_at(model->scaled, model->precision, i);
        if (!isfinite(value))
            return KMCL_FAIL(KMCL_ERROR_INPUT, "centroids: %s in row %zu, column %zu",
                             isnan(value) ? "NaN" : "infinity", i / layout.columns,
                             i % layout.columns);
    }
    return KMCL_OK;
}

/* A mean of finite rows is finite, even if the product or the rounding overflows on the way. */
static double unscale(double value, double offset, double scale, double largest)
{
    const double product = value * scale;
    const double sum = isfinite(product) ? product + offset : fma(value, scale, offset);
    return fmax(-largest, fmin(sum, largest));
}

static kmcl_status apply_scaling(kmcl_model *model, kmcl_scaling scaling)
{
    const size_t features = model->features;
    model->scaling = malloc(2 * features * sizeof(double));
    model->unscaled = allocate_centroids(model);
    if (!model->scaling || !model->unscaled)
        return KMCL_OUT_OF_MEMORY();
    memcpy(model->scaling, scaling.offset, features * sizeof(double));
    memcpy(model->scaling + features, scaling.scale, features * sizeof(double));

    const double largest = model->precision == KMCL_FLOAT32 ? FLT_MAX : DBL_MAX;
    for (size_t i = 0; i < model->clusters * features; i++) {
        const double value = kmcl_real_at(model->scaled, model->precision, i);
        const size_t j = i % features;
        kmcl_set_real(model->unscaled, model->precision, i,
                      unscale(value, scaling.offset[j], scaling.scale[j], largest));
    }
    return KMCL_OK;
}

static kmcl_model shaped_like(kmcl_layout layout)
{
    return (kmcl_model){.clusters = layout.rows,
                        .features = layout.columns,
                        .precision = kmcl_natural_precision(layout.type)};
}

kmcl_status kmcl_model_adopt(void *centroids, kmcl_layout layout, kmcl_scaling scaling,
                             kmcl_model **model)
{
    kmcl_model *made = malloc(sizeof *made);
    if (!made) {
        free(centroids);
        return KMCL_OUT_OF_MEMORY();
    }
    *made = shaped_like(layout);
    made->scaled = centroids;
    const kmcl_status status =
        scaling.offset && scaling.scale ? apply_scaling(made, scaling) : KMCL_OK;
    if (status == KMCL_OK)
        *model = made;
    else
        kmcl_model_free(made);
    return status;
}

kmcl_status kmcl_model_create_scaled(const void *centroids, kmcl_layout layout,
                                     kmcl_scaling scaling, kmcl_model **model)
{
    KMCL_REQUIRE(model);
    *model = nullptr;
    KMCL_TRY(kmcl_layout_check(layout, "centroids"));
    KMCL_REQUIRE(centroids);
    if (layout.rows > KMCL_MAX_CLUSTERS)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "centroids: %zu rows, but the limit is %d", layout.rows,
                         KMCL_MAX_CLUSTERS);
    KMCL_TRY(kmcl_scaling_check(scaling, layout.columns));

    kmcl_model copy = shaped_like(layout);
    copy.scaled = allocate_centroids(&copy);
    const kmcl_status status =
        copy.scaled ? copy_centroids(&copy, centroids, layout) : KMCL_OUT_OF_MEMORY();
    if (status == KMCL_OK)
        return kmcl_model_adopt(copy.scaled, layout, scaling, model);
    free(copy.scaled);
    return status;
}

kmcl_status kmcl_model_create(const void *centroids, kmcl_layout layout, kmcl_model **model)
{
    KMCL_REQUIRE(model);
    return kmcl_model_create_scaled(centroids, layout, (kmcl_scaling){}, model);
}

void kmcl_model_free(kmcl_model *model)
{
    if (!model)
        return;
    json_decref(model->columns);
    free(model->scaling);
    free(model->unscaled);
    free(model->scaled);
    free(model);
}

size_t kmcl_model_clusters(const kmcl_model *model)
{
    return model->clusters;
}

size_t kmcl_model_features(const kmcl_model *model)
{
    return model->features;
}

kmcl_type kmcl_model_precision(const kmcl_model *model)
{
    return model->precision;
}

kmcl_scaling kmcl_model_scaling(const kmcl_model *model)
{
    return (kmcl_scaling){model->scaling,
                          model->scaling ? model->scaling + model->features : nullptr};
}

kmcl_metric kmcl_model_metric(const kmcl_model *model)
{
    return model->metric;
}

kmcl_status kmcl_model_set_metric(kmcl_model *model, kmcl_metric metric)
{
    KMCL_REQUIRE(model);
    if (metric != KMCL_METRIC_EUCLIDEAN && metric != KMCL_METRIC_COSINE)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "there is no metric number %d", (int)metric);
    model->metric = metric;
    return KMCL_OK;
}

const void *kmcl_model_centroids(const kmcl_model *model)
{
    return model->unscaled ? model->unscaled : model->scaled;
}

const void *kmcl_model_scaled_centroids(const kmcl_model *model)
{
    return model->scaled;
}

kmcl_status kmcl_model_set_columns(kmcl_model *model, const char *const *names)
{
    KMCL_REQUIRE(model);
    json_t *columns = names ? json_array() : nullptr;
    kmcl_status status = names && !columns ? KMCL_OUT_OF_MEMORY() : KMCL_OK;
    for (size_t j = 0; columns && j < model->features && status == KMCL_OK; j++) {
        errno = 0;
        if (json_array_append_new(columns, json_string(names[j])) != 0)
            status = errno == ENOMEM ? KMCL_OUT_OF_MEMORY()
                                     : KMCL_FAIL(KMCL_ERROR_INPUT,
                                                 "the name of column %zu is not UTF-8 text", j);
    }
    json_decref(status == KMCL_OK ? model->columns : columns);
    if (status == KMCL_OK)
        model->columns = columns;
    return status;
}

const char *kmcl_model_column(const kmcl_model *model, size_t feature)
{
    return json_string_value(json_array_get(model->columns, feature));
}
