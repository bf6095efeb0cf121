/* The host side of kernels/engine/cosine.cl. */
#include "engine/cosine.h"

#include "runtime/launch.h"
#include "runtime/ranks.h"

/* What count_lengths leaves. */
typedef struct length_counts {
    cl_ulong changing;
    cl_ulong blank;
} length_counts;

/* Every kernel starts with the rows and their count, and gives a work-item a row. */
static void launch(kmcl_job *job, const kmcl_rows *shape, const char *name, cl_mem rows,
                   size_t count, const kmcl_arguments *rest)
{
    kmcl_arguments *arguments = KMCL_ARGUMENTS(KMCL_MEM(rows), KMCL_UINT(count));
    kmcl_arguments_append(arguments, rest);
    kmcl_launch(job, kmcl_kernel_of(job, kmcl_recipe_for_rows(shape), "engine/cosine.cl", name),
                kmcl_items_for(job->context, count, 16 + 2 * shape->features), arguments);
}

static length_counts count_lengths(kmcl_job *job, const kmcl_rows *rows)
{
    length_counts found = {};
    cl_mem counts = kmcl_device_zeros(job, 1, sizeof found);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        launch(job, rows, "count_lengths", rows->values[chunk], kmcl_rows_in(rows, chunk),
               KMCL_ARGUMENTS(KMCL_MEM(counts)));
    kmcl_read(job, counts, &found, sizeof found);
    kmcl_wait(job);
    kmcl_sum_over_ranks(job, rows, &found, sizeof found);
    return found;
}

static void normalise(kmcl_job *job, const void *shape, cl_mem rows, size_t count,
                      const cl_mem *units)
{
    launch(job, shape, "normalise_rows", rows, count, KMCL_ARGUMENTS(KMCL_MEM(units[0])));
}

static void weigh_blank_rows(kmcl_job *job, kmcl_problem *problem)
{
    kmcl_rows *rows = &problem->rows;
    kmcl_rows column = *rows;
    column.features = 1;
    column.values = kmcl_per_row_array(job, rows, kmcl_row_bytes(&column));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        launch(
            job, rows, "weigh_blank_rows", rows->values[chunk], kmcl_rows_in(rows, chunk),
            KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(rows, chunk)), KMCL_MEM(column.values[chunk])));
    rows->weights = column.values;
    problem->weight_range = kmcl_find_range(job, &column);
}

void kmcl_apply_metric(kmcl_job *job, kmcl_problem *problem, kmcl_metric metric)
{
    problem->metric = metric;
    if (metric != KMCL_METRIC_COSINE)
        return;
    kmcl_rows *rows = &problem->rows;
    const length_counts counts = count_lengths(job, rows);
    problem->blank_rows = counts.blank;
    if (counts.blank > 0)
        weigh_blank_rows(job, problem);
    /* Most embeddings have length 1 already, and need no copy. */
    kmcl_rows *shape = counts.changing > 0 ? kmcl_host_array(job, 1, sizeof *shape) : nullptr;
    if (!shape)
        return;
    *shape = *rows;
    rows->values = kmcl_derived_array(job, rows,
                                      &(kmcl_derivation){.source = rows->values,
                                                         .sizes = {kmcl_row_bytes(rows)},
                                                         .make = normalise,
                                                         .user = shape,
                                                         .worth = KMCL_WORTH_MUCH});
    problem->value_range = kmcl_find_range(job, rows);
}

void kmcl_require_directions(kmcl_job *job, const kmcl_problem *problem)
{
    if (problem->blank_rows > 0 && problem->weight_range.zero)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                      "metric: cosine needs a row with a direction, but every row%s is all zeros",
                      problem->blank_rows < kmcl_total_rows(&problem->rows) ? " of positive weight"
                                                                            : "");
}

cl_mem kmcl_directions_of(kmcl_job *job, const kmcl_problem *problem, cl_mem centroids,
                          size_t clusters, const char *what)
{
    if (problem->metric != KMCL_METRIC_COSINE)
        return centroids;
    const kmcl_rows rows = kmcl_rows_of_buffer(&problem->rows, &centroids, clusters);
    const length_counts counts = count_lengths(job, &rows);
    if (counts.blank > 0)
        KMCL_JOB_FAIL(
            job, KMCL_ERROR_INPUT,
            "metric: cosine needs centroids with a direction, but %s has %zu of all zeros", what,
            (size_t)counts.blank);
    if (counts.changing == 0)
        return centroids;
    cl_mem units = kmcl_device_array(job, clusters, kmcl_row_bytes(&rows));
    normalise(job, &rows, centroids, clusters, &units);
    return units;
}

void kmcl_normalise_means(kmcl_job *job, const kmcl_problem *problem, cl_mem centroids,
                          cl_mem means, size_t clusters, double shift_scale, cl_mem records,
                          size_t slot)
{
    if (problem->metric == KMCL_METRIC_COSINE)
        launch(job, &problem->rows, "normalise_means", centroids, clusters,
               KMCL_ARGUMENTS(KMCL_MEM(means), KMCL_DOUBLE(shift_scale), KMCL_MEM(records),
                              KMCL_UINT(slot)));
}

void kmcl_label_blank_rows(kmcl_job *job, const kmcl_problem *problem, const cl_mem *labels,
                           size_t clusters)
{
    const kmcl_rows *rows = &problem->rows;
    for (size_t chunk = 0; kmcl_ok(job) && problem->blank_rows > 0 && chunk < rows->chunks; chunk++)
        launch(job, rows, "label_blank_rows", rows->values[chunk], kmcl_rows_in(rows, chunk),
               KMCL_ARGUMENTS(KMCL_MEM(labels[chunk]), KMCL_UINT(kmcl_label_bytes(clusters))));
}
