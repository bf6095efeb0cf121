#include "labeling/labeler.h"

#include "labeling/sieve.h"

#include <math.h>

constexpr int CPU_LABELS_AT_ONCE = 16;
/* Tuned on two Zen 5 cores. */
constexpr int CPU_AWAKE_OPERATIONS = 30000;
/* What the rows that a GPU work-item holds may take of its registers. Tuned on an H200. */
constexpr int GPU_ROW_BYTES = 128;
constexpr int GPU_MOST_ROWS = 8;
constexpr int GPU_BUSY_ITEMS = 512;
constexpr int GPU_MOST_TASKS = 4;
constexpr int GPU_LONG_LIVED_ITEMS = 3072;
constexpr int GPU_MEMORY_BOUND_COST = 16;
/* See kernels/labeling/waiting_room_gpu.cl. */
constexpr int WAITING_MOVE_BYTES = 16;

void kmcl_label_chunk(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass,
                      size_t chunk)
{
    const bool begins = chunk == 0 && !pass->loop;
    if (chunk == 0)
        kmcl_review_labeling(job, labeler, pass);
    if (begins)
        kmcl_plan_sieve(job, labeler->sieve, pass);
    if (kmcl_ok(job) && begins && labeler->method->begin)
        labeler->method->begin(job, labeler, pass);
    if (kmcl_ok(job))
        labeler->method->label(job, labeler, pass, chunk);
}

void kmcl_label_rows(kmcl_job *job, kmcl_labeler *labeler, const kmcl_labeling_pass *pass)
{
    for (size_t chunk = 0; chunk < labeler->rows->chunks; chunk++)
        kmcl_label_chunk(job, labeler, pass, chunk);
}

bool kmcl_labeling_fuses(const kmcl_context *context, const kmcl_labeling_method *method)
{
    return context->cpu_kernels || method->fuses_on_gpu;
}

bool kmcl_walks_tiles(const kmcl_context *context, const kmcl_labeling_method *method)
{
    return context->cpu_kernels && method->sifts;
}

size_t kmcl_distance_team(const kmcl_context *context, const kmcl_rows *rows)
{
    return context->tensor_cores && rows->features > KMCL_CHAIN_FEATURES ? 4 : 1;
}

size_t kmcl_items_for_distances(const kmcl_context *context, const kmcl_rows *rows, size_t count,
                                size_t distances)
{
    return kmcl_items_for(context, count * kmcl_distance_team(context, rows),
                          distances * (16 + rows->features / 2));
}

/* Threads that stay awake from pass to pass pay for shorter passes, if they are few. */
static size_t cpu_items(const kmcl_context *context, const kmcl_labeler *labeler, size_t count,
                        size_t cost)
{
    const size_t tiles = kmcl_divide_up(count, KMCL_CPU_TILE_ROWS);
    const size_t most = kmcl_min(tiles, context->device.info.compute_units);
    const size_t awake = (size_t)sqrt((double)count * (double)cost / CPU_AWAKE_OPERATIONS);
    return kmcl_max(kmcl_items_for(context, tiles, KMCL_CPU_TILE_ROWS * cost),
                    labeler->passes > 2 ? kmcl_min(awake, most) : 1);
}

