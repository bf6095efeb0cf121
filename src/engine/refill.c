#include "engine/refill.h"

#include "primitives/extrema.h"

static size_t find_farthest(kmcl_job *job, const kmcl_stages *stages, cl_mem centroids,
                            size_t wanted, uint64_t *farthest)
{
    const kmcl_rows *rows = stages->sums.rows;
    const kmcl_holding *mark = kmcl_job_mark(job);
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(stages->sums.clusters));
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, recipe, "engine/remoteness.cl", "measure_remoteness");
    const cl_mem *keys = kmcl_per_row_array(job, rows, sizeof(cl_double));
    const int widest = rows->precision == KMCL_FLOAT64;
    size_t found = 0;
    for (int range = widest; kmcl_ok(job) && range >= -widest && found < wanted; range--) {
        for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
            const size_t count = kmcl_rows_in(rows, chunk);
            kmcl_launch(job, kernel, kmcl_items_for_distances(job->context, rows, count, 1),
                        KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                       KMCL_MEM(kmcl_weights_in(rows, chunk)),
                                       KMCL_MEM(stages->labels[chunk]), KMCL_MEM(centroids),
                                       KMCL_INT(range), KMCL_MEM(keys[chunk])));
        }
        found += kmcl_find_largest(job, rows, keys, wanted - found, farthest + found);
    }
    kmcl_job_free_since(job, mark);
    return found;
}

size_t kmcl_refill_empty_clusters(kmcl_job *job, kmcl_stages *stages, cl_mem centroids,
                                  size_t empty, kmcl_refill_lists *lists)
{
    const size_t clusters = stages->sums.clusters;
    if (!lists->rows)
        *lists = (kmcl_refill_lists){kmcl_host_array(job, clusters, sizeof *lists->rows),
                                     kmcl_host_array(job, clusters, sizeof *lists->clusters)};
    const kmcl_holding *mark = kmcl_job_mark(job);
    const cl_long *masses = kmcl_read_masses(job, &stages->sums);
    const size_t found = find_farthest(job, stages, centroids, empty, lists->rows);
    for (size_t cluster = 0, listed = 0; listed < found && cluster < clusters; cluster++)
        if (kmcl_mass_of(&stages->sums, masses, cluster) == 0)
            lists->clusters[listed++] = (uint32_t)cluster;
    kmcl_job_free_since(job, mark);
    if (found > 0)
        kmcl_move_rows(job, stages, lists->rows, lists->clusters, found);
    return found;
}
