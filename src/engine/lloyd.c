#include "engine/lloyd.h"

#include "engine/cosine.h"
#include "engine/loop_cpu.h"

#include <math.h>
#include <string.h>

/* SHIFT_LIMIT in the kernels. */
constexpr double SHIFT_LIMIT = 0x1p40;

/* Iterations enqueued after the last one cost their launches and no more. */
constexpr int MOST_ITERATIONS_AHEAD = 12;
/* Beside a pass over so many, the two launches of a fused iteration cost little. */
constexpr int MANY_ROWS = 1 << 24;
constexpr int MOST_ITERATIONS_PER_WAIT = 40;
/* So few centroids seldom include two alike, which would leave a cluster empty at once. */
constexpr int FEW_CLUSTERS = 128;
constexpr int FIRST_CAPACITY = 512;

/* Scales a shift so that its square reaches SHIFT_LIMIT at the tolerance. */
static double shift_scale_for(kmcl_job *job, kmcl_problem *problem, double tol)
{
    if (tol == 0 || !kmcl_take_sample(job, &problem->rows, &problem->sample) ||
        problem->sample.deviation == 0)
        return INFINITY;
    return sqrt(SHIFT_LIMIT / tol) / problem->sample.deviation / problem->sample.unit;
}

void kmcl_lloyd_prepare(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_problem *problem, size_t clusters,
                        const kmcl_settings *settings, cl_mem start)
{
    *lloyd = (kmcl_lloyd){
        .problem = problem,
        .max_iter = settings->max_iter,
        .shift_scale = shift_scale_for(job, problem, settings->tol),
        .centroids = {start, kmcl_device_array(job, clusters, kmcl_row_bytes(&problem->rows))},
        .records = kmcl_device_array(job, 1 + MOST_ITERATIONS_PER_WAIT, sizeof(kmcl_record)),
    };
    kmcl_plan_stages(job, &lloyd->stages, problem, clusters, settings, start);
    lloyd->cap = kmcl_cap_create(job, problem, &lloyd->stages, settings);
}

/* Slot 0 lets slot 1 run. */
static void clear_records(kmcl_job *job, const kmcl_lloyd *lloyd)
{
    const kmcl_record records[1 + MOST_ITERATIONS_PER_WAIT] = {{.moved = 1, .shift = UINT64_MAX}};
    kmcl_write(job, lloyd->records, records, sizeof records);
}

/* A division is a long chain of steps, so where a GPU has room, each feature gets a work-item. */
static size_t team_for_dividing(const kmcl_context *context, const kmcl_sums *sums)
{
    const size_t usual = kmcl_team_for_sums(context, sums);
    const size_t widest =
        kmcl_min(kmcl_floor_power_of_two(2 * sums->rows->features - 1), context->local_size);
    return kmcl_leaves_room(context, sums->clusters * usual) ? widest : usual;
}

/* `again` says that the iteration has divided before. */
static void divide(kmcl_job *job, kmcl_lloyd *lloyd, size_t iteration, size_t slot, bool again)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    cl_mem centroids = lloyd->centroids[iteration % 2];
    cl_mem means = lloyd->centroids[(iteration + 1) % 2];
    /* The shift of a direction is known only once its mean is normalised. */
    const bool cosine = lloyd->problem->metric == KMCL_METRIC_COSINE;
    const bool were_means = iteration > 0 && !again && !cosine;
    const size_t team = team_for_dividing(job->context, sums);
    if (!lloyd->divide)
        lloyd->divide = kmcl_kernel_of(job, kmcl_recipe_for_sums(sums, team), "engine/divide.cl",
                                       "divide_sums");
    kmcl_launch(job, lloyd->divide,
                kmcl_items_for(job->context, sums->clusters * team, 64 + 12 * sums->rows->features),
                KMCL_ARGUMENTS(KMCL_MEM(sums->totals), KMCL_STRUCT(sums->format),
                               KMCL_UINT(sums->clusters), KMCL_MEM(centroids),
                               KMCL_UINT(were_means), KMCL_MEM(means),
                               KMCL_DOUBLE(cosine ? 0 : lloyd->shift_scale),
                               KMCL_MEM(lloyd->records), KMCL_UINT(slot)));
    kmcl_normalise_means(job, lloyd->problem, centroids, means, sums->clusters, lloyd->shift_scale,
                         lloyd->records, slot);
}

static void assign(kmcl_job *job, kmcl_lloyd *lloyd, size_t iteration, size_t slot)
{
    job->stamp.iteration = iteration + 1;
    kmcl_assign_rows(job, &lloyd->stages, lloyd->centroids[iteration % 2], lloyd->records, slot);
    if (lloyd->cap)
        kmcl_enforce_cap(job, lloyd->cap, lloyd->centroids[iteration % 2], lloyd->records, slot);
}

