/* A run's first centroids: the caller's, or those that the settings ask for. */
#ifndef KMCL_ENGINE_START_H
#define KMCL_ENGINE_START_H

#include "base/hash.h"
#include "config/settings.h"
#include "engine/seed.h"

/* The independent uses of a seed. */
enum {
    KMCL_SEEDING_STREAM,
    KMCL_SILHOUETTE_STREAM,
    KMCL_REFINING_STREAM,
    KMCL_BATCH_STREAM,
    KMCL_INIT_SAMPLE_STREAM
};

static inline uint64_t kmcl_key_of(const kmcl_settings *settings, uint64_t stream, size_t run)
{
    return kmcl_random(kmcl_random(settings->seed, stream), run);
}

void kmcl_start(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                const kmcl_fit_extras *extras, size_t run, const kmcl_reporter *reporter,
                cl_mem centroids);

/* Seeds on a sample, and goes through the batches. */
void kmcl_start_by_batches(kmcl_job *job, kmcl_problem *problem, const kmcl_settings *settings,
                           const kmcl_fit_extras *extras, size_t run, const kmcl_reporter *reporter,
                           cl_mem centroids);

#endif
