#include "labeling/grid.h"

constexpr int TALLIED = 1024;

struct kmcl_grid {
    kmcl_grid_plan plan;
    bool was_tried;      /* laid, but not yet prepared */
    bool was_listed;     /* for the coming pass */
    const cl_mem *cells; /* per chunk */
    cl_mem boxes;
    cl_mem block_lists;
    cl_mem block_lengths;
    cl_mem cell_lists;
    const kmcl_kernel *list_blocks;
    const kmcl_kernel *list_cells;
    const kmcl_kernel *label;
};

/* GRID_PARAMETERS in the kernels. */
#define GRID_ARGUMENTS(grid, centroids, clusters)                                                  \
    KMCL_STRUCT((grid)->plan.shape), KMCL_MEM((grid)->block_lists),                                \
        KMCL_MEM((grid)->block_lengths), KMCL_MEM((grid)->cell_lists), KMCL_MEM(centroids),        \
        KMCL_UINT(clusters)

static const kmcl_kernel *kernel_of(kmcl_job *job, const kmcl_labeler *labeler, const char *file,
                                    const char *name)
{
    kmcl_recipe recipe = kmcl_recipe_for_rows(labeler->rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(labeler->clusters));
    return kmcl_kernel_of(job, recipe, file, name);
}

static void plan(kmcl_job *job, kmcl_labeler *labeler)
{
    labeler->grid = kmcl_host_array(job, 1, sizeof *labeler->grid);
    if (labeler->grid)
        labeler->grid->plan = kmcl_plan_grid(job->context, labeler);
}

static void lay(kmcl_job *job, const kmcl_labeler *labeler)
{
    const kmcl_rows *rows = labeler->rows;
    kmcl_grid *grid = labeler->grid;
    const kmcl_grid_shape shape = grid->plan.shape;
    kmcl_take_sample(job, rows, labeler->sample);
    const size_t label_bytes = kmcl_label_bytes(labeler->clusters);
    grid->cells = kmcl_per_row_array(job, rows, sizeof(cl_uint));
    grid->boxes = kmcl_device_zeros(job, kmcl_grid_cells(shape) + shape.blocks,
                                    rows->features * sizeof(cl_uint2));
    grid->block_lists = kmcl_device_array(job, shape.blocks, shape.room * label_bytes);
    grid->block_lengths = kmcl_device_array(job, shape.blocks, sizeof(cl_uint));
    grid->cell_lists =
        kmcl_device_array(job, kmcl_grid_cells(shape) * shape.quads, 4 * label_bytes);
    grid->list_blocks = kernel_of(job, labeler, "labeling/grid_lists.cl", "list_blocks");
    grid->list_cells = kernel_of(job, labeler, "labeling/grid_lists.cl", "list_cells");
    const kmcl_kernel *kernel = kernel_of(job, labeler, "labeling/grid_lay.cl", "lay_grid");
    cl_mem axes = kmcl_grid_axes(job, labeler, shape);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 20 * rows->features),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count), KMCL_MEM(axes),
                                   KMCL_STRUCT(shape), KMCL_MEM(grid->cells[chunk]),
                                   KMCL_MEM(grid->boxes)));
    }
}

static void make_lists(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_labeling_pass *pass)
{
    const kmcl_grid *grid = labeler->grid;
    const kmcl_grid_shape shape = grid->plan.shape;
    const kmcl_context *context = job->context;
    const kmcl_arguments *arguments = KMCL_ARGUMENTS(
        KMCL_MEM(grid->boxes), GRID_ARGUMENTS(grid, pass->centroids, labeler->clusters),
        KMCL_MEM(pass->records), KMCL_UINT(pass->slot));
    const size_t test = labeler->rows->features + 1;
    kmcl_launch(
        job, grid->list_blocks,
        kmcl_items_for(context, shape.blocks * context->local_size, test * labeler->clusters),
        arguments);
    kmcl_launch(job, grid->list_cells,
                kmcl_items_for(context, kmcl_grid_cells(shape), 64 + test * shape.room / 8),
                arguments);
}

/* The same in the kernels. */
typedef struct grid_tally {
    cl_ulong filled, block_lists, open, more_quads, overflowing;
} grid_tally;

