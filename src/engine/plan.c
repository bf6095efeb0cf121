/* Turning `auto` into a labeling method, strategies and a pipeline. */
#include "engine/pipeline.h"
#include "engine/shape_class.h"
#include "runtime/tuning.h"

#include <string.h>

/* What a fit is assumed to take, for weighing set-up against speed. */
constexpr int USUAL_ITERATIONS = 30;

static bool merge_size(size_t a, size_t b, size_t *merged)
{
    *merged = a ? a : b;
    return !b || b == *merged;
}

/* Plans the fused updater, and returns why it cannot be used, or NULL. */
static const char *plan_fusing(kmcl_job *job, kmcl_stages *stages, const kmcl_settings *settings)
{
    const kmcl_context *context = job->context;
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
    stages->fused = kmcl_updater_plan(job, &stages->sums, KMCL_UPDATE_FUSED, &both, walk);
    if (stages->fused.walk.team != walk.team)
        return "for rows this long, local_size must be a multiple of 4";
    if (!kmcl_updater_fits(&stages->fused))
        return "the strategy's table does not fit in one piece";
    return nullptr;
}

static bool is_auto(const kmcl_update_settings *settings)
{
    return !settings->strategy && !settings->global_size && !settings->local_size &&
           !settings->vector_length;
}

static bool leaves_all_open(const kmcl_settings *settings)
{
    return is_auto(&settings->mass_update) && is_auto(&settings->centroid_update) &&
           settings->pipeline == KMCL_PIPELINE_AUTO;
}

static kmcl_updater plan_update(kmcl_job *job, const kmcl_sums *sums, kmcl_update_part part,
                                const kmcl_update_settings *settings)
{
    return kmcl_updater_plan(job, sums, part, settings, kmcl_update_walk(job->context, sums, part));
}

/* A winner's parts were timed together, so it is taken whole, and only where all is left open. */
static kmcl_settings with_tuning(kmcl_context *context, const kmcl_labeler *labeler,
                                 kmcl_settings settings)
{
    const kmcl_shape_class shapes =
        kmcl_shape_class_of(labeler->rows, labeler->rows->weights != nullptr, labeler->clusters);
    kmcl_tuned tuned;
    if (!leaves_all_open(&settings) || !kmcl_tuning_find(context, shapes.name, &tuned) ||
        (tuned.fused && !kmcl_labeling_fuses(context, labeler->method)))
        return settings;
    settings.pipeline = tuned.fused ? KMCL_PIPELINE_AUTO : KMCL_PIPELINE_THREE_STAGE;
    settings.mass_update = tuned.mass_update;
    settings.centroid_update = tuned.centroid_update;
    return settings;
}

void kmcl_plan_stages(kmcl_job *job, kmcl_stages *stages, kmcl_problem *problem, size_t clusters,
                      const kmcl_settings *settings, cl_mem centroids)
{
    const kmcl_context *context = job->context;
    const kmcl_sums *sums = &stages->sums;
    const bool must_fuse = settings->pipeline == KMCL_PIPELINE_FUSED;
    kmcl_check_update_settings(job, "mass_update", &settings->mass_update);
    kmcl_check_update_settings(job, "centroid_update", &settings->centroid_update);
    *stages = (kmcl_stages){
        .sums = kmcl_sums_create(job, &problem->rows, clusters, &problem->value_range,
                                 problem->weight_range),
        .labeler = {.rows = &problem->rows, .clusters = clusters, .sample = &problem->sample},
    };
    const size_t passes = settings->n_init * (kmcl_min(settings->max_iter, USUAL_ITERATIONS) + 1);
    kmcl_choose_labeling(job, &stages->labeler, settings->labeling, centroids, passes, must_fuse);
    if (!kmcl_ok(job))
        return;

    const kmcl_settings chosen = with_tuning(job->context, &stages->labeler, *settings);
    kmcl_update_settings masses = chosen.mass_update;
    kmcl_update_settings centroid_sums = chosen.centroid_update;
    if (chosen.pipeline != KMCL_PIPELINE_THREE_STAGE) {
        const char *obstacle = plan_fusing(job, stages, &chosen);
        if (obstacle && must_fuse)
            KMCL_JOB_FAIL(job, KMCL_ERROR_OPTION, "pipeline: fused is not possible here: %s",
                          obstacle);
        if (!obstacle) {
            stages->labeler.fused = &stages->fused;
            masses.strategy = centroid_sums.strategy = stages->fused.strategy->info.name;
        }
    }
    /* A fused fit needs these only to refill empty clusters. */
    if (!context->cpu_kernels && leaves_all_open(&chosen)) {
        stages->masses = stages->centroids = plan_update(job, sums, KMCL_UPDATE_BOTH, &masses);
    } else {
        stages->masses = plan_update(job, sums, KMCL_UPDATE_MASSES, &masses);
        stages->centroids = plan_update(job, sums, KMCL_UPDATE_SUMS, &centroid_sums);
    }
    if (kmcl_ok(job))
        stages->labeler.method->prepare(job, &stages->labeler);
}

kmcl_plan kmcl_plan_of(const kmcl_stages *stages)
{
    return (kmcl_plan){.pipeline = stages->labeler.fused ? "fused" : "three_stage",
                       .labeling = stages->labeler.method->name,
                       .mass_update = stages->masses.strategy->info.name,
                       .centroid_update = stages->centroids.strategy->info.name};
}
