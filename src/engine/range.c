#include "engine/range.h"

#include "engine/cosine.h"
#include "engine/runs.h"
#include "engine/silhouette.h"
#include "engine/start.h"
#include "runtime/launch.h"

typedef struct range {
    size_t count;
    size_t done;
    double *inertias;
    double *silhouettes;
} range;

static void list_range(kmcl_archive *archive, void *state)
{
    range *so_far = state;
    kmcl_archive_count(archive, "done", &so_far->done, so_far->count);
    kmcl_archive_amounts(archive, "inertias", so_far->inertias, so_far->done);
    kmcl_archive_doubles(archive, "silhouettes", so_far->silhouettes, so_far->done);
}

/* The first of highest silhouette. */
static size_t leader_of(const range *so_far)
{
    size_t leader = 0;
    for (size_t i = 1; i < so_far->done; i++)
        leader = so_far->silhouettes[i] > so_far->silhouettes[leader] ? i : leader;
    return leader;
}

/* Fits each number of clusters as if it stood alone, and keeps the leader. A checkpoint does not
 * hold that fit, so one from before it is made again at the end. */
kmcl_result *kmcl_fit_range(kmcl_job *job, kmcl_problem *problem, kmcl_settings settings,
                            const kmcl_fit_extras *extras, kmcl_reporter reporter)
{
    const size_t fewest = settings.clusters, count = settings.last_clusters - fewest + 1;
    range so_far = {count, 0, kmcl_host_array(job, count, sizeof(double)),
                    kmcl_host_array(job, count, sizeof(double))};
    const kmcl_silhouette_sample sample =
        kmcl_draw_silhouette_sample(job, problem, settings.clusters, settings.last_clusters,
                                    kmcl_random(settings.seed, KMCL_SILHOUETTE_STREAM));
    /* Now, or it would be freed with the first fit's memory. */
    kmcl_take_sample(job, &problem->rows, &problem->sample);
    kmcl_section section = {.name = "range", .list = list_range, .state = &so_far};
    kmcl_enter_section(job, reporter.checkpoint, &section);
    kmcl_result *chosen = nullptr;
    while (kmcl_ok(job) && (so_far.done < count || !chosen)) {
        const size_t i = so_far.done < count ? so_far.done : leader_of(&so_far);
        settings.clusters = fewest + i;
        reporter.run = so_far.done * settings.n_init;
        reporter.runs = kmcl_max(count, so_far.done + 1) * settings.n_init;
        const kmcl_holding *mark = kmcl_job_mark(job);
        kmcl_release_timings(job);
        job->measuring = settings.measurements;
        kmcl_lloyd lloyd = {};
        const kmcl_outcome best = kmcl_best_run(job, &lloyd, problem, &settings, extras, &reporter);
        job->measuring = false; /* the measurements are those of the chosen fit alone */
        so_far.inertias[i] = kmcl_reported_inertia(problem, best.inertia);
        so_far.silhouettes[i] =
            kmcl_measure_silhouette(job, &sample, &problem->rows, best.labels, settings.clusters);
        so_far.done = kmcl_max(so_far.done, i + 1);
        if (leader_of(&so_far) == i) {
            kmcl_result_free(chosen);
            chosen = kmcl_result_create(job, &best, &lloyd, extras->scaling);
        }
        kmcl_job_free_since(job, mark);
    }
    kmcl_leave_section(reporter.checkpoint);
    kmcl_candidate *candidates = kmcl_host_array(job, count, sizeof *candidates);
    for (size_t i = 0; candidates && i < count; i++)
        candidates[i] = (kmcl_candidate){fewest + i, so_far.inertias[i], so_far.silhouettes[i]};
    kmcl_result_add_candidates(job, chosen, candidates, count, sample.count);
    return chosen;
}
