/* The host side of kernels/engine/seed_greedy.cl, where every choice is made. */
#include "engine/seed.h"

#include "base/hash.h"
#include "engine/labels.h"
#include "engine/lottery.h"
#include "labeling/screen.h"

#include <math.h>

/* As in the kernels. */
constexpr int POOL = KMCL_SCREENED_POINTS;
constexpr int MAX_TRIALS = 15;
constexpr int SCREENED_BATCH_ROWS = 4;
/* A double of these bytes is greater than any potential. */
constexpr int UNREACHED_BYTE = 0x7f;
constexpr int MOST_POOLS_PER_WAIT = 32;
/* Tuned on an H100, where a group's gains cost more to add up than a few rows to try. */
constexpr int ROWS_PER_TEAM = 16;
constexpr int BUSY_TEAMS_PER_UNIT = 256;

typedef struct greedy_step {
    cl_ulong gains[MAX_TRIALS];
    cl_ulong adopted;
    cl_ulong trying;
    cl_ulong waiting;
    cl_ulong chosen;
} greedy_step;

typedef struct seeder {
    kmcl_lottery lottery;
    kmcl_screen screen; /* zero if it does not pay */
    const kmcl_kernel *try_candidates;
    const kmcl_kernel *choose_candidate;
    size_t clusters;
    size_t trials;
    cl_mem pool;
    cl_mem lots;
    cl_mem step;
    cl_mem centroids;
    size_t chosen; /* as of the last wait */
    size_t pools_used;
} seeder;

static size_t items_for_trying(const kmcl_context *context, const seeder *s, size_t count)
{
    const kmcl_rows *rows = s->lottery.rows;
    const size_t batches = s->screen.near ? kmcl_divide_up(count, SCREENED_BATCH_ROWS) : count;
    if (context->cpu_kernels)
        return kmcl_items_for_distances(context, rows, batches,
                                        s->screen.near ? 1 : s->trials / 4 + 1);
    const size_t busy = context->device.info.compute_units * (size_t)BUSY_TEAMS_PER_UNIT;
    return kmcl_items_for_distances(context, rows,
                                    kmcl_min(batches, kmcl_max(count / ROWS_PER_TEAM, busy)), 1);
}

static void try_candidates(kmcl_job *job, const seeder *s)
{
    const kmcl_lottery *lottery = &s->lottery;
    const kmcl_rows *rows = lottery->rows;
    const cl_mem *near = s->screen.near;
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, s->try_candidates, items_for_trying(job->context, s, count),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                   KMCL_MEM(kmcl_weights_in(rows, chunk)),
                                   KMCL_MEM(lottery->potentials[chunk]),
                                   KMCL_MEM(near ? near[chunk] : nullptr), KMCL_MEM(s->pool),
                                   KMCL_INT(lottery->exponent), KMCL_MEM(lottery->tally),
                                   KMCL_INT(lottery->ticket_bits), KMCL_MEM(s->step)));
    }
}

static void choose_candidate(kmcl_job *job, const seeder *s, bool opening)
{
    kmcl_launch(job, s->choose_candidate, 1,
                KMCL_ARGUMENTS(KMCL_MEM(s->pool), KMCL_MEM(s->lots), KMCL_MEM(s->lottery.tally),
                               KMCL_UINT(opening), KMCL_UINT(s->trials), KMCL_UINT(s->clusters),
                               KMCL_INT(s->lottery.exponent), KMCL_MEM(s->step),
                               KMCL_MEM(s->centroids)));
}

/* The first centroid is the first of a pool that was drawn by weight, and it takes every row. */
static void take_first(kmcl_job *job, const seeder *s)
{
    const kmcl_rows *rows = s->lottery.rows;
    kmcl_copy(job, s->pool, s->centroids, kmcl_row_bytes(rows));
    kmcl_write(job, s->step, &(greedy_step){.adopted = 1, .chosen = 1}, sizeof(greedy_step));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t words = kmcl_round_up(kmcl_rows_in(rows, chunk), KMCL_ROW_BLOCK);
        kmcl_fill(job, s->lottery.potentials[chunk], UNREACHED_BYTE, words * sizeof(cl_double));
        if (s->screen.near)
            kmcl_fill(job, s->screen.near[chunk], UINT8_MAX, words * sizeof(cl_ulong));
    }
    try_candidates(job, s);
}

/* Adds from 1 to `most_steps` centroids. */
static void use_pool(kmcl_job *job, seeder *s, size_t most_steps, uint64_t key)
{
    kmcl_draw_rows(job, &s->lottery, POOL, key, s->pool, s->lots);
    if (s->screen.near)
        kmcl_screen_rows(job, &s->screen, s->pool, s->lottery.potentials);
    choose_candidate(job, s, true);
    for (size_t step = 0; step < most_steps; step++) {
        try_candidates(job, s);
        kmcl_sum_buffer_over_ranks(job, s->lottery.rows, s->step, 0, s->trials * sizeof(cl_ulong));
        choose_candidate(job, s, false);
    }
    try_candidates(job, s);
}

