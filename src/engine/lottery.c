/* The host side of kernels/engine/lottery.cl. */
#include "engine/lottery.h"

#include "labeling/labeler.h"

/* As in the kernels. */
constexpr int SECTION_BLOCKS = 256;
constexpr int DRAW_TEAM = 32;
constexpr int TICKET_TOTAL_BITS = 62;

static size_t block_count(const kmcl_rows *rows)
{
    return kmcl_divide_up(rows->count, KMCL_ROW_BLOCK);
}

/* The largest potential, then the sections. */
static size_t tally_words(const kmcl_rows *rows)
{
    return 1 + kmcl_divide_up(block_count(rows), SECTION_BLOCKS);
}

static const kmcl_kernel *kernel_of(kmcl_job *job, const kmcl_rows *rows, const char *name)
{
    return kmcl_kernel_of(job, kmcl_recipe_for(rows->precision), "engine/lottery.cl", name);
}

kmcl_lottery kmcl_lottery_create(kmcl_job *job, const kmcl_problem *problem)
{
    const kmcl_rows *rows = &problem->rows;
    const kmcl_lottery lottery = {
        .rows = rows,
        .potentials = kmcl_per_row_array(job, rows, sizeof(cl_double)),
        .exponent = kmcl_potential_exponent(problem,
                                            kmcl_distance_top(problem) + problem->weight_range.top),
        .ticket_bits = TICKET_TOTAL_BITS - kmcl_bit_length(kmcl_total_rows(rows)),
        .tally = kmcl_device_array(job, tally_words(rows), sizeof(cl_ulong)),
        .blocks = kmcl_device_array(job, block_count(rows) + 1, sizeof(cl_ulong)),
    };
    const kmcl_kernel *kernel = kernel_of(job, rows, "weigh_rows");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 4),
                    KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(rows, chunk)), KMCL_UINT(count),
                                   KMCL_INT(-problem->weight_range.top),
                                   KMCL_MEM(lottery.potentials[chunk])));
    }
    return lottery;
}

static void count_tickets(kmcl_job *job, const kmcl_lottery *lottery)
{
    const kmcl_rows *rows = lottery->rows;
    kmcl_fill(job, lottery->tally, 0, tally_words(rows) * sizeof(cl_ulong));
    const kmcl_kernel *find_largest = kernel_of(job, rows, "find_largest_potential");
    const kmcl_kernel *count_blocks = kernel_of(job, rows, "count_tickets");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, find_largest, kmcl_items_for(job->context, count / 8 + 1, 8),
                    KMCL_ARGUMENTS(KMCL_MEM(lottery->potentials[chunk]), KMCL_UINT(count),
                                   KMCL_MEM(lottery->tally)));
    }
    kmcl_max_buffer_over_ranks(job, rows, lottery->tally, 0, 1);
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, count_blocks,
                    kmcl_items_for(job->context, kmcl_divide_up(count, KMCL_ROW_BLOCK),
                                   2 * (size_t)KMCL_ROW_BLOCK),
                    KMCL_ARGUMENTS(KMCL_MEM(lottery->potentials[chunk]), KMCL_UINT(count),
                                   KMCL_ULONG(chunk * rows->chunk_rows / KMCL_ROW_BLOCK),
                                   KMCL_INT(lottery->ticket_bits), KMCL_MEM(lottery->tally),
                                   KMCL_MEM(lottery->blocks)));
    }
}

typedef struct tickets_elsewhere {
    uint64_t before;
    uint64_t after;
} tickets_elsewhere;

static tickets_elsewhere tickets_of_other_ranks(kmcl_job *job, const kmcl_lottery *lottery)
{
    const size_t words = tally_words(lottery->rows);
    const kmcl_holding *mark = kmcl_job_mark(job);
    uint64_t *tally = kmcl_host_array(job, words, sizeof *tally);
    kmcl_read(job, lottery->tally, tally, words * sizeof *tally);
    kmcl_wait(job);
    uint64_t own = 0;
    for (size_t word = 1; kmcl_ok(job) && word < words; word++)
        own += tally[word];
    uint64_t total = 0;
    const uint64_t before = kmcl_sum_before_rank(job, lottery->rows, own, &total);
    kmcl_job_free_since(job, mark);
    return (tickets_elsewhere){before, total - before - own};
}

void kmcl_draw_rows(kmcl_job *job, const kmcl_lottery *lottery, size_t count, uint64_t key,
                    cl_mem drawn, cl_mem lots)
{
    const kmcl_rows *rows = lottery->rows;
    const size_t drawn_bytes = count * kmcl_row_bytes(rows);
    const size_t lot_bytes = lots ? count * KMCL_LOT_BYTES : 0;
    count_tickets(job, lottery);
    tickets_elsewhere others = {};
    if (kmcl_is_shared(rows)) {
        others = tickets_of_other_ranks(job, lottery);
        kmcl_fill(job, drawn, 0, drawn_bytes);
        kmcl_fill(job, lots, 0, lot_bytes);
    }
    const kmcl_kernel *kernel = kernel_of(job, rows, "draw_rows");
    const size_t team = job->context->cpu_kernels ? 1 : DRAW_TEAM;
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++)
        kmcl_launch(
            job, kernel, kmcl_items_for(job->context, count * team, 512 + rows->features),
            KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(kmcl_rows_in(rows, chunk)),
                           KMCL_UINT(rows->features), KMCL_MEM(kmcl_weights_in(rows, chunk)),
                           KMCL_MEM(lottery->potentials[chunk]),
                           KMCL_ULONG(chunk * rows->chunk_rows / KMCL_ROW_BLOCK),
                           KMCL_ULONG(block_count(rows)), KMCL_INT(lottery->ticket_bits),
                           KMCL_MEM(lottery->tally), KMCL_MEM(lottery->blocks),
                           KMCL_ULONG(others.before), KMCL_ULONG(others.after), KMCL_ULONG(key),
                           KMCL_UINT(count), KMCL_MEM(drawn), KMCL_MEM(lots)));
    kmcl_sum_buffer_over_ranks(job, rows, drawn, 0, drawn_bytes);
    if (lots)
        kmcl_sum_buffer_over_ranks(job, rows, lots, 0, lot_bytes);
}

void kmcl_lower_potentials(kmcl_job *job, const kmcl_lottery *lottery, const kmcl_newcomers *near)
{
    const kmcl_rows *rows = lottery->rows;
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(near->count));
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, recipe, "engine/seed_parallel.cl", "lower_potentials");
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for_distances(job->context, rows, count, 1),
                    KMCL_ARGUMENTS(KMCL_MEM(rows->values[chunk]), KMCL_UINT(count),
                                   KMCL_MEM(kmcl_weights_in(rows, chunk)),
                                   KMCL_MEM(near->labels ? near->labels[chunk] : nullptr),
                                   KMCL_MEM(near->points), KMCL_UINT(near->first_number),
                                   KMCL_INT(lottery->exponent),
                                   KMCL_MEM(lottery->potentials[chunk]),
                                   KMCL_MEM(near->owners ? near->owners[chunk] : nullptr)));
    }
}
