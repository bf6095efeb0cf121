#include "engine/loop_cpu.h"

#include "runtime/ranks.h"

/* Tuned on Zen 5. */
/* Sharing out less takes longer than doing it. */
constexpr int LEAST_PART_OPERATIONS = 10000;
/* A longer part keeps the others waiting at the end of a phase. */
constexpr int USUAL_PART_OPERATIONS = 400000;
/* Longer than a part, and shorter than the system's time slice. */
constexpr int LEAST_SPINS = 1 << 16;
constexpr int OPERATIONS_PER_SPIN = 8;
/* crew_counter in the kernels. */
constexpr int COUNTER_BYTES = 128;

/* The same in the kernels. */
typedef struct loop_plan {
    cl_double shift_scale;
    cl_uint iterations;
    cl_uint divides;
    cl_uint were_means;
    cl_uint patience, early_patience;
    cl_uint drift_parts, arranging_parts, row_parts, cluster_parts;
} loop_plan;

bool kmcl_loops_in_kernel(const kmcl_job *job, const kmcl_lloyd *lloyd)
{
    const kmcl_context *context = job->context;
    const kmcl_labeler *labeler = &lloyd->stages.labeler;
    const kmcl_updater *updater = labeler->fused;
    const kmcl_rows *rows = labeler->rows;
    /* Measurements list each iteration's kernels. */
    const bool is_plain = !job->measuring && !lloyd->cap &&
                          lloyd->problem->metric != KMCL_METRIC_COSINE && rows->chunks == 1 &&
                          !rows->paged && !kmcl_is_shared(rows);
    if (!context->cpu_kernels || !is_plain || !updater || updater->strategy != &kmcl_part_private ||
        updater->local_size != 1 || !labeler->method->loops)
        return false;
    if (context->portable)
        return updater->walk.items == 1;
    return context->device.info.kind == KMCL_DEVICE_CPU &&
           updater->walk.items <= context->device.info.compute_units;
}

static cl_uint spins_for(size_t operations)
{
    return (cl_uint)kmcl_min(LEAST_SPINS + operations / OPERATIONS_PER_SPIN, INT32_MAX);
}

/* For a phase of `tasks` that take `operations` each. */
static cl_uint parts_for(size_t members, size_t tasks, size_t operations)
{
    const size_t total = kmcl_times(tasks, operations);
    const size_t wanted = total / LEAST_PART_OPERATIONS <= members || members == 1
                              ? kmcl_min(total / LEAST_PART_OPERATIONS, members)
                              : members * (1 + total / members / USUAL_PART_OPERATIONS);
    return (cl_uint)kmcl_clamp(wanted, 1, tasks);
}

void kmcl_loop_in_kernel(kmcl_job *job, kmcl_lloyd *lloyd, size_t first, size_t count, bool divides)
{
    if (!kmcl_ok(job))
        return;
    kmcl_labeler *labeler = &lloyd->stages.labeler;
    const size_t members = labeler->fused->walk.items;
    const size_t features = labeler->rows->features;
    const size_t clusters = labeler->clusters;
    const size_t tiles = kmcl_divide_up(labeler->rows->count, KMCL_CPU_TILE_ROWS);
    const size_t tile_cost = KMCL_CPU_TILE_ROWS * labeler->method->cost(job->context, labeler);
    const loop_plan plan = {.shift_scale = lloyd->shift_scale,
                            .iterations = (cl_uint)count,
                            .divides = divides,
                            .were_means = first > 0,
                            .patience = spins_for(tile_cost),
                            .early_patience = spins_for(kmcl_times(tiles, tile_cost)),
                            .drift_parts = parts_for(members, clusters, 32 + features / 2),
                            .arranging_parts = (cl_uint)kmcl_min(
                                parts_for(members, clusters, 128 + 2 * features), members),
                            .row_parts = parts_for(members, tiles, tile_cost),
                            .cluster_parts = parts_for(members, clusters, 128 + 12 * features)};
    if (!lloyd->crew)
        lloyd->crew = kmcl_device_array(job, 2 + members, COUNTER_BYTES);
    kmcl_fill(job, lloyd->crew, 0, (2 + members) * COUNTER_BYTES);
    const kmcl_pass_loop loop = {.file = "engine/loop_cpu.cl",
                                 .name = "iterate",
                                 .passes = count,
                                 .arguments =
                                     KMCL_ARGUMENTS(KMCL_MEM(lloyd->centroids[(first + 1) % 2]),
                                                    KMCL_STRUCT(plan), KMCL_MEM(lloyd->crew))};
    kmcl_label_rows(job, labeler,
                    &(kmcl_labeling_pass){.centroids = lloyd->centroids[first % 2],
                                          .labels = lloyd->stages.labels,
                                          .records = lloyd->records,
                                          .slot = 1,
                                          .loop = &loop});
}
