/* The host side of kernels/engine/seed_greedy.cl. It only enqueues: every choice is made there. */
#include "engine/seed.h"

#include "labeling/labeler.h"

#include <math.h>

/* As in the kernels. */
enum {
    MAX_TRIALS = 15,
    SECTION_BLOCKS = 256,
    GAINS_BYTES = MAX_TRIALS * sizeof(cl_ulong),
    STEP_BYTES = GAINS_BYTES + sizeof(cl_ulong),
    TICKET_TOTAL_BITS = 62,
    MOST_STEPS_PER_WAIT = 64
};

typedef struct seeder {
    const kmcl_rows *rows;
    const kmcl_kernel *count_tickets;
    const kmcl_kernel *draw_candidates;
    const kmcl_kernel *try_candidates;
    const kmcl_kernel *adopt_candidate;
    size_t trials;
    int exponent;
    int ticket_bits;
    size_t section_count;
    const cl_mem *potentials;
    const cl_mem *improved;
    cl_mem candidates;
    cl_mem steps;
    cl_mem blocks;
    cl_mem sections;
} seeder;

static const kmcl_kernel *kernel_of(kmcl_job *job, const kmcl_rows *rows, const char *name)
{
    return kmcl_kernel_of(job, kmcl_recipe_for_weighted_rows(rows), "engine/seed_greedy.cl", name);
}

static seeder create(kmcl_job *job, const kmcl_problem *problem, size_t clusters)
{
    const kmcl_rows *rows = &problem->rows;
    const size_t blocks = kmcl_divide_up(rows->count, KMCL_ROW_BLOCK);
    seeder made = {
        .rows = rows,
        .count_tickets = kernel_of(job, rows, "count_tickets"),
        .draw_candidates = kernel_of(job, rows, "draw_candidates"),
        .try_candidates = kernel_of(job, rows, "try_candidates"),
        .adopt_candidate = kernel_of(job, rows, "adopt_candidate"),
        /* scikit-learn's number. */
        .trials = kmcl_min(2 + (size_t)log((double)clusters), MAX_TRIALS),
        .exponent = kmcl_potential_exponent(problem,
                                            kmcl_distance_top(problem) + problem->weight_range.top),
        .ticket_bits = TICKET_TOTAL_BITS - kmcl_bit_length(kmcl_total_rows(rows)),
        .section_count = kmcl_max(kmcl_divide_up(blocks, SECTION_BLOCKS), 1),
        .potentials = kmcl_per_row_array(job, rows, sizeof(cl_double)),
        .improved = kmcl_per_row_array(job, rows, sizeof(cl_ushort)),
        .steps = kmcl_device_zeros(job, clusters + 1, STEP_BYTES),
        .blocks = kmcl_device_array(job, kmcl_max(blocks, 1), sizeof(cl_ulong)),
    };
    made.candidates = kmcl_device_array(job, made.trials, kmcl_row_bytes(rows));
    made.sections = kmcl_device_array(job, made.section_count, sizeof(cl_ulong));
    return made;
}

static void start(kmcl_job *job, const seeder *s, int exponent)
{
    const kmcl_kernel *kernel = kernel_of(job, s->rows, "start_potentials");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < s->rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(s->rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 4),
                    KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(s->rows, chunk)), KMCL_UINT(count),
                                   KMCL_INT(exponent), KMCL_MEM(s->potentials[chunk]),
                                   KMCL_MEM(s->steps)));
    }
}

/* The tickets of the ranks before this one, and in `total` of all; zeros for a lone process. */
static uint64_t count_earlier_tickets(kmcl_job *job, const seeder *s, uint64_t *total)
{
    if (!kmcl_is_shared(s->rows))
        return *total = 0;
    const kmcl_holding *mark = kmcl_job_mark(job);
    uint64_t *sections = kmcl_host_array(job, s->section_count, sizeof *sections), own = 0;
    kmcl_read(job, s->sections, sections, s->section_count * sizeof *sections);
    kmcl_wait(job);
    for (size_t i = 0; kmcl_ok(job) && i < s->section_count; i++)
        own += sections[i];
    kmcl_job_free_since(job, mark);
    return kmcl_sum_before_rank(job, s->rows, own, total);
}

