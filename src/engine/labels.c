#include "engine/labels.h"

#include "labeling/labeler.h"
#include "runtime/buffer.h"
#include "runtime/launch.h"
#include "runtime/transfer.h"

#include <string.h>

static const cl_mem *label_once(kmcl_job *job, kmcl_labeler *labeler, cl_mem not_finite)
{
    labeler->method->prepare(job, labeler);
    const kmcl_labeling_pass pass = {
        .centroids = labeler->start,
        .labels = kmcl_per_row_array(job, labeler->rows, kmcl_label_bytes(labeler->clusters)),
        .not_finite = not_finite};
    kmcl_label_rows(job, labeler, &pass);
    return pass.labels;
}

const cl_mem *kmcl_nearest_labels(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample,
                                  const char *method, cl_mem centroids, size_t clusters)
{
    kmcl_labeler labeler = {.rows = rows, .clusters = clusters, .sample = sample};
    kmcl_choose_labeling(job, &labeler, method, centroids, 1, false);
    return label_once(job, &labeler, nullptr);
}

const cl_mem *kmcl_check_and_label(kmcl_job *job, kmcl_problem *problem, const char *method,
                                   cl_mem centroids, size_t clusters)
{
    kmcl_labeler labeler = {
        .rows = &problem->rows, .clusters = clusters, .sample = &problem->sample};
    kmcl_choose_labeling(job, &labeler, method, centroids, 1, false);
    if (problem->is_checked || !kmcl_walks_tiles(job->context, labeler.method)) {
        kmcl_check_values(job, problem);
        return label_once(job, &labeler, nullptr);
    }
    cl_uint not_finite = 0;
    cl_mem flag = kmcl_device_zeros(job, 1, sizeof not_finite);
    const cl_mem *labels = label_once(job, &labeler, flag);
    kmcl_read(job, flag, &not_finite, sizeof not_finite);
    if (kmcl_wait(job) && not_finite)
        kmcl_check_values(job, problem);
    return labels;
}

void kmcl_widen_labels(const void *labels, size_t label_bytes, size_t count,
                       int32_t *restrict target)
{
    if (label_bytes == 1)
        for (size_t i = 0; i < count; i++)
            target[i] = ((const uint8_t *)labels)[i];
    else if (label_bytes == 2)
        for (size_t i = 0; i < count; i++)
            target[i] = ((const uint16_t *)labels)[i];
    else
        memcpy(target, labels, count * sizeof *target);
}

typedef struct widening {
    int32_t *target;
    size_t label_bytes;
} widening;

static void widen(const void *user, size_t first, size_t count, void *bytes)
{
    const widening *how = user;
    kmcl_widen_labels(bytes, how->label_bytes, count, how->target + first);
}

void kmcl_labels_to_host(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                         size_t clusters, int32_t *target)
{
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const widening how = {target + chunk * rows->chunk_rows, kmcl_label_bytes(clusters)};
        kmcl_run_transfer(job, &(kmcl_transfer){labels[chunk], kmcl_rows_in(rows, chunk),
                                                how.label_bytes, false, widen, &how});
    }
}

void kmcl_labels_to_buffer(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                           size_t clusters, cl_mem target, size_t offset)
{
    KMCL_STEP(job,
              kmcl_buffer_check(job->context, target, offset, rows->count, sizeof(cl_int), true));
    kmcl_recipe recipe = {};
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(clusters));
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, recipe, "primitives/widen_labels.cl", "widen_labels");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 1),
                    KMCL_ARGUMENTS(KMCL_MEM(labels[chunk]), KMCL_UINT(count), KMCL_MEM(target),
                                   KMCL_ULONG(offset / sizeof(cl_int) + chunk * rows->chunk_rows)));
    }
}
