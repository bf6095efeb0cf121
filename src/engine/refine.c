#include "engine/refine.h"

#include "base/hash.h"
#include "engine/cosine.h"
#include "engine/relocate.h"

#include <math.h>

/* All of these decide results. Gains and losses count in mean errors of a cluster. */
#define AUTO_WORK 0x1p35
#define AUTO_LEAST_GAIN 1e-2
#define THOROUGH_WORK 0x1p34
#define THOROUGH_LEAST_GAIN 1e-4
#define WANDERING_LOSS 0.25
enum {
    AUTO_PATIENCE = 5,
    AUTO_TRIAL_ITERATIONS = 6,
    /* The survey, the inertia and the sums from scratch, in iterations. */
    TRIAL_OVERHEAD = 4,
    AUTO_TRIAL_COST = AUTO_TRIAL_ITERATIONS + TRIAL_OVERHEAD,
    THOROUGH_TRIAL_ITERATIONS = 32,
    /* How much smaller the last shift has to be than `tol` asks. */
    THOROUGH_PRECISION = 32,
    LEAST_THOROUGH_PATIENCE = 24,
    MOST_THOROUGH_PATIENCE = 8192,
    PATIENCE_PER_CLUSTER = 160,
    CLUSTERS_PER_MOVE = 16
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
    const double work = work_per_iteration(shape);
    kmcl_refiner refiner = {.search.most_moves = kmcl_divide_up(shape->clusters, CLUSTERS_PER_MOVE),
                            .thorough = effort == KMCL_REFINE_THOROUGH,
                            .key = key};
    if (refiner.thorough) {
        refiner.budget = SIZE_MAX;
        refiner.patience =
            kmcl_clamp((size_t)(THOROUGH_WORK / work), LEAST_THOROUGH_PATIENCE,
                       kmcl_min(PATIENCE_PER_CLUSTER * shape->clusters, MOST_THOROUGH_PATIENCE));
    } else if (effort == KMCL_REFINE_AUTO) {
        /* Whoever stops a run early does not want it to take much longer. */
        refiner.budget = outcome->iterations / 8 +
                         (outcome->converged ? AUTO_TRIAL_COST + (size_t)(AUTO_WORK / work) : 0);
        refiner.patience = AUTO_PATIENCE;
    }
    return refiner;
}

static size_t budget_left(const kmcl_refiner *refiner, const kmcl_outcome *outcome)
{
    const kmcl_refinement *so_far = &outcome->refinement;
    const size_t spent = so_far->iterations + so_far->trials * TRIAL_OVERHEAD;
    return refiner->budget - kmcl_min(spent, refiner->budget);
}

static kmcl_relocation next_relocation(const kmcl_refiner *refiner, uint64_t key)
{
    const double failures = (double)refiner->search.failures;
    kmcl_relocation how = {.most_moves = refiner->search.most_moves,
                           .bold_moves = 1,
                           .chance = failures / (failures + 8),
                           .reach = 0.25,
                           .merges = true,
                           .key = key};
    /* Once the survey's own proposals fail, `thorough` varies them. */
    if (refiner->thorough && failures > 0) {
        how.most_moves = how.bold_moves = 1 + (key >> 4) % 2;
        how.reach = key & 1 ? 1 : 0.5;
        how.nudges = (key >> 2) % 4 == 0;
        how.merges = key & 2 && !how.nudges;
    }
    return how;
}

typedef struct trial {
    size_t moves;
    kmcl_run run;
    double inertia;
} trial;

/* A short run shows whether the start is promising; only then is it run to its end. */
static void run_trial(kmcl_job *job, const kmcl_refiner *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome, trial *made)
{
    const size_t most = outcome->converged
                            ? lloyd->max_iter
                            : kmcl_min(lloyd->max_iter, budget_left(refiner, outcome));
    const size_t first =
        kmcl_min(most, refiner->thorough ? THOROUGH_TRIAL_ITERATIONS : AUTO_TRIAL_ITERATIONS);
    const double shift_scale = lloyd->shift_scale;
    lloyd->shift_scale *= refiner->thorough ? THOROUGH_PRECISION : 1;
    made->run = kmcl_lloyd_run(job, lloyd, first, reporter);
    made->inertia = kmcl_inertia_of_run(job, lloyd, &made->run);
    outcome->refinement.iterations += made->run.iterations;
    if (made->inertia < outcome->inertia && !made->run.converged && first < most) {
        kmcl_lloyd_restart_from(job, lloyd, &made->run);
        made->run = kmcl_lloyd_run(job, lloyd, most - first, reporter);
        made->inertia = kmcl_inertia_of_run(job, lloyd, &made->run);
        outcome->refinement.iterations += made->run.iterations;
    }
    lloyd->shift_scale = shift_scale;
}