static void assign_only(kmcl_job *job, kmcl_lloyd *lloyd, size_t iteration)
{
    if (kmcl_loops_in_kernel(job, lloyd)) {
        kmcl_loop_in_kernel(job, lloyd, iteration, 1, false);
        return;
    }
    clear_records(job, lloyd);
    assign(job, lloyd, iteration, 1);
}

void kmcl_lloyd_assign(kmcl_job *job, kmcl_lloyd *lloyd)
{
    kmcl_clear_stages(job, &lloyd->stages);
    assign_only(job, lloyd, 0);
}

void kmcl_lloyd_divide(kmcl_job *job, kmcl_lloyd *lloyd)
{
    divide(job, lloyd, 0, 1, false);
}

static size_t iterations_per_wait(const kmcl_job *job, const kmcl_lloyd *lloyd, bool may_empty)
{
    const kmcl_labeler *labeler = &lloyd->stages.labeler;
    /* Measurements list only iterations that ran; and three stages have many launches to waste.
     * Ranks wait in every iteration anyway, and streamed rows would move for an idle one too. */
    if (job->measuring || lloyd->cap || labeler->rows->paged || kmcl_is_shared(labeler->rows) ||
        (may_empty && !labeler->fused))
        return 1;
    const size_t rows = labeler->rows->count;
    const double operations = (double)rows * (double)labeler->method->cost(job->context, labeler);
    const size_t ahead =
        (labeler->fused && rows >= MANY_ROWS ? 2 : 1) * (size_t)MOST_ITERATIONS_AHEAD;
    const size_t most = kmcl_loops_in_kernel(job, lloyd)
                            ? kmcl_passes_until_review(labeler, MOST_ITERATIONS_PER_WAIT)
                            : kmcl_likely_passes(rows, labeler->clusters, ahead);
    return kmcl_steps_per_wait(job->context, operations, most);
}

/* Runs a few iterations from `first` on, and fills records[1...]. They stop by themselves after one
 * that converges or leaves a cluster empty. `may_empty` says that the latter is likely.
 * Returns how many records to read. */
static size_t iterate(kmcl_job *job, kmcl_lloyd *lloyd, size_t first, size_t max_iter,
                      bool may_empty, kmcl_record *records)
{
    const bool in_kernel = kmcl_loops_in_kernel(job, lloyd);
    const size_t count = kmcl_min(iterations_per_wait(job, lloyd, may_empty), max_iter - first);
    if (in_kernel)
        kmcl_loop_in_kernel(job, lloyd, first, count, true);
    else
        clear_records(job, lloyd);
    for (size_t i = 0; !in_kernel && i < count; i++) {
        assign(job, lloyd, first + i, 1 + i);
        divide(job, lloyd, first + i, 1 + i, false);
    }
    kmcl_read(job, lloyd->records, records, (1 + count) * sizeof *records);
    return !kmcl_wait(job) ? 0 : in_kernel ? records[0].moved : count;
}

/* Refills the iteration's empty clusters, and divides again. */
static kmcl_record refill(kmcl_job *job, kmcl_lloyd *lloyd, size_t iteration, kmcl_record record)
{
    job->stamp.iteration = iteration + 1;
    const size_t taken = kmcl_refill_empty_clusters(
        job, &lloyd->stages, lloyd->centroids[iteration % 2], record.empty, &lloyd->refill_lists);
    if (taken == 0)
        return record;
    kmcl_record records[2] = {};
    clear_records(job, lloyd);
    divide(job, lloyd, iteration, 1, true);
    kmcl_read(job, lloyd->records, records, sizeof records);
    kmcl_wait(job);
    records[1].moved = record.moved + taken;
    return records[1];
}

static void reserve_moved(kmcl_job *job, kmcl_lloyd *lloyd, size_t count)
{
    if (count <= lloyd->capacity)
        return;
    const size_t capacity = kmcl_max(FIRST_CAPACITY, 2 * count);
    uint64_t *longer = kmcl_host_array(job, capacity, sizeof *longer);
    if (longer && lloyd->moved)
        memcpy(longer, lloyd->moved, lloyd->capacity * sizeof *longer);
    lloyd->moved = longer;
    lloyd->capacity = capacity;
}

static void count_iteration(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_run *run, uint64_t moved)
{
    reserve_moved(job, lloyd, run->iterations + 1);
    if (lloyd->moved)
        lloyd->moved[run->iterations++] = moved;
    run->moved = lloyd->moved;
}

