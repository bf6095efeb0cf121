#ifndef KMCL_ENGINE_PROGRESS_H
#define KMCL_ENGINE_PROGRESS_H

#include "engine/checkpoint.h"

typedef struct kmcl_reporter {
    kmcl_progress_callback callback;
    void *user;
    kmcl_checkpoint *checkpoint; /* or NULL */
    size_t run;
    size_t runs;
    /* While refining, these are reported in place of the iterations. */
    size_t trial;
    size_t trials;
} kmcl_reporter;

/* Fails the job if the caller cancels. */
static inline void kmcl_report(kmcl_job *job, const kmcl_reporter *reporter, kmcl_stage stage,
                               size_t step, size_t steps, uint64_t moved)
{
    kmcl_progress progress = {stage, reporter->run, reporter->runs, step, steps, moved};
    if (reporter->trial) {
        progress.stage = KMCL_STAGE_REFINING;
        progress.step = reporter->trial;
        progress.steps = reporter->trials;
    }
    if (kmcl_ok(job) && reporter->callback && !reporter->callback(&progress, reporter->user))
        KMCL_JOB_FAIL(job, KMCL_CANCELLED, "the fit was cancelled");
}

/* How many steps of this much work to enqueue between waits: enough to hide the wait, and few
 * enough that progress shows and a cancel is quick. */
static inline size_t kmcl_steps_per_wait(const kmcl_context *context, double operations,
                                         size_t most)
{
    const double per_unit = context->cpu_kernels ? 5e7 : 6e9;
    const double steps = per_unit * context->device.info.compute_units / (operations + 1);
    return steps >= (double)most ? most : (size_t)steps + 1;
}

#endif
