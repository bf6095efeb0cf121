#include "engine/refine.h"

#include "base/hash.h"
#include "engine/cosine.h"
#include "engine/relocate.h"

#include <math.h>

/* All of these decide results. Gains and losses count in mean errors of a cluster. */
constexpr double AUTO_WORK = 0x1p35;
constexpr double AUTO_LEAST_GAIN = 1e-2;
/* A missing cluster shows as a promise above the first, and mere rearranging as one below the
 * second. */
constexpr double GOOD_PROMISE = 0.5;
constexpr double FAINT_PROMISE = 0.25;
constexpr double THOROUGH_WORK = 0x1p34;
constexpr double THOROUGH_LEAST_GAIN = 1e-4;
constexpr double WANDERING_LOSS = 0.25;
constexpr int AUTO_PATIENCE = 18;
/* What a failure of less promise counts for. */
constexpr int MIDDLING_FAILURE = 4;
constexpr int FAINT_FAILURE = 6;
constexpr int AUTO_TRIAL_ITERATIONS = 6;
/* The part of a run's iterations that faint trials may take. */
constexpr int FAINT_SHARE = 3;
/* The survey, the inertia and the sums from scratch, in iterations. */
constexpr int TRIAL_OVERHEAD = 4;
constexpr int AUTO_TRIAL_COST = AUTO_TRIAL_ITERATIONS + TRIAL_OVERHEAD;
constexpr int THOROUGH_TRIAL_ITERATIONS = 32;
/* How much smaller the last shift has to be than `tol` asks. */
constexpr int THOROUGH_PRECISION = 32;
constexpr int LEAST_THOROUGH_PATIENCE = 24;
constexpr int MOST_THOROUGH_PATIENCE = 8192;
constexpr int PATIENCE_PER_CLUSTER = 160;
constexpr int CLUSTERS_PER_MOVE = 16;

/* With the outcome, and the wanderer during a walk, `search` is all that one run hands to the next.
 */
typedef struct refiner_state {
    struct {
        size_t most_moves;
        size_t failures; /* trials since the last one that gained anything to speak of */
        size_t steps;    /* of this walk */
        size_t steps_left;
        bool wandering;  /* trials build on the wanderer */
        size_t long_run; /* its most iterations, once a trial has got that far */
    } search;
    bool thorough;
    uint64_t key;
    size_t budget; /* iterations */
    size_t patience;
    kmcl_survey survey;
    const kmcl_outcome *surveyed; /* whose mergers it has */
    kmcl_outcome wanderer;
} refiner_state;

static double work_per_iteration(const kmcl_sums *shape)
{
    return (double)kmcl_total_rows(shape->rows) * (double)(shape->clusters + 16) *
           (double)(shape->rows->features + 4);
}

