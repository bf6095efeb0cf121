/* Turning `auto` into a labeling method, strategies and a pipeline. */
#include "engine/pipeline.h"

#include <string.h>

enum {
    /* What a fit is assumed to take, for weighing set-up against speed. */
    USUAL_ITERATIONS = 30,
    /* Tuned on an H200. */
    MOST_TILES = 2,
    TILED_ROWS_PER_CLUSTER = 4096
};

static kmcl_updater plan_updater(const kmcl_context *context, const kmcl_sums *sums,
                                 kmcl_update_part part, const kmcl_update_settings *settings,
                                 kmcl_row_walk walk)
{
    const kmcl_strategy *named =
        settings->strategy ? kmcl_strategy_named(settings->strategy) : NULL;
    const kmcl_strategy *preferred = context->cpu_kernels ? &kmcl_part_private : &kmcl_part_local;
    const kmcl_updater updater =
        kmcl_updater_plan(context, named ? named : preferred, sums, part, settings, walk);
    /* Where a table is too large to keep apart, rows seldom meet in a cell. Two tiles still pay
     * if the clusters are large. */
    const bool tiles_pay = !context->cpu_kernels && part != KMCL_UPDATE_FUSED &&
                           updater.cells <= MOST_TILES * updater.tables.tile_cells &&
                           sums->rows->count / sums->clusters >= TILED_ROWS_PER_CLUSTER;
    return named || kmcl_updater_fits(&updater) || tiles_pay
               ? updater
               : kmcl_updater_plan(context, &kmcl_global_atomic, sums, part, settings, walk);
}

static bool merge_size(size_t a, size_t b, size_t *merged)
{
    *merged = a ? a : b;
    return !b || b == *merged;
}

/* Plans the fused updater, and returns why it cannot be used, or NULL. */
static const char *plan_fusing(const kmcl_context *context, kmcl_stages *stages,
                               const kmcl_settings *settings)
{
    const kmcl_update_settings *masses = &settings->mass_update;
    const kmcl_update_settings *sums = &settings->centroid_update;
    kmcl_update_settings both = {.strategy = masses->strategy ? masses->strategy : sums->strategy};
    if (sums->strategy && strcmp(sums->strategy, both.strategy) != 0)
        return "mass_update and centroid_update name different strategies";
    if (!merge_size(masses->global_size, sums->global_size, &both.global_size) ||
        !merge_size(masses->local_size, sums->local_size, &both.local_size) ||
        !merge_size(masses->vector_length, sums->vector_length, &both.vector_length))
        return "mass_update and centroid_update have different launch sizes";
    if (!kmcl_labeling_fuses(context, stages->labeler.method))
        return "on a GPU, the labeling methods sketch and projected run in kernels of their own";
    const kmcl_row_walk walk = kmcl_labeling_walk(context, &stages->labeler);
    stages->fused = plan_updater(context, &stages->sums, KMCL_UPDATE_FUSED, &both, walk);
    if (stages->fused.walk.team != walk.team)
        return "for rows this long, local_size must be a multiple of 4";
    if (!kmcl_updater_fits(&stages->fused))
        return "the strategy's table does not fit in one piece";
    return NULL;
}

static void check_settings(kmcl_job *job, const char *key, const kmcl_update_settings *settings)
{
    const kmcl_device *device = &job->context->device;
    if (settings->local_size > device->max_local_size)
        KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION, "%s.local_size is %zu, but %s allows at most %zu",
                      key, settings->local_size, device->name, device->max_local_size);
}

void kmcl_plan_stages(kmcl_job *job, kmcl_stages *stages, kmcl_problem *problem, size_t clusters,
                      const kmcl_settings *settings, cl_mem centroids)
{
    const kmcl_context *context = job->context;
    const kmcl_sums *sums = &stages->sums;
    const bool must_fuse = settings->pipeline == KMCL_PIPELINE_FUSED;
    check_settings(job, "mass_update", &settings->mass_update);
    check_settings(job, "centroid_update", &settings->centroid_update);
    *stages = (kmcl_stages){
        .sums = kmcl_sums_create(job, &problem->rows, clusters, problem->value_range,
                                 problem->weight_range),
        .labeler = {.rows = &problem->rows, .clusters = clusters, .sample = &problem->sample},
    };
    const size_t passes = settings->n_init * (kmcl_min(settings->max_iter, USUAL_ITERATIONS) + 1);
    kmcl_choose_labeling(job, &stages->labeler, settings->labeling, centroids, passes, must_fuse);
    if (!kmcl_ok(job))
        return;

    kmcl_update_settings masses = settings->mass_update;
    kmcl_update_settings centroid_sums = settings->centroid_update;
    if (settings->pipeline != KMCL_PIPELINE_THREE_STAGE) {
        const char *obstacle = plan_fusing(context, stages, settings);
        if (obstacle && must_fuse)
            KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION, "pipeline: fused is not possible here: %s",
                          obstacle);
        if (!obstacle) {
            stages->labeler.fused = &stages->fused;
            masses.strategy = centroid_sums.strategy = stages->fused.strategy->info.name;
        }
    }
    /* A fused fit needs these only to refill empty clusters. */
    stages->masses = plan_updater(context, sums, KMCL_UPDATE_MASSES, &masses,
                                  kmcl_update_walk(context, sums, KMCL_UPDATE_MASSES));
    stages->centroids = plan_updater(context, sums, KMCL_UPDATE_SUMS, &centroid_sums,
                                     kmcl_update_walk(context, sums, KMCL_UPDATE_SUMS));
    stages->labeler.method->prepare(job, &stages->labeler);
}

kmcl_plan kmcl_plan_of(const kmcl_stages *stages)
{
    return (kmcl_plan){.pipeline = stages->labeler.fused ? "fused" : "three_stage",
                       .labeling = stages->labeler.method->name,
                       .mass_update = stages->masses.strategy->info.name,
                       .centroid_update = stages->centroids.strategy->info.name};
}