/* Moves some centroids of `base`, and counts the trial in the outcome. */
static trial make_trial(kmcl_job *job, kmcl_refiner *refiner, kmcl_lloyd *lloyd,
                        kmcl_reporter reporter, const kmcl_outcome *base, kmcl_outcome *outcome)
{
    const kmcl_sums *shape = &lloyd->stages.sums;
    const size_t number = outcome->refinement.trials;
    const uint64_t key = kmcl_random(refiner->key, number);
    if (!refiner->survey.errors)
        refiner->survey = kmcl_survey_create(job, shape->clusters);
    kmcl_take_survey(job, shape, base, kmcl_random(key, 0), refiner->surveyed != base,
                     &refiner->survey);
    refiner->surveyed = base;
    trial made = {.moves = kmcl_relocate(job, shape, base, &refiner->survey,
                                         next_relocation(refiner, kmcl_random(key, 1)),
                                         lloyd->centroids[0]),
                  .inertia = INFINITY};
    if (lloyd->problem->metric == KMCL_METRIC_COSINE) {
        kmcl_write(job, lloyd->centroids[1], base->centroids,
                   shape->clusters * kmcl_row_bytes(shape->rows));
        kmcl_normalise_means(job, lloyd->problem, lloyd->centroids[1], lloyd->centroids[0],
                             shape->clusters, 0, NULL, 0);
    }
    reporter.trial = number + 1;
    reporter.trials = number + refiner->patience - refiner->search.failures;
    if (made.moves > 0)
        run_trial(job, refiner, lloyd, &reporter, outcome, &made);
    outcome->refinement.trials++;
    return made;
}

/* Where single trials have long failed, they are annealed: each builds on the last that lost
 * only a little, and less and less toward the end. */
static size_t steps_of_walk(const kmcl_refiner *refiner)
{
    const size_t failures = refiner->search.failures;
    return refiner->thorough && failures >= refiner->patience / 8
               ? kmcl_min(refiner->patience / 2, refiner->patience - failures)
               : 1;
}

static void judge(kmcl_refiner *refiner, const trial *made, double gain)
{
    if (gain > (refiner->thorough ? THOROUGH_LEAST_GAIN : AUTO_LEAST_GAIN))
        refiner->search.failures = 0;
    else if (refiner->search.failures == 0 && made->moves > 1)
        refiner->search.most_moves = kmcl_divide_up(made->moves, 4);
    else
        refiner->search.failures++;
}

bool kmcl_refine_once(kmcl_job *job, kmcl_refiner *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome)
{
    const size_t clusters = lloyd->stages.sums.clusters;
    if (!kmcl_ok(job) || refiner->search.failures >= refiner->patience ||
        budget_left(refiner, outcome) < AUTO_TRIAL_COST || clusters == 1 ||
        !kmcl_can_survey(outcome, clusters))
        return false;
    const bool measuring = job->measuring;
    job->measuring = false;
    const kmcl_outcome *base = outcome;
    const size_t steps = steps_of_walk(refiner);
    for (size_t left = steps; kmcl_ok(job) && left > 0; left--) {
        const trial made = make_trial(job, refiner, lloyd, *reporter, base, outcome);
        const double gain = (1 - made.inertia / outcome->inertia) * (double)clusters;
        judge(refiner, &made, gain);
        if (made.inertia < outcome->inertia) {
            kmcl_keep_run(job, lloyd, &made.run, made.inertia, outcome);
            outcome->refinement.kept++;
            refiner->surveyed = NULL;
            break;
        }
        const double loss = (made.inertia / base->inertia - 1) * (double)clusters;
        if (left > 1 && loss < WANDERING_LOSS * (double)left / (double)steps &&
            made.inertia != base->inertia) {
            kmcl_keep_run(job, lloyd, &made.run, made.inertia, &refiner->wanderer);
            base = &refiner->wanderer;
            refiner->surveyed = NULL;
        }
    }
    job->measuring = measuring;
    return true;
}
