#include "labeling/sieve.h"

#include "labeling/sketcher.h"

/* Tuned on Zen 5. */
/* A cheaper search is no slower than sifting its row. */
constexpr int LEAST_ROW_COST = 16;
/* A cheaper pass is no slower than the launches that plan it. */
constexpr int LEAST_PASS_COST = 500000;
constexpr int FEWEST_PASSES = 3;
/* Tuned on Zen 3. */
constexpr int FEWEST_PAIRWISE_CLUSTERS = 32;
constexpr int LEAST_PAIRWISE_PRODUCTS_PER_LANE = 5000;
/* See PAIR_BOUNDS_OF in the kernels. */
constexpr int PAIRS_AT_ONCE = 16;
/* sieve_plan and tile_bounds in the kernels. */
constexpr int PLAN_BYTES = 32;
constexpr int BOUND_BYTES = 2 * sizeof(cl_float);

struct kmcl_sieve {
    const kmcl_rows *rows;
    size_t clusters;
    kmcl_search_price price;
    cl_mem last_centroids;
    const cl_mem *known;
    const cl_mem *bounds;
    cl_mem plan;
    cl_mem drifts;
    cl_mem order;
};

size_t kmcl_pair_bytes(const kmcl_job *job, const kmcl_labeler *labeler)
{
    const kmcl_context *context = job->context;
    const kmcl_rows *rows = labeler->rows;
    const size_t bytes = kmcl_round_up(labeler->clusters, PAIRS_AT_ONCE) * sizeof(cl_ushort);
    const size_t sketch_bytes =
        kmcl_sketch_shape_for(context, rows->features, false).pitch * sizeof(cl_ushort) +
        sizeof(cl_float2);
    const bool pays =
        context->cpu_kernels && labeler->clusters >= FEWEST_PAIRWISE_CLUSTERS &&
        rows->features * labeler->clusters >= LEAST_PAIRWISE_PRODUCTS_PER_LANE * context->lanes;
    return pays && bytes + sketch_bytes <= kmcl_row_bytes(rows) &&
                   kmcl_times(rows->count, bytes) <= job->spare_bytes
               ? bytes
               : 0;
}

void kmcl_prepare_sieve(kmcl_job *job, kmcl_labeler *labeler, kmcl_search_price price,
                        kmcl_recipe *recipe)
{
    const kmcl_rows *rows = labeler->rows;
    const size_t clusters = labeler->clusters;
    const size_t cost = kmcl_search_cost(price, clusters);
    const size_t label_bytes = kmcl_label_bytes(clusters);
    const bool pays = cost >= LEAST_ROW_COST && rows->count * cost >= LEAST_PASS_COST &&
                      labeler->passes >= FEWEST_PASSES &&
                      kmcl_has_room_per_row(job, rows, BOUND_BYTES + label_bytes);
    kmcl_recipe_define(recipe, "SIEVES", pays);
    kmcl_recipe_define(recipe, "PAIRWISE", pays && price.pairwise);
    kmcl_sieve *sieve = labeler->sieve = pays ? kmcl_host_array(job, 1, sizeof *sieve) : nullptr;
    if (!sieve)
        return;
    *sieve = (kmcl_sieve){.rows = rows,
                          .clusters = clusters,
                          .price = price,
                          .last_centroids = kmcl_device_array(job, clusters, kmcl_row_bytes(rows)),
                          .known = kmcl_per_row_array(job, rows, label_bytes),
                          .bounds = kmcl_per_row_array(job, rows, BOUND_BYTES),
                          .plan = kmcl_device_zeros(job, 1, PLAN_BYTES),
                          .drifts = kmcl_device_array(job, clusters, sizeof(cl_float)),
                          .order = kmcl_device_array(job, clusters, sizeof(cl_uint))};
}

void kmcl_plan_sieve(kmcl_job *job, kmcl_sieve *sieve, const kmcl_labeling_pass *pass)
{
    if (!sieve || !kmcl_ok(job))
        return;
    kmcl_recipe recipe = kmcl_recipe_for_rows(sieve->rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(sieve->clusters));
    kmcl_launch(job, kmcl_kernel_of(job, recipe, "labeling/sieve_plan.cl", "measure_drifts"),
                kmcl_items_for(job->context, sieve->clusters, 16 + 2 * sieve->rows->features),
                KMCL_ARGUMENTS(KMCL_MEM(pass->centroids), KMCL_UINT(sieve->clusters),
                               KMCL_MEM(sieve->last_centroids), KMCL_MEM(sieve->drifts),
                               KMCL_MEM(sieve->plan), KMCL_MEM(pass->records),
                               KMCL_UINT(pass->slot)));
    kmcl_launch(job, kmcl_kernel_of(job, recipe, "labeling/sieve_plan.cl", "plan_sieve"), 1,
                KMCL_ARGUMENTS(KMCL_MEM(sieve->known[0]), KMCL_MEM(sieve->bounds[0]),
                               KMCL_UINT(kmcl_rows_in(sieve->rows, 0)), KMCL_MEM(sieve->drifts),
                               KMCL_UINT(sieve->clusters), KMCL_STRUCT(sieve->price),
                               KMCL_MEM(sieve->plan), KMCL_MEM(sieve->order),
                               KMCL_MEM(pass->records), KMCL_UINT(pass->slot)));
}

kmcl_sieve_parts kmcl_sieve_parts_of(const kmcl_sieve *sieve, size_t chunk)
{
    if (!sieve)
        return (kmcl_sieve_parts){};
    return (kmcl_sieve_parts){sieve->plan,         sieve->drifts,        sieve->order,
                              sieve->known[chunk], sieve->bounds[chunk], sieve->last_centroids,
                              sieve->price};
}
