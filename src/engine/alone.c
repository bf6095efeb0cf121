#include "engine/alone.h"

#include "runtime/ranks.h"

bool kmcl_iterates_alone(const kmcl_job *job, const kmcl_lloyd *lloyd)
{
    const kmcl_labeler *labeler = &lloyd->stages.labeler;
    const kmcl_rows *rows = labeler->rows;
    const bool is_plain = !lloyd->cap && lloyd->problem->metric != KMCL_METRIC_COSINE &&
                          rows->chunks == 1 && !rows->paged && !kmcl_is_shared(rows);
    const bool has_one_item = labeler->fused && labeler->fused->walk.items == 1 &&
                              labeler->fused->strategy == &kmcl_part_private;
    /* Measurements list each iteration's kernels. */
    return job->context->cpu_kernels && !job->measuring && is_plain && has_one_item &&
           labeler->method == &kmcl_direct_labeling && !labeler->sieve;
}

void kmcl_iterate_alone(kmcl_job *job, kmcl_lloyd *lloyd, size_t first, size_t count, bool divides)
{
    const kmcl_labeler *labeler = &lloyd->stages.labeler;
    if (!lloyd->alone) {
        kmcl_recipe recipe = kmcl_labeling_recipe(job->context, labeler);
        kmcl_recipe_define(&recipe, "SIEVES", false);
        lloyd->alone = kmcl_kernel_of(job, recipe, "engine/alone.cl", "iterate_alone");
    }
    if (!kmcl_ok(job))
        return;
    const kmcl_labeling_pass pass = {
        .labels = lloyd->stages.labels, .records = lloyd->records, .slot = 1};
    kmcl_launch_labeling(
        job, labeler, lloyd->alone, &pass, 0,
        KMCL_ARGUMENTS(KMCL_MEM(labeler->rows->values[0]), KMCL_UINT(labeler->rows->count),
                       KMCL_MEM(lloyd->centroids[first % 2]), KMCL_UINT(labeler->clusters),
                       KMCL_UINT(first > 0), KMCL_MEM(lloyd->centroids[(first + 1) % 2]),
                       KMCL_DOUBLE(lloyd->shift_scale), KMCL_UINT(count), KMCL_UINT(divides)));
}
