#include "engine/refine.h"

#include "base/hash.h"
#include "engine/relocate.h"

/* These decide results, so changing one changes what a seed gives. */
#define AUTO_WORK 0x1p35
#define THOROUGH_WORK 0x1p38
#define AUTO_LEAST_GAIN 1e-2
#define THOROUGH_LEAST_GAIN 1e-4
/* How much smaller the last shift has to be than `tol` asks. */
#define THOROUGH_PRECISION 32
enum {
    /* The survey, the inertia and the sums from scratch, in iterations. */
    TRIAL_OVERHEAD = 4,
    FEWEST_THOROUGH_FAILURES = 24,
};

static double work_per_iteration(const kmcl_sums *shape)
{
    return (double)kmcl_total_rows(shape->rows) * (double)(shape->clusters + 16) *
           (double)(shape->rows->features + 4);
}

kmcl_refiner kmcl_refiner_start(const kmcl_lloyd *lloyd, const kmcl_outcome *outcome,
                                kmcl_refine effort, uint64_t key)
{
    const kmcl_sums *shape = &lloyd->stages.sums;
    kmcl_refiner refiner = {.search.most_moves = kmcl_divide_up(shape->clusters, 8),
                            .thorough = effort == KMCL_REFINE_THOROUGH,
                            .key = key};
    if (refiner.thorough) {
        refiner.budget = SIZE_MAX;
        refiner.patience = kmcl_clamp((size_t)(THOROUGH_WORK / 32 / work_per_iteration(shape)),
                                      FEWEST_THOROUGH_FAILURES, 1000 + 40 * shape->clusters);
    } else if (effort == KMCL_REFINE_AUTO && outcome->converged) {
        refiner.budget = outcome->iterations / 4 + (size_t)(AUTO_WORK / work_per_iteration(shape));
        refiner.patience = 4;
    }
    return refiner;
}

static kmcl_relocation next_relocation(const kmcl_refiner *refiner, uint64_t key)
{
    const double failures = (double)refiner->search.failures;
    kmcl_relocation how = {.most_moves = refiner->search.most_moves,
                           .chance = failures / (failures + 8),
                           .bold_moves = 1,
                           .reach = 0.25,
                           .merges = true,
                           .key = key};
    /* Once the survey's own proposals fail, `thorough` varies them. */
    if (refiner->thorough && failures > 0) {
        how.reach = key & 1 ? 1 : 0.5;
        how.merges = key & 2;
        how.nudges = (key >> 2) % 16 < 4;
        how.merges &= !how.nudges;
        how.most_moves = how.bold_moves = 1 + (key >> 8) % 2;
    }
    return how;
}

/* A short run shows whether the start is promising; only then is it run to its end. */
static void try_start(kmcl_job *job, const kmcl_refiner *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome)
{
    const size_t limit = kmcl_min(lloyd->max_iter, refiner->thorough ? 32 : 6);
    const double shift_scale = lloyd->shift_scale;
    lloyd->shift_scale *= refiner->thorough ? THOROUGH_PRECISION : 1;
    kmcl_run run = kmcl_lloyd_run(job, lloyd, limit, reporter);
    double inertia = kmcl_inertia_of_run(job, lloyd, &run);
    outcome->refinement.iterations += run.iterations;
    if (inertia < outcome->inertia && !run.converged && limit < lloyd->max_iter) {
        kmcl_lloyd_restart_from(job, lloyd, &run);
        run = kmcl_lloyd_run(job, lloyd, lloyd->max_iter - limit, reporter);
        inertia = kmcl_inertia_of_run(job, lloyd, &run);
        outcome->refinement.iterations += run.iterations;
    }
    lloyd->shift_scale = shift_scale;
    if (kmcl_ok(job) && inertia < outcome->inertia) {
        kmcl_keep_run(job, lloyd, &run, inertia, outcome);
        outcome->refinement.kept++;
    }
}

static bool is_over(const kmcl_refiner *refiner, const kmcl_outcome *outcome, size_t clusters)
{
    const kmcl_refinement *so_far = &outcome->refinement;
    return refiner->search.failures >= refiner->patience ||
           so_far->iterations + (so_far->trials + 1) * TRIAL_OVERHEAD >= refiner->budget ||
           clusters == 1 || !kmcl_can_survey(outcome, clusters);
}

bool kmcl_refine_once(kmcl_job *job, kmcl_refiner *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome)
{
    const kmcl_sums *shape = &lloyd->stages.sums;
    if (!kmcl_ok(job) || is_over(refiner, outcome, shape->clusters))
        return false;
    const size_t trial = outcome->refinement.trials;
    const uint64_t key = kmcl_random(refiner->key, trial);
    const bool measuring = job->measuring;
    job->measuring = false;
    if (!refiner->survey.errors)
        refiner->survey = kmcl_survey_create(job, shape->clusters);
    kmcl_take_survey(job, shape, outcome, kmcl_random(key, 0), !refiner->surveyed,
                     &refiner->survey);
    const size_t moves =
        kmcl_relocate(job, shape, outcome, &refiner->survey,
                      next_relocation(refiner, kmcl_random(key, 1)), lloyd->centroids[0]);

    const double before = outcome->inertia;
    kmcl_reporter within = *reporter;
    within.trial = trial + 1;
    within.trials = trial + refiner->patience - refiner->search.failures;
    if (moves > 0)
        try_start(job, refiner, lloyd, &within, outcome);
    job->measuring = measuring;
    outcome->refinement.trials++;
    refiner->surveyed = outcome->inertia == before;

    /* A gain is weighed against one cluster's share of the inertia. */
    const double least_gain = refiner->thorough ? THOROUGH_LEAST_GAIN : AUTO_LEAST_GAIN;
    if (before - outcome->inertia > least_gain * before / (double)shape->clusters)
        refiner->search.failures = 0;
    else if (moves > 1 && refiner->search.most_moves > 1)
        refiner->search.most_moves = moves / 2;
    else
        refiner->search.failures++;
    return true;
}
