#include "engine/cap.h"

#include "engine/inertia.h"
#include "engine/labels.h"
#include "engine/shed.h"

#include <string.h>

/* Labelings in a row without a lower inertia. It decides results. */
constexpr int PATIENCE = 8;

void kmcl_check_cap(kmcl_job *job, const kmcl_rows *rows, size_t clusters, size_t most_rows)
{
    const size_t least = kmcl_divide_up(kmcl_total_rows(rows), clusters);
    if (most_rows && most_rows < least)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                      "max_cluster_size is %zu, but %zu rows in %zu cluster%s need at least %zu",
                      most_rows, kmcl_total_rows(rows), clusters, clusters == 1 ? "" : "s", least);
}

kmcl_cap *kmcl_cap_create(kmcl_job *job, kmcl_problem *problem, kmcl_stages *stages,
                          const kmcl_settings *settings)
{
    const kmcl_rows *rows = &problem->rows;
    if (!settings->max_cluster_size || settings->max_cluster_size >= kmcl_total_rows(rows))
        return nullptr;
    kmcl_cap *cap = kmcl_host_array(job, 1, sizeof *cap);
    /* Now, or it would be freed with the rows that first need it. */
    if (!cap || !kmcl_take_sample(job, rows, &problem->sample))
        return nullptr;
    *cap = (kmcl_cap){
        .problem = problem,
        .stages = stages,
        .most_rows = settings->max_cluster_size,
        .labeling = settings->labeling,
        .nearest = kmcl_host_array(job, rows->count, sizeof *cap->nearest),
        .labels = kmcl_host_array(job, rows->count, sizeof *cap->labels),
        .spare = kmcl_host_array(job, rows->count, sizeof *cap->spare),
        .shed = kmcl_host_array(job, rows->count, sizeof *cap->shed),
        .targets = kmcl_host_array(job, rows->count, sizeof *cap->targets),
        .best_centroids = kmcl_device_array(job, stages->sums.clusters, kmcl_row_bytes(rows)),
    };
    return cap;
}

/* Brings the device's labels and sums from the nearest centroids to the cap's. */
static void move_shed_rows(kmcl_job *job, const kmcl_cap *cap)
{
    const kmcl_rows *rows = &cap->problem->rows;
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++)
        if (cap->nearest[row] != cap->labels[row]) {
            cap->shed[count] = rows->share.first + row;
            cap->targets[count++] = (uint32_t)cap->labels[row];
        }
    kmcl_move_rows(job, cap->stages, cap->shed, cap->targets, count);
}

/* Returns how many of this rank's rows have another label than after the last labeling. */
static size_t relabel(kmcl_job *job, kmcl_cap *cap, cl_mem centroids)
{
    const kmcl_rows *rows = &cap->problem->rows;
    const size_t clusters = cap->stages->sums.clusters;
    kmcl_labels_to_host(job, rows, cap->stages->labels, clusters, cap->nearest);
    if (!kmcl_ok(job))
        return 0;
    int32_t *before = cap->labels;
    cap->labels = memcpy(cap->spare, cap->nearest, rows->count * sizeof *cap->labels);
    cap->spare = before;
    const kmcl_shedding task = {cap->problem, centroids, clusters, cap->most_rows, cap->labeling};
    if (kmcl_shed_rows(job, &task, cap->labels))
        move_shed_rows(job, cap);
    size_t moved = 0;
    for (size_t row = 0; row < rows->count; row++)
        moved += before[row] != cap->labels[row];
    return cap->labelings ? moved : rows->count;
}

void kmcl_enforce_cap(kmcl_job *job, kmcl_cap *cap, cl_mem centroids, cl_mem records, size_t slot)
{
    const kmcl_rows *rows = &cap->problem->rows;
    const size_t clusters = cap->stages->sums.clusters;
    cl_ulong moved = relabel(job, cap, centroids);
    kmcl_sum_over_ranks(job, rows, &moved, sizeof moved);
    kmcl_write_at(job, records, slot * sizeof(kmcl_record), &moved, sizeof moved);

    const double inertia =
        kmcl_measure_inertia(job, rows, cap->stages->labels, centroids, clusters);
    cap->since_best++;
    if (cap->labelings++ == 0 || inertia < cap->lowest_inertia) {
        cap->since_best = 0;
        cap->lowest_inertia = inertia;
        kmcl_copy(job, centroids, cap->best_centroids, clusters * kmcl_row_bytes(rows));
    }
}

bool kmcl_cap_has_stalled(const kmcl_cap *cap)
{
    return cap->since_best >= PATIENCE;
}

bool kmcl_cap_go_back(kmcl_job *job, const kmcl_cap *cap, cl_mem centroids)
{
    if (cap->since_best > 0)
        kmcl_copy(job, cap->best_centroids, centroids,
                  cap->stages->sums.clusters * kmcl_row_bytes(&cap->problem->rows));
    return cap->since_best > 0;
}

void kmcl_archive_cap(kmcl_archive *archive, kmcl_cap *cap)
{
    kmcl_archive_count(archive, "labelings", &cap->labelings, SIZE_MAX);
    if (cap->labelings == 0)
        return;
    kmcl_archive_count(archive, "since_best", &cap->since_best, SIZE_MAX);
    kmcl_archive_amounts(archive, "lowest_inertia", &cap->lowest_inertia, 1);
    kmcl_archive_buffer(archive, "best_centroids", cap->best_centroids, cap->stages->sums.clusters);
}