/* `outcome` is that of a first run. */
static refiner_state start_refiner(const kmcl_lloyd *lloyd, const kmcl_outcome *outcome,
                                   kmcl_refine effort, uint64_t key)
{
    const kmcl_sums *shape = &lloyd->stages.sums;
    const double work = work_per_iteration(shape);
    refiner_state refiner = {.search.most_moves =
                                 kmcl_divide_up(shape->clusters, CLUSTERS_PER_MOVE),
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

static size_t spent(const kmcl_outcome *outcome)
{
    return outcome->refinement.iterations + outcome->refinement.trials * TRIAL_OVERHEAD;
}

static size_t budget_left(const refiner_state *refiner, const kmcl_outcome *outcome)
{
    return refiner->budget - kmcl_min(spent(outcome), refiner->budget);
}

static kmcl_relocation next_relocation(const refiner_state *refiner, uint64_t key)
{
    const double failures = (double)refiner->search.failures;
    kmcl_relocation how = {.most_moves = refiner->search.most_moves,
                           .bold_moves = 1,
                           .least_promise = FAINT_PROMISE,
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
    double promise;
    size_t moves;
    kmcl_run run;
    double inertia;
} trial;

/* A short run shows whether the start is promising; only then is it run to its end. */
static void run_trial(kmcl_job *job, refiner_state *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome, trial *made)
{
    const size_t most = outcome->converged
                            ? lloyd->max_iter
                            : kmcl_min(lloyd->max_iter, budget_left(refiner, outcome));
    const size_t first =
        kmcl_min(most, refiner->thorough ? THOROUGH_TRIAL_ITERATIONS : AUTO_TRIAL_ITERATIONS);
    const double shift_scale = lloyd->shift_scale;
    lloyd->shift_scale *= refiner->thorough ? THOROUGH_PRECISION : 1;
    size_t *long_run = &refiner->search.long_run;
    do {
        made->run = kmcl_lloyd_run(job, lloyd, *long_run ? *long_run : first, reporter);
        made->inertia = kmcl_inertia_of_run(job, lloyd, &made->run);
        outcome->refinement.iterations += made->run.iterations;
        const bool promising =
            !*long_run && made->inertia < outcome->inertia && !made->run.converged;
        *long_run = promising ? most - first : 0;
        if (*long_run)
            kmcl_lloyd_restart_from(job, lloyd, &made->run);
    } while (*long_run);
    lloyd->shift_scale = shift_scale;
}

/* Under the cosine, a centroid that has lost its direction goes back to that of `base`. */
static void normalise_start(kmcl_job *job, const kmcl_lloyd *lloyd, const kmcl_outcome *base)
{
    const kmcl_sums *shape = &lloyd->stages.sums;
    if (lloyd->problem->metric != KMCL_METRIC_COSINE)
        return;
    kmcl_write(job, lloyd->centroids[1], base->centroids,
               shape->clusters * kmcl_row_bytes(shape->rows));
    kmcl_normalise_means(job, lloyd->problem, lloyd->centroids[1], lloyd->centroids[0],
                         shape->clusters, 0, nullptr, 0);
}

/* Moves some centroids of `base`, and counts the trial in the outcome. */
static trial make_trial(kmcl_job *job, refiner_state *refiner, kmcl_lloyd *lloyd,
                        kmcl_reporter reporter, const kmcl_outcome *base, kmcl_outcome *outcome)
{
    const kmcl_sums *shape = &lloyd->stages.sums;
    const size_t number = outcome->refinement.trials;
    const uint64_t key = kmcl_random(refiner->key, number);
    if (!refiner->survey.gains)
        refiner->survey = kmcl_survey_create(job, shape->clusters);
    kmcl_take_survey(job, shape, base, kmcl_random(key, 0), refiner->surveyed != base,
                     &refiner->survey);
    refiner->surveyed = base;
    if (!kmcl_ok(job))
        return (trial){.inertia = INFINITY};
    trial made = {.promise = refiner->thorough ? INFINITY
                                               : kmcl_promise_of(&refiner->survey, shape->clusters),
                  .inertia = INFINITY};
    if (made.promise >= FAINT_PROMISE || refiner->search.long_run ||
        spent(outcome) + AUTO_TRIAL_COST <= outcome->iterations / FAINT_SHARE)
        made.moves =
            kmcl_relocate(job, shape, base, &refiner->survey,
                          next_relocation(refiner, kmcl_random(key, 1)), lloyd->centroids[0]);
    reporter.trial = number + 1;
    reporter.trials = number + refiner->patience - refiner->search.failures;
    if (made.moves > 0) {
        normalise_start(job, lloyd, base);
        run_trial(job, refiner, lloyd, &reporter, outcome, &made);
    }
    outcome->refinement.trials++;
    return made;
}

/* Where single trials have long failed, they are annealed: each builds on the last that lost
 * only a little, and less and less toward the end. */
static size_t steps_of_walk(const refiner_state *refiner)
{
    const size_t failures = refiner->search.failures;
    return refiner->thorough && failures >= refiner->patience / 8
               ? kmcl_min(refiner->patience / 2, refiner->patience - failures)
               : 1;
}

static void judge(refiner_state *refiner, const trial *made, double gain)
{
    if (gain > (refiner->thorough ? THOROUGH_LEAST_GAIN : AUTO_LEAST_GAIN))
        refiner->search.failures = 0;
    else if (refiner->search.failures == 0 && made->moves > 1)
        refiner->search.most_moves = kmcl_divide_up(made->moves, 4);
    else
        refiner->search.failures += made->promise >= GOOD_PROMISE    ? 1
                                    : made->promise >= FAINT_PROMISE ? MIDDLING_FAILURE
                                                                     : FAINT_FAILURE;
}

static bool start_walk(refiner_state *refiner, const kmcl_outcome *outcome, size_t clusters)
{
    if (refiner->search.failures >= refiner->patience ||
        budget_left(refiner, outcome) < AUTO_TRIAL_COST || clusters == 1 ||
        !kmcl_can_survey(outcome, clusters))
        return false;
    refiner->search.steps = refiner->search.steps_left = steps_of_walk(refiner);
    refiner->search.wandering = false;
    return true;
}

static void take_step(kmcl_job *job, refiner_state *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome)
{
    const double clusters = (double)lloyd->stages.sums.clusters;
    const kmcl_outcome *base = refiner->search.wandering ? &refiner->wanderer : outcome;
    const trial made = make_trial(job, refiner, lloyd, *reporter, base, outcome);
    const size_t left = refiner->search.steps_left--;
    const double loss = (made.inertia / base->inertia - 1) * clusters;
    judge(refiner, &made, (1 - made.inertia / outcome->inertia) * clusters);
    if (made.inertia < outcome->inertia) {
        kmcl_keep_run(job, lloyd, &made.run, made.inertia, outcome);
        outcome->refinement.kept++;
        refiner->search.steps_left = 0;
        refiner->surveyed = nullptr;
    } else if (left > 1 && loss < WANDERING_LOSS * (double)left / (double)refiner->search.steps &&
               made.inertia != base->inertia) {
        kmcl_keep_run(job, lloyd, &made.run, made.inertia, &refiner->wanderer);
        refiner->search.wandering = true;
        refiner->surveyed = nullptr;
    }
}

typedef struct refining {
    refiner_state *refiner;
    kmcl_outcome *outcome;
    size_t clusters;
} refining;

/* Checkpoints are taken inside a trial's run. Its survey is simply made again. */
static void list_refining(kmcl_archive *archive, void *state)
{
    const refining *now = state;
    refiner_state *refiner = now->refiner;
    kmcl_archive_count(archive, "most_moves", &refiner->search.most_moves, now->clusters);
    kmcl_archive_count(archive, "failures", &refiner->search.failures, SIZE_MAX);
    kmcl_archive_count(archive, "steps", &refiner->search.steps, refiner->patience);
    kmcl_archive_count(archive, "steps_left", &refiner->search.steps_left, refiner->search.steps);
    kmcl_archive_flag(archive, "wandering", &refiner->search.wandering);
    kmcl_archive_count(archive, "long_run", &refiner->search.long_run, INT32_MAX);
    kmcl_archive_count(archive, "budget", &refiner->budget, SIZE_MAX);
    kmcl_archive_outcome(archive, "refining.best", now->outcome, now->clusters);
    if (refiner->search.wandering)
        kmcl_archive_outcome(archive, "refining.wanderer", &refiner->wanderer, now->clusters);
}

void kmcl_run_and_refine(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_refine effort, uint64_t key,
                         const kmcl_reporter *reporter, kmcl_outcome *outcome)
{
    const size_t clusters = lloyd->stages.sums.clusters;
    if (!kmcl_resumes_in(job, reporter->checkpoint, &(kmcl_section){.name = "refining"})) {
        const kmcl_run first = kmcl_lloyd_run(job, lloyd, lloyd->max_iter, reporter);
        kmcl_keep_first_run(job, lloyd, &first, outcome);
    }
    if (!kmcl_ok(job))
        return;
    const bool measuring = job->measuring;
    job->measuring = false;
    refiner_state refiner = start_refiner(lloyd, outcome, effort, key);
    kmcl_section section = {.name = "refining",
                            .list = list_refining,
                            .state = &(refining){&refiner, outcome, clusters}};
    if (kmcl_enter_section(job, reporter->checkpoint, &section))
        kmcl_relabel_outcome(job, lloyd, outcome);
    if (refiner.search.wandering)
        kmcl_relabel_outcome(job, lloyd, &refiner.wanderer);
    while (kmcl_ok(job) &&
           (refiner.search.steps_left > 0 || start_walk(&refiner, outcome, clusters)))
        take_step(job, &refiner, lloyd, reporter, outcome);
    kmcl_leave_section(reporter->checkpoint);
    job->measuring = measuring;
}