static void prepare(kmcl_job *job, seeder *s, kmcl_problem *problem, bool screened, uint64_t key)
{
    const kmcl_rows *rows = &problem->rows;
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(rows);
    s->lottery = kmcl_lottery_create(job, problem);
    /* The screen takes potentials as they are. */
    screened = screened && s->lottery.exponent == 0;
    kmcl_recipe_define(&recipe, "SCREENED", screened);
    s->try_candidates = kmcl_kernel_of(job, recipe, "engine/seed_greedy.cl", "try_candidates");
    s->choose_candidate = kmcl_kernel_of(job, recipe, "engine/seed_greedy.cl", "choose_candidate");
    s->pool = kmcl_device_array(job, POOL, kmcl_row_bytes(rows));
    s->lots = kmcl_device_array(job, POOL, KMCL_LOT_BYTES);
    s->step = kmcl_device_array(job, 1, sizeof(greedy_step));
    kmcl_draw_rows(job, &s->lottery, POOL, key, s->pool, nullptr);
    if (screened)
        kmcl_screen_prepare(job, &s->screen, rows, &problem->sample, s->pool);
}

static void list_seeding(kmcl_archive *archive, void *state)
{
    seeder *s = state;
    kmcl_archive_count(archive, "chosen", &s->chosen, s->clusters);
    if (s->chosen == 0)
        kmcl_archive_refuse(archive, "chosen");
    kmcl_archive_count(archive, "pools_used", &s->pools_used, SIZE_MAX);
    kmcl_archive_buffer(archive, "centroids", s->centroids, s->chosen);
}

/* Finds the potentials again that the centroids of a checkpoint had left. */
static void take_chosen(kmcl_job *job, const seeder *s, kmcl_problem *problem, const char *labeling)
{
    if (!kmcl_ok(job))
        return;
    const kmcl_holding *mark = kmcl_job_mark(job);
    const cl_mem *labels = kmcl_nearest_labels(job, &problem->rows, &problem->sample, labeling,
                                               s->centroids, s->chosen);
    kmcl_lower_potentials(job, &s->lottery,
                          &(kmcl_newcomers){.points = s->centroids, .count = s->chosen});
    kmcl_lower_potentials(
        job, &s->lottery,
        &(kmcl_newcomers){.points = s->centroids, .count = s->chosen, .labels = labels});
    kmcl_write(job, s->step, &(greedy_step){.chosen = s->chosen}, sizeof(greedy_step));
    kmcl_job_free_since(job, mark);
}

void kmcl_seed_greedily(kmcl_job *job, kmcl_problem *problem, const kmcl_seeding *seeding)
{
    const kmcl_rows *rows = &problem->rows;
    const size_t clusters = seeding->clusters;
    seeder s = {.clusters = clusters,
                /* scikit-learn's number. */
                .trials = kmcl_min(2 + (size_t)log((double)clusters), MAX_TRIALS),
                .centroids = seeding->centroids,
                .chosen = 1};
    kmcl_checkpoint *checkpoint = seeding->reporter->checkpoint;
    kmcl_section section = {.name = "seeding", .list = list_seeding, .state = &s};
    const bool resumed = kmcl_enter_section(job, checkpoint, &section);
    /* Now, or it would be freed with the memory of labeling. */
    if (resumed)
        kmcl_take_sample(job, rows, &problem->sample);
    const bool screened =
        kmcl_screening_pays(job, rows, &problem->sample, seeding->labeling, clusters * s.trials);
    const kmcl_holding *mark = kmcl_job_mark(job);
    prepare(job, &s, problem, screened, kmcl_random(seeding->key, 0));
    if (resumed)
        take_chosen(job, &s, problem, seeding->labeling);
    else
        take_first(job, &s);

    const size_t pool_steps = POOL / s.trials;
    const size_t pools_per_wait =
        kmcl_is_shared(rows)
            ? 1
            : kmcl_steps_per_wait(job->context,
                                  (double)(rows->count * POOL) * (double)(16 + rows->features),
                                  MOST_POOLS_PER_WAIT);
    while (kmcl_ok(job) && s.chosen < clusters) {
        kmcl_offer_checkpoint(job, checkpoint);
        const size_t missing = clusters - s.chosen;
        const size_t pools = kmcl_min(pools_per_wait, kmcl_divide_up(missing, pool_steps));
        for (size_t i = 0; i < pools; i++)
            use_pool(job, &s, kmcl_min(pool_steps, missing - i),
                     kmcl_random(seeding->key, ++s.pools_used));
        cl_ulong chosen = 0;
        kmcl_read_at(job, s.step, offsetof(greedy_step, chosen), &chosen, sizeof chosen);
        kmcl_wait(job);
        s.chosen = chosen;
        kmcl_report(job, seeding->reporter, KMCL_STAGE_SEEDING, s.chosen, clusters, 0);
    }
    kmcl_leave_section(checkpoint);
    kmcl_job_free_since(job, mark);
}
