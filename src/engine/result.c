#include "engine/result.h"

#include "engine/cosine.h"
#include "engine/labels.h"
#include "model/model.h"
#include "runtime/buffer.h"
#include "runtime/pager.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kmcl_result {
    kmcl_context *context;
    kmcl_summary summary;
    kmcl_model *model;
    char note[160];
    kmcl_rows shape;
    void *host_labels; /* the same labels, or NULL */
    cl_mem labels[];
};

static void summarise(kmcl_result *result, const kmcl_outcome *outcome, const kmcl_sums *sums,
                      double *masses)
{
    kmcl_summary *summary = &result->summary;
    for (size_t cluster = 0; cluster < sums->clusters; cluster++) {
        masses[cluster] = outcome->masses[cluster];
        summary->clusters_in_use += masses[cluster] > 0;
    }
    if (summary->clusters_in_use < sums->clusters) {
        snprintf(result->note, sizeof result->note, "only %zu of the %zu clusters %s in use%s",
                 summary->clusters_in_use, sums->clusters,
                 summary->clusters_in_use == 1 ? "is" : "are",
                 outcome->inertia == 0 ? ": the data has no more distinct points" : "");
        summary->note = result->note;
    }
}

static void apply_metric(kmcl_job *job, kmcl_result *result, const kmcl_lloyd *lloyd,
                         const cl_mem *labels)
{
    const kmcl_problem *problem = lloyd->problem;
    kmcl_summary *summary = &result->summary;
    KMCL_STEP(job, kmcl_model_set_metric(result->model, problem->metric));
    summary->inertia = kmcl_reported_inertia(problem, summary->inertia);
    summary->refinement.inertia_before =
        kmcl_reported_inertia(problem, summary->refinement.inertia_before);
    /* A cap has spread the blank rows over the clusters with room. */
    if (!lloyd->cap)
        kmcl_label_blank_rows(job, problem, labels, summary->clusters);
    if (problem->blank_rows > 0 && !summary->note) {
        snprintf(result->note, sizeof result->note,
                 "rows of all zeros have no direction, so they add nothing to a centroid, a mass "
                 "or the inertia; the data has %zu",
                 problem->blank_rows);
        summary->note = result->note;
    }
}

kmcl_result *kmcl_result_create(kmcl_job *job, const kmcl_outcome *outcome, const kmcl_lloyd *lloyd,
                                kmcl_scaling scaling)
{
    if (!kmcl_ok(job))
        return nullptr;
    const kmcl_stages *stages = &lloyd->stages;
    const kmcl_rows *rows = stages->sums.rows;
    const size_t clusters = stages->sums.clusters;
    kmcl_result *result = calloc(1, sizeof *result + rows->chunks * sizeof(cl_mem));
    if (!result) {
        job->status = KMCL_OUT_OF_MEMORY();
        return nullptr;
    }
    result->context = kmcl_context_retain(job->context);
    result->shape =
        (kmcl_rows){.count = rows->count, .chunk_rows = rows->chunk_rows, .chunks = rows->chunks};
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        result->labels[chunk] = kmcl_job_disown(job, outcome->labels[chunk]);
    const size_t label_bytes = rows->count * kmcl_label_bytes(clusters);
    result->host_labels = outcome->host_labels ? malloc(label_bytes) : nullptr;
    if (result->host_labels)
        memcpy(result->host_labels, outcome->host_labels, label_bytes);

    double *masses = calloc(clusters, sizeof *masses);
    uint64_t *moved = calloc(outcome->iterations, sizeof *moved);
    kmcl_summary *summary = &result->summary;
    *summary = (kmcl_summary){.points = kmcl_total_rows(rows),
                              .features = rows->features,
                              .clusters = clusters,
                              .inertia = outcome->inertia,
                              .iterations = outcome->iterations,
                              .converged = outcome->converged,
                              .masses = masses,
                              .moved = moved,
                              .refinement = outcome->refinement,
                              .batches = outcome->batches,
                              .batch_size = outcome->batch_size,
                              .plan = kmcl_plan_of(stages),
                              .streaming = kmcl_streaming_of(job)};
    if (masses && moved) {
        memcpy(moved, outcome->moved, outcome->iterations * sizeof *moved);
        summarise(result, outcome, &stages->sums, masses);
    } else {
        job->status = KMCL_OUT_OF_MEMORY();
    }
    summary->measurements = kmcl_collect_timings(job, &summary->measurement_count);
    if (kmcl_ok(job))
        job->status = kmcl_model_adopt(kmcl_job_disown_block(job, outcome->centroids),
                                       kmcl_row_major(rows->precision, clusters, rows->features),
                                       scaling, &result->model);
    apply_metric(job, result, lloyd, outcome->labels);
    if (kmcl_ok(job))
        return result;
    kmcl_result_free(result);
    return nullptr;
}

void kmcl_result_add_candidates(kmcl_job *job, kmcl_result *result,
                                const kmcl_candidate *candidates, size_t count,
                                size_t silhouette_points)
{
    if (!kmcl_ok(job))
        return;
    kmcl_candidate *copy = calloc(count, sizeof *copy);
    if (!copy) {
        job->status = KMCL_OUT_OF_MEMORY();
        return;
    }
    kmcl_summary *summary = &result->summary;
    summary->candidates = memcpy(copy, candidates, count * sizeof *copy);
    summary->candidate_count = count;
    summary->silhouette_points = silhouette_points;
    if (!summary->note && count > 1 && summary->clusters == candidates[count - 1].clusters)
        summary->note = "the silhouette is highest at the end of the range, so more clusters "
                        "may suit the data better";
}

void kmcl_result_free(kmcl_result *result)
{
    if (!result)
        return;
    for (size_t chunk = 0; chunk < result->shape.chunks; chunk++)
        kmcl_buffer_recycle(result->context, result->labels[chunk]);
    kmcl_context_free(result->context);
    kmcl_model_free(result->model);
    free((void *)result->summary.masses);
    free((void *)result->summary.moved);
    free((void *)result->summary.measurements);
    free((void *)result->summary.candidates);
    free(result->host_labels);
    free(result);
}

const kmcl_summary *kmcl_result_summary(const kmcl_result *result)
{
    return &result->summary;
}

kmcl_model *kmcl_result_model(kmcl_result *result)
{
    return result->model;
}

kmcl_model *kmcl_result_take_model(kmcl_result *result)
{
    kmcl_model *model = result->model;
    result->model = nullptr;
    return model;
}

kmcl_status kmcl_result_labels(const kmcl_result *result, int32_t *labels)
{
    KMCL_REQUIRE(result);
    KMCL_REQUIRE(labels);
    kmcl_job job = kmcl_job_start(result->context);
    const size_t clusters = result->summary.clusters;
    if (result->host_labels)
        kmcl_widen_labels(result->host_labels, kmcl_label_bytes(clusters), result->shape.count,
                          labels);
    else
        kmcl_labels_to_host(&job, &result->shape, result->labels, clusters, labels);
    return kmcl_job_end(&job);
}

kmcl_status kmcl_result_labels_to_buffer(const kmcl_result *result, cl_mem labels, size_t offset)
{
    KMCL_REQUIRE(result);
    kmcl_job job = kmcl_job_start(result->context);
    kmcl_labels_to_buffer(&job, &result->shape, result->labels, result->summary.clusters, labels,
                          offset);
    return kmcl_job_end(&job);
}
