#include "engine/runs.h"

#include "engine/inertia.h"
#include "engine/minibatch.h"
#include "engine/refine.h"
#include "engine/start.h"

typedef struct runs {
    size_t done;
    const kmcl_settings *settings;
    kmcl_outcome best;
} runs;

static void list_runs(kmcl_archive *archive, void *state)
{
    runs *so_far = state;
    kmcl_archive_count(archive, "done", &so_far->done, so_far->settings->n_init - 1);
    if (so_far->done > 0)
        kmcl_archive_outcome(archive, "runs.best", &so_far->best, so_far->settings->clusters);
}

kmcl_outcome kmcl_best_run(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_problem *problem,
                           const kmcl_settings *settings, const kmcl_fit_extras *extras,
                           kmcl_reporter *reporter)
{
    cl_mem start = kmcl_device_array(job, settings->clusters, kmcl_row_bytes(&problem->rows));
    const kmcl_batching batching = kmcl_batching_for(settings, &problem->rows);
    kmcl_settings looping = *settings;
    if (batching.batches) {
        looping.max_iter = 1;
        looping.refine = KMCL_REFINE_NONE;
    }
    runs so_far = {.settings = settings};
    kmcl_outcome *best = &so_far.best;
    kmcl_outcome latest = {};
    kmcl_section section = {.name = "runs", .list = list_runs, .state = &so_far};
    kmcl_enter_section(job, reporter->checkpoint, &section);
    const size_t first = so_far.done;
    reporter->run += first;
    for (size_t run = first; kmcl_ok(job) && run < settings->n_init;
         so_far.done = ++run, reporter->run++) {
        job->stamp.run = run;
        if (!kmcl_resumes_in_run(job, reporter->checkpoint, settings->clusters, start))
            (batching.batches ? kmcl_start_by_batches : kmcl_start)(job, problem, settings, extras,
                                                                    run, reporter, start);
        if (run == first)
            kmcl_lloyd_prepare(job, lloyd, problem, settings->clusters, &looping, start);
        kmcl_run_and_refine(job, lloyd, looping.refine,
                            kmcl_key_of(settings, KMCL_REFINING_STREAM, run), reporter, &latest);
        if (run == 0 || latest.inertia < best->inertia) {
            /* The next run writes over the one that has just lost. */
            const kmcl_outcome loser = *best;
            *best = latest;
            latest = loser;
        }
    }
    kmcl_leave_section(reporter->checkpoint);
    kmcl_relabel_outcome(job, lloyd, best);
    kmcl_check_inertia(job, best->inertia);
    best->batches = batching.batches;
    best->batch_size = batching.batch_size;
    return *best;
}
