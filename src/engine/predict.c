#include "base/layout.h"
#include "base/sizes.h"
#include "config/settings.h"
#include "engine/cosine.h"
#include "engine/inertia.h"
#include "engine/labels.h"
#include "engine/memory.h"
#include "engine/problem.h"
#include "engine/transform.h"
#include "model/model.h"
#include "runtime/buffer.h"

#include <kmeans_cl/predict.h>

/* A model and data, ready to be compared. */
typedef struct application {
    kmcl_job job;
    kmcl_problem problem;
    size_t clusters;
    cl_mem centroids;
} application;

static cl_mem place_centroids(kmcl_job *job, const kmcl_model *model, kmcl_type precision)
{
    const kmcl_layout layout = kmcl_row_major(
        kmcl_model_precision(model), kmcl_model_clusters(model), kmcl_model_features(model));
    const size_t row_bytes = layout.columns * kmcl_type_size(precision);
    const void *centroids = kmcl_model_scaled_centroids(model);
    if (layout.type != precision) {
        void *widened = kmcl_host_array(job, layout.rows, row_bytes);
        if (widened)
            kmcl_pack_rows(centroids, layout, 0, layout.rows, precision, widened);
        centroids = widened;
    }
    return kmcl_device_view(job, centroids, layout.rows, row_bytes);
}

/* After KMCL_OK, the caller ends the job, which holds any later failure. The values may be left for
 * the caller to check. */
static kmcl_status start(application *app, const kmcl_model *model, const kmcl_data *data,
                         const kmcl_data *weights, const kmcl_options *options)
{
    KMCL_REQUIRE(model);
    KMCL_REQUIRE(data);
    const size_t features = kmcl_model_features(model);
    if (features != data->rows.features)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the model has %zu features, but the data has %zu",
                         features, data->rows.features);
    const kmcl_type own = kmcl_model_precision(model);
    const kmcl_type precision = own == KMCL_FLOAT64 ? own : data->rows.precision;
    *app =
        (application){.job = kmcl_job_start(data->context), .clusters = kmcl_model_clusters(model)};
    kmcl_job *job = &app->job;
    kmcl_plan_memory(
        job, &(kmcl_demand){
                 data, weights, precision,
                 (kmcl_model_scaling(model).offset != nullptr) +
                     (kmcl_model_metric(model) == KMCL_METRIC_COSINE),
                 app->clusters,
                 kmcl_settings_of(options, kmcl_context_device(data->context)).memory_limit, 0});
    app->centroids = place_centroids(job, model, precision);
    const kmcl_scaling scaling = kmcl_model_scaling(model);
    const kmcl_metric metric = kmcl_model_metric(model);
    app->problem =
        job->context->cpu_kernels && !weights && metric != KMCL_METRIC_COSINE
            ? kmcl_unchecked_problem(job, data, precision, scaling, nullptr)
            : kmcl_problem_create(job, data, weights, precision, scaling, metric, nullptr);
    app->centroids =
        kmcl_directions_of(job, &app->problem, app->centroids, app->clusters, "the model");
    return KMCL_OK;
}

static const cl_mem *label(application *app, const kmcl_options *options)
{
    kmcl_job *job = &app->job;
    kmcl_problem *problem = &app->problem;
    const kmcl_settings settings = kmcl_settings_of(options, kmcl_context_device(job->context));
    const cl_mem *labels =
        kmcl_check_and_label(job, problem, settings.labeling, app->centroids, app->clusters);
    kmcl_label_blank_rows(job, problem, labels, app->clusters);
    return labels;
}

kmcl_status kmcl_predict(const kmcl_model *model, const kmcl_data *data,
                         const kmcl_options *options, int32_t *labels)
{
    KMCL_REQUIRE(labels);
    application app;
    KMCL_TRY(start(&app, model, data, nullptr, options));
    kmcl_labels_to_host(&app.job, &app.problem.rows, label(&app, options), app.clusters, labels);
    return kmcl_job_end(&app.job);
}

kmcl_status kmcl_predict_to_buffer(const kmcl_model *model, const kmcl_data *data,
                                   const kmcl_options *options, cl_mem labels, size_t offset)
{
    application app;
    KMCL_TRY(start(&app, model, data, nullptr, options));
    kmcl_labels_to_buffer(&app.job, &app.problem.rows, label(&app, options), app.clusters, labels,
                          offset);
    return kmcl_job_end(&app.job);
}

kmcl_status kmcl_score(const kmcl_model *model, const kmcl_data *data, const kmcl_data *weights,
                       const kmcl_options *options, double *inertia)
{
    KMCL_REQUIRE(inertia);
    application app;
    KMCL_TRY(start(&app, model, data, weights, options));
    *inertia = kmcl_measure_inertia(&app.job, &app.problem.rows, label(&app, options),
                                    app.centroids, app.clusters);
    kmcl_check_inertia(&app.job, *inertia);
    *inertia = kmcl_reported_inertia(&app.problem, *inertia);
    return kmcl_job_end(&app.job);
}

kmcl_status kmcl_transform(const kmcl_model *model, const kmcl_data *data, void *distances)
{
    KMCL_REQUIRE(distances);
    application app;
    KMCL_TRY(start(&app, model, data, nullptr, nullptr));
    kmcl_check_values(&app.job, &app.problem);
    kmcl_write_distances(&app.job, &app.problem.rows, app.problem.metric, app.centroids,
                         app.clusters, kmcl_type_size(data->rows.precision), distances, nullptr, 0);
    return kmcl_job_end(&app.job);
}

kmcl_status kmcl_transform_to_buffer(const kmcl_model *model, const kmcl_data *data,
                                     cl_mem distances, size_t offset)
{
    application app;
    KMCL_TRY(start(&app, model, data, nullptr, nullptr));
    kmcl_check_values(&app.job, &app.problem);
    const size_t size = kmcl_type_size(data->rows.precision);
    KMCL_STEP(&app.job, kmcl_buffer_check(data->context, distances, offset,
                                          kmcl_times(data->rows.count, app.clusters), size, true));
    kmcl_write_distances(&app.job, &app.problem.rows, app.problem.metric, app.centroids,
                         app.clusters, size, nullptr, distances, offset / size);
    return kmcl_job_end(&app.job);
}