static void draw(kmcl_job *job, const seeder *s, size_t step, uint64_t key)
{
    const kmcl_rows *rows = s->rows;
    const size_t chunk_blocks = rows->chunk_rows / KMCL_ROW_BLOCK;
    kmcl_max_buffer_over_ranks(job, rows, s->steps, step * STEP_BYTES + GAINS_BYTES, 1);
    kmcl_fill(job, s->sections, 0, s->section_count * sizeof(cl_ulong));
    for (size_t chunk = 0; chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, s->count_tickets,
                    kmcl_items_for(job->context, kmcl_divide_up(count, KMCL_ROW_BLOCK),
                                   2 * (size_t)KMCL_ROW_BLOCK),
                    KMCL_ARGUMENTS(KMCL_MEM(s->potentials[chunk]), KMCL_UINT(count),
                                   KMCL_ULONG(chunk * chunk_blocks), KMCL_MEM(s->steps),
                                   KMCL_UINT(step), KMCL_INT(s->ticket_bits), KMCL_MEM(s->blocks),
                                   KMCL_MEM(s->sections)));
    }
    uint64_t all_tickets = 0;
    const uint64_t earlier_tickets = count_earlier_tickets(job, s, &all_tickets);
    const size_t shared_bytes = all_tickets ? s->trials * kmcl_row_bytes(rows) : 0;
    kmcl_fill(job, s->candidates, 0, shared_bytes);
    for (size_t chunk = 0; chunk < rows->chunks; chunk++)
        kmcl_launch(
            job, s->draw_candidates, s->trials * job->context->local_size,
            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(kmcl_rows_in(rows, chunk)),
                           KMCL_MEM(s->potentials[chunk]), KMCL_ULONG(chunk * chunk_blocks),
                           KMCL_MEM(s->steps), KMCL_UINT(step), KMCL_INT(s->ticket_bits),
                           KMCL_MEM(s->blocks), KMCL_MEM(s->sections), KMCL_UINT(s->section_count),
                           KMCL_ULONG(earlier_tickets), KMCL_ULONG(all_tickets), KMCL_ULONG(key),
                           KMCL_MEM(s->candidates)));
    kmcl_sum_buffer_over_ranks(job, rows, s->candidates, 0, shared_bytes);
}

/* try_candidates and adopt_candidate differ only in their last argument. */
static void visit_rows(kmcl_job *job, const seeder *s, const kmcl_kernel *kernel, size_t distances,
                       size_t step, kmcl_argument last)
{
    const kmcl_rows *rows = s->rows;
    for (size_t chunk = 0; chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(
            job, kernel, kmcl_items_for_distances(job->context, rows, count / 8 + 1, 8 * distances),
            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                           KMCL_MEM(kmcl_weights_in(rows, chunk)), KMCL_MEM(s->potentials[chunk]),
                           KMCL_MEM(s->improved[chunk]), KMCL_MEM(s->candidates),
                           KMCL_UINT(s->trials), KMCL_INT(s->exponent), KMCL_MEM(s->steps),
                           KMCL_UINT(step), last));
    }
}

void kmcl_seed_greedily(kmcl_job *job, const kmcl_problem *problem, size_t clusters, uint64_t key,
                        const kmcl_reporter *reporter, cl_mem centroids)
{
    const kmcl_holding *mark = kmcl_job_mark(job);
    const seeder s = create(job, problem, clusters);
    const size_t batch = kmcl_steps_per_wait(
        job->context, (double)(s.rows->count * s.trials) * (double)(16 + s.rows->features),
        MOST_STEPS_PER_WAIT);
    start(job, &s, kmcl_potential_exponent(problem, problem->weight_range.top));
    for (size_t step = 0; kmcl_ok(job) && step < clusters; step++) {
        draw(job, &s, step, key);
        if (step > 0)
            visit_rows(job, &s, s.try_candidates, s.trials, step, KMCL_INT(s.ticket_bits));
        kmcl_sum_buffer_over_ranks(job, s.rows, s.steps, step * STEP_BYTES, GAINS_BYTES);
        visit_rows(job, &s, s.adopt_candidate, 1, step, KMCL_MEM(centroids));
        if ((step + 1) % batch == 0)
            kmcl_wait(job);
        kmcl_report(job, reporter, KMCL_STAGE_SEEDING, step + 1, clusters, 0);
    }
    kmcl_copy_from_first_row_holder(job, s.rows, centroids, clusters * kmcl_row_bytes(s.rows));
    kmcl_job_free_since(job, mark);
}