kmcl_row_walk kmcl_labeling_walk(const kmcl_context *context, const kmcl_labeler *labeler)
{
    if (labeler->fused)
        return labeler->fused->walk;
    const kmcl_rows *rows = labeler->rows;
    const size_t count = kmcl_rows_in(rows, 0);
    const size_t cost = labeler->method->cost(context, labeler);
    if (context->cpu_kernels)
        return (kmcl_row_walk){.team = 1,
                               .vector_length = CPU_LABELS_AT_ONCE,
                               .items = cpu_items(context, labeler, count, cost)};
    const size_t team = kmcl_distance_team(context, rows);
    /* Few rows are spread over more work-items. */
    const size_t fit =
        kmcl_min(GPU_ROW_BYTES / kmcl_row_bytes(rows),
                 count / (context->device.info.compute_units * (size_t)GPU_BUSY_ITEMS));
    const size_t held = rows->features > KMCL_CHAIN_FEATURES
                            ? 1
                            : kmcl_floor_power_of_two(kmcl_min(fit, GPU_MOST_ROWS));
    const size_t tasks = kmcl_divide_up(count, held) * team;
    /* Short-lived groups keep a memory-bound kernel's tail short; long-lived ones set up less. */
    const size_t units = context->device.info.compute_units;
    const size_t items =
        cost < GPU_MEMORY_BOUND_COST * kmcl_row_bytes(rows)
            ? kmcl_max(kmcl_items_for(context, tasks, cost), tasks / GPU_MOST_TASKS)
            : kmcl_min(tasks, units * GPU_LONG_LIVED_ITEMS);
    kmcl_row_walk walk = {.team = team,
                          .vector_length = held,
                          .items = items,
                          .item_bytes = context->tensor_cores ? WAITING_MOVE_BYTES : 0};
    if (labeler->method->reserve)
        labeler->method->reserve(context, labeler, &walk);
    return walk;
}

kmcl_recipe kmcl_labeling_recipe(const kmcl_context *context, const kmcl_labeler *labeler)
{
    kmcl_recipe recipe;
    if (labeler->fused) {
        recipe = kmcl_updater_recipe(labeler->fused);
    } else {
        recipe = kmcl_recipe_for_rows(labeler->rows);
        kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(labeler->clusters));
        kmcl_recipe_define(&recipe, "VECTOR_LENGTH",
                           kmcl_labeling_walk(context, labeler).vector_length);
    }
    kmcl_recipe_define(&recipe, "FUSED", labeler->fused != nullptr);
    return recipe;
}

const kmcl_kernel *kmcl_labeling_kernel(kmcl_job *job, const kmcl_labeling_pass *pass,
                                        kmcl_recipe recipe, const char *name)
{
    const kmcl_kernel *kernel = nullptr;
    kmcl_recipe_define(&recipe, "LOOPS", pass->loop != nullptr);
    if (pass->loop)
        kmcl_recipe_add(&recipe, pass->loop->file);
    KMCL_STEP(
        job, kmcl_kernel_get(job->context, &recipe, pass->loop ? pass->loop->name : name, &kernel));
    return kernel;
}

void kmcl_launch_labeling(kmcl_job *job, const kmcl_labeler *labeler, const kmcl_kernel *kernel,
                          const kmcl_labeling_pass *pass, size_t chunk, kmcl_arguments *arguments)
{
    const kmcl_arguments *sink = KMCL_ARGUMENTS(KMCL_PASS_ARGUMENTS(pass, chunk));
    const kmcl_sieve_parts sieve = kmcl_sieve_parts_of(labeler->sieve, chunk);
    const kmcl_arguments *sifting = KMCL_ARGUMENTS(
        KMCL_MEM(sieve.plan), KMCL_MEM(sieve.drifts), KMCL_MEM(sieve.order), KMCL_MEM(sieve.known),
        KMCL_MEM(sieve.bounds), KMCL_MEM(sieve.last_centroids), KMCL_STRUCT(sieve.price));
    const kmcl_arguments *flag = KMCL_ARGUMENTS(KMCL_MEM(pass->not_finite));
    if (kmcl_walks_tiles(job->context, labeler->method)) {
        kmcl_arguments_append(arguments, pass->loop ? pass->loop->arguments : flag);
        kmcl_arguments_append(arguments, sifting);
    }
    kmcl_arguments_append(arguments, sink);
    if (labeler->fused)
        kmcl_launch_fused(job, labeler->fused, kernel, chunk, arguments);
    else
        kmcl_launch(job, kernel, kmcl_labeling_walk(job->context, labeler).items, arguments);
}