typedef struct running {
    kmcl_lloyd *lloyd;
    kmcl_run *run;
    size_t max_iter;
} running;

/* The centroids are those that the last iteration started from, since the labels belong to them. */
static void list_run(kmcl_archive *archive, void *state)
{
    const running *now = state;
    kmcl_lloyd *lloyd = now->lloyd;
    kmcl_archive_count(archive, "iterations", &now->run->iterations, now->max_iter - 1);
    const size_t done = now->run->iterations;
    reserve_moved(archive->job, lloyd, done);
    kmcl_archive_counts(archive, "moved", lloyd->moved, done);
    kmcl_archive_buffer(archive, "centroids", lloyd->centroids[done ? (done - 1) % 2 : 0],
                        lloyd->stages.sums.clusters);
    if (lloyd->cap)
        kmcl_archive_cap(archive, lloyd->cap);
}

typedef struct run_start {
    cl_mem centroids;
    size_t clusters;
} run_start;

static void list_start(kmcl_archive *archive, void *state)
{
    const run_start *start = state;
    kmcl_archive_buffer(archive, "centroids", start->centroids, start->clusters);
}

bool kmcl_resumes_in_run(kmcl_job *job, kmcl_checkpoint *checkpoint, size_t clusters, cl_mem start)
{
    const kmcl_section section = {
        .name = "lloyd", .list = list_start, .state = &(run_start){start, clusters}};
    return kmcl_resumes_in(job, checkpoint, &section);
}

/* Brings back the labels, sums and centroids that the iteration left. */
static void repeat_iteration(kmcl_job *job, kmcl_lloyd *lloyd, size_t iteration)
{
    const kmcl_cap cap = lloyd->cap ? *lloyd->cap : (kmcl_cap){};
    kmcl_record records[2];
    if (iterate(job, lloyd, iteration, iteration + 1, true, records) && records[1].empty > 0)
        refill(job, lloyd, iteration, records[1]);
    if (lloyd->cap) {
        lloyd->cap->labelings = cap.labelings;
        lloyd->cap->since_best = cap.since_best;
    }
}

kmcl_run kmcl_lloyd_run(kmcl_job *job, kmcl_lloyd *lloyd, size_t max_iter,
                        const kmcl_reporter *reporter)
{
    kmcl_run run = {};
    kmcl_record last = {};
    bool had_empty = false;
    if (lloyd->cap)
        lloyd->cap->labelings = 0;
    kmcl_clear_stages(job, &lloyd->stages);
    kmcl_section section = {
        .name = "lloyd", .list = list_run, .state = &(running){lloyd, &run, max_iter}};
    if (kmcl_enter_section(job, reporter->checkpoint, &section) && run.iterations > 0)
        repeat_iteration(job, lloyd, run.iterations - 1);
    while (kmcl_ok(job) && !run.converged && run.iterations < max_iter) {
        kmcl_offer_checkpoint(job, reporter->checkpoint);
        kmcl_record records[1 + MOST_ITERATIONS_PER_WAIT];
        const size_t count = iterate(
            job, lloyd, run.iterations, max_iter,
            had_empty || (run.iterations == 0 && lloyd->stages.sums.clusters > FEW_CLUSTERS),
            records);
        for (size_t slot = 1; slot <= count; slot++) {
            had_empty = records[slot].empty > 0;
            last = had_empty ? refill(job, lloyd, run.iterations, records[slot]) : records[slot];
            run.converged = last.moved == 0 || (double)last.shift <= SHIFT_LIMIT ||
                            (lloyd->cap && kmcl_cap_has_stalled(lloyd->cap));
            count_iteration(job, lloyd, &run, last.moved);
            kmcl_report(job, reporter, KMCL_STAGE_ITERATING, run.iterations, max_iter, last.moved);
            if (run.converged || had_empty)
                break;
        }
    }
    kmcl_leave_section(reporter->checkpoint);
    if (kmcl_ok(job) && last.moved > 0)
        assign_only(job, lloyd, run.iterations);
    run.centroids = lloyd->centroids[run.iterations % 2];
    if (lloyd->cap && kmcl_cap_go_back(job, lloyd->cap, run.centroids))
        assign_only(job, lloyd, run.iterations);
    return run;
}

void kmcl_lloyd_restart_from(kmcl_job *job, const kmcl_lloyd *lloyd, const kmcl_run *run)
{
    const kmcl_sums *sums = &lloyd->stages.sums;
    if (run->centroids != lloyd->centroids[0])
        kmcl_copy(job, run->centroids, lloyd->centroids[0],
                  sums->clusters * kmcl_row_bytes(sums->rows));
}