static double counted_price(kmcl_job *job, const kmcl_labeler *labeler, cl_mem centroids)
{
    const kmcl_grid *grid = labeler->grid;
    grid_tally tally = {};
    cl_mem buffer = kmcl_device_zeros(job, 1, sizeof tally);
    make_lists(job, labeler, &(kmcl_labeling_pass){.centroids = centroids});
    kmcl_launch(job, kernel_of(job, labeler, "labeling/grid_lists.cl", "tally_lists"),
                kmcl_items_for(job->context, TALLIED, 100),
                KMCL_ARGUMENTS(KMCL_MEM(grid->boxes),
                               GRID_ARGUMENTS(grid, centroids, labeler->clusters),
                               KMCL_MEM(grid->cells[0]), KMCL_UINT(kmcl_rows_in(labeler->rows, 0)),
                               KMCL_UINT(TALLIED), KMCL_MEM(buffer)));
    kmcl_read(job, buffer, &tally, sizeof tally);
    kmcl_wait(job);
    const kmcl_grid_work work = {(double)tally.filled / TALLIED,
                                 (double)tally.block_lists / (double)kmcl_max(tally.filled, 1),
                                 (double)tally.open / TALLIED, (double)tally.more_quads / TALLIED,
                                 (double)tally.overflowing / TALLIED};
    return kmcl_price_of_grid(job->context, labeler, grid->plan.shape, work);
}

/* Centroids that start far off may later crowd into a few cells. */
static double count_cost(kmcl_job *job, kmcl_labeler *labeler, cl_mem centroids)
{
    labeler->grid->was_listed = true;
    return counted_price(job, labeler, centroids);
}

bool kmcl_try_grid(kmcl_job *job, kmcl_labeler *labeler, double setup, double passes, double rival)
{
    plan(job, labeler);
    kmcl_grid *grid = labeler->grid;
    /* The sample is taken now, or it would be freed with a grid that fails. */
    if (!grid || setup + grid->plan.laying + (passes + 1) * grid->plan.pass >= rival ||
        !kmcl_take_sample(job, labeler->rows, labeler->sample))
        return false;
    const kmcl_holding *mark = kmcl_job_mark(job);
    lay(job, labeler);
    grid->was_tried = kmcl_ok(job) && passes * counted_price(job, labeler, labeler->start) < rival;
    if (!grid->was_tried)
        kmcl_job_free_since(job, mark);
    return grid->was_tried;
}

static size_t cost([[maybe_unused]] const kmcl_context *context, const kmcl_labeler *labeler)
{
    return (size_t)(labeler->grid->plan.pass / (double)kmcl_max(labeler->rows->count, 1));
}

/* For `direct`, which may take over. */
static void reserve(const kmcl_context *context, const kmcl_labeler *labeler, kmcl_row_walk *walk)
{
    kmcl_direct_labeling.reserve(context, labeler, walk);
}

static void prepare(kmcl_job *job, kmcl_labeler *labeler)
{
    kmcl_grid *grid = labeler->grid;
    if (!kmcl_ok(job))
        return;
    if (!grid->was_tried)
        lay(job, labeler);
    grid->was_tried = false;
    grid->label =
        kmcl_kernel_of(job, kmcl_labeling_recipe(job->context, labeler),
                       job->context->cpu_kernels ? "labeling/grid_cpu.cl" : "labeling/grid_gpu.cl",
                       "label_by_grid");
}

static void begin(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass)
{
    if (!labeler->grid->was_listed)
        make_lists(job, labeler, pass);
    labeler->grid->was_listed = false;
}

static void label(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass,
                  size_t chunk)
{
    const kmcl_grid *grid = labeler->grid;
    const kmcl_rows *rows = labeler->rows;
    kmcl_launch_labeling(job, labeler, grid->label, pass, chunk,
                         KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]),
                                        KMCL_UINT(kmcl_rows_in(rows, chunk)),
                                        KMCL_MEM(grid->cells[chunk]),
                                        GRID_ARGUMENTS(grid, pass->centroids, labeler->clusters)));
}

const kmcl_labeling_method kmcl_grid_labeling = {.name = "grid",
                                                 .most_features = KMCL_MOST_GRID_FEATURES,
                                                 .fuses_on_gpu = true,
                                                 .fallback = &kmcl_direct_labeling,
                                                 .plan = plan,
                                                 .cost = cost,
                                                 .reserve = reserve,
                                                 .prepare = prepare,
                                                 .count_cost = count_cost,
                                                 .begin = begin,
                                                 .label = label};
