#include "engine/seed.h"

#include "primitives/extrema.h"
#include "primitives/scatter.h"
#include "runtime/launch.h"
#include "runtime/ranks.h"

#include <math.h>

double kmcl_key_scale(const kmcl_problem *problem)
{
    return ldexp(1, -problem->weight_range.top / 2);
}

cl_mem *kmcl_draw_keys(kmcl_job *job, const kmcl_problem *problem, uint64_t key)
{
    const kmcl_rows *rows = &problem->rows;
    kmcl_recipe recipe = kmcl_recipe_for(rows->precision);
    kmcl_recipe_define(&recipe, "WEIGHTED", rows->weights != nullptr);
    const kmcl_kernel *kernel = kmcl_kernel_of(job, recipe, "engine/seed_random.cl", "draw_keys");
    const double weight_scale = kmcl_key_scale(problem);
    cl_mem *keys = kmcl_per_row_array(job, rows, sizeof(cl_double));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 32),
                    KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(rows, chunk)), KMCL_UINT(count),
                                   KMCL_ULONG(kmcl_first_row_of(rows, chunk)), KMCL_ULONG(key),
                                   KMCL_DOUBLE(weight_scale), KMCL_MEM(keys[chunk])));
    }
    return keys;
}

void kmcl_seed_randomly(kmcl_job *job, const kmcl_problem *problem, size_t clusters, uint64_t key,
                        cl_mem centroids)
{
    const kmcl_rows *rows = &problem->rows;
    const kmcl_holding *mark = kmcl_job_mark(job);
    const cl_mem *keys = kmcl_draw_keys(job, problem, key);
    uint64_t *chosen = kmcl_host_array(job, clusters, sizeof *chosen);
    const size_t found = kmcl_find_largest(job, rows, keys, clusters, chosen);
    /* With too few rows of positive weight, they repeat. */
    for (size_t i = found; found > 0 && i < clusters; i++)
        chosen[i] = chosen[i - found];
    kmcl_copy(job, kmcl_gather(job, rows, chosen, clusters), centroids,
              clusters * kmcl_row_bytes(rows));
    kmcl_job_free_since(job, mark);
}
