/* Labeling by every canonical distance. */
#include "labeling/sieve.h"

/* Tuned on an H200 and on Zen 5. */
/* See kernels/labeling/lines_gpu.cl. */
constexpr int LINE = 4;
constexpr int LINE_FEATURES = 7;
constexpr int FEWEST_LINES = 6;
constexpr int LEAST_ROOM = 16;
constexpr int LINE_TABLE_BYTES = 16384;

static size_t line_bytes(const kmcl_rows *rows)
{
    return LINE * kmcl_round_up(rows->features + 1, 4) * sizeof(float);
}

/* The room for lines of centroids in local memory, or 0 if they are not used. */
static size_t max_lines(const kmcl_context *context, const kmcl_labeler *labeler)
{
    const size_t lines = kmcl_divide_up(labeler->clusters, LINE);
    const size_t room = kmcl_max(LEAST_ROOM, kmcl_floor_power_of_two(2 * lines - 1));
    const bool fits = room * line_bytes(labeler->rows) <=
                      kmcl_min(LINE_TABLE_BYTES, context->device.local_memory_bytes / 2);
    const bool pays =
        !context->cpu_kernels && labeler->rows->features <= LINE_FEATURES && lines >= FEWEST_LINES;
    return pays && fits ? room : 0;
}

static void reserve(const kmcl_context *context, const kmcl_labeler *labeler, kmcl_row_walk *walk)
{
    walk->group_bytes = max_lines(context, labeler) * line_bytes(labeler->rows);
}

static kmcl_search_price cpu_price(const kmcl_context *context, const kmcl_labeler *labeler)
{
    const kmcl_rows *rows = labeler->rows;
    const float features = (float)rows->features;
    const float vectors = (float)kmcl_type_size(rows->precision) / (float)(4 * context->lanes);
    if (rows->features <= KMCL_CHAIN_FEATURES)
        return (kmcl_search_price){.row = 12 * features * vectors + 2,
                                   .centroid = (2 * features + 3) * vectors,
                                   .bounding = 6 + 3 * vectors * (float)labeler->clusters,
                                   .step = 1};
    return (kmcl_search_price){.row = 4 + features * vectors,
                               .centroid = (2.5F * features + 64) * vectors,
                               .bounding = 4,
                               .step = 2};
}

static size_t cost(const kmcl_context *context, const kmcl_labeler *labeler)
{
    const size_t features = labeler->rows->features;
    const size_t clusters = labeler->clusters;
    const size_t width = kmcl_type_size(labeler->rows->precision) / sizeof(float);
    if (context->cpu_kernels)
        return kmcl_search_cost(cpu_price(context, labeler), clusters);
    if (features > KMCL_CHAIN_FEATURES)
        return width * (features + 8) * (30 + 15 * clusters);
    const size_t pair = max_lines(context, labeler) ? features + 2 : width * (2 * features + 3);
    return clusters * pair + 30 * features * width;
}

static void prepare(kmcl_job *job, kmcl_labeler *labeler)
{
    const kmcl_context *context = job->context;
    kmcl_recipe *recipe = labeler->state = kmcl_host_array(job, 1, sizeof *recipe);
    if (!recipe)
        return;
    *recipe = kmcl_labeling_recipe(context, labeler);
    kmcl_recipe_define(recipe, "MAX_LINES", max_lines(context, labeler));
    kmcl_recipe_add(recipe,
                    context->cpu_kernels ? "labeling/direct_cpu.cl" : "labeling/direct_gpu.cl");
    if (context->cpu_kernels)
        kmcl_prepare_sieve(job, labeler, cpu_price(context, labeler), recipe);
}

static void label(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass,
                  size_t chunk)
{
    const kmcl_recipe *recipe = labeler->state;
    const kmcl_rows *rows = labeler->rows;
    kmcl_launch_labeling(
        job, labeler, kmcl_labeling_kernel(job, pass, *recipe, "label_direct"), pass, chunk,
        KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(kmcl_rows_in(rows, chunk)),
                       KMCL_MEM(pass->centroids), KMCL_UINT(labeler->clusters)));
}

const kmcl_labeling_method kmcl_direct_labeling = {.name = "direct",
                                                   .fuses_on_gpu = true,
                                                   .sifts = true,
                                                   .loops = true,
                                                   .cost = cost,
                                                   .reserve = reserve,
                                                   .prepare = prepare,
                                                   .label = label};
