/* kmeans||: a few rounds that each draw many candidates at once, and label the rows by them. Greedy
 * k-means++ then chooses among the candidates, each weighted by its rows. */
#include "engine/seed.h"

#include "base/hash.h"
#include "base/layout.h"
#include "engine/lottery.h"
#include "labeling/labeler.h"

/* These decide results. */
constexpr int ROUNDS = 5;
constexpr int FEWEST_PER_ROUND = 32;

typedef struct oversampler {
    kmcl_lottery lottery;
    kmcl_labeler labeler;
    size_t per_round;
    size_t count; /* the candidates so far */
    cl_mem candidates;
    cl_mem drawn; /* the last round's */
    const cl_mem *owners;
} oversampler;

static const kmcl_kernel *kernel_of(kmcl_job *job, const oversampler *s, const char *name)
{
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(s->lottery.rows);
    kmcl_recipe_define(&recipe, "LABEL_BYTES", kmcl_label_bytes(s->per_round));
    return kmcl_kernel_of(job, recipe, "engine/seed_parallel.cl", name);
}

/* Makes candidates of the drawn rows: of the first alone if there are no labels. */
static void admit(kmcl_job *job, oversampler *s, const cl_mem *labels)
{
    const kmcl_rows *rows = s->lottery.rows;
    kmcl_lower_potentials(job, &s->lottery,
                          &(kmcl_newcomers){s->drawn, s->per_round, labels, s->owners, s->count});
    const size_t added = labels ? s->per_round : 1;
    kmcl_copy_at(job, s->drawn, s->candidates, s->count * kmcl_row_bytes(rows),
                 added * kmcl_row_bytes(rows));
    s->count += added;
}

static void oversample(kmcl_job *job, oversampler *s, const kmcl_seeding *seeding)
{
    kmcl_labeler *labeler = &s->labeler;
    const kmcl_labeling_pass pass = {
        .centroids = s->drawn,
        .labels = kmcl_per_row_array(job, labeler->rows, kmcl_label_bytes(s->per_round))};
    kmcl_draw_rows(job, &s->lottery, 1, kmcl_random(seeding->key, 0), s->drawn, nullptr);
    admit(job, s, nullptr);
    for (size_t round = 1; kmcl_ok(job) && round <= ROUNDS; round++) {
        kmcl_draw_rows(job, &s->lottery, s->per_round, kmcl_random(seeding->key, round), s->drawn,
                       nullptr);
        if (round == 1) {
            kmcl_choose_labeling(job, labeler, seeding->labeling, s->drawn, ROUNDS, false);
            labeler->method->prepare(job, labeler);
        }
        kmcl_label_rows(job, labeler, &pass);
        admit(job, s, pass.labels);
        kmcl_wait(job);
        kmcl_report(job, seeding->reporter, KMCL_STAGE_SEEDING, 1, seeding->clusters, 0);
    }
}

/* Below 2^63, in a unit of their own. */
static void weigh_candidates(kmcl_job *job, const oversampler *s, const kmcl_problem *problem,
                             cl_mem weights)
{
    const kmcl_rows *rows = &problem->rows;
    const kmcl_kernel *kernel = kernel_of(job, s, "weigh_candidates");
    cl_mem buffer = kmcl_device_zeros(job, s->count, sizeof(cl_ulong));
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const size_t count = kmcl_rows_in(rows, chunk);
        kmcl_launch(job, kernel, kmcl_items_for(job->context, count, 8),
                    KMCL_ARGUMENTS(KMCL_MEM(kmcl_weights_in(rows, chunk)), KMCL_UINT(count),
                                   KMCL_MEM(s->owners[chunk]),
                                   KMCL_INT(s->lottery.ticket_bits - problem->weight_range.top),
                                   KMCL_MEM(buffer)));
    }
    uint64_t *masses = kmcl_host_array(job, s->count, sizeof *masses);
    void *values = kmcl_host_array(job, s->count, kmcl_type_size(rows->precision));
    kmcl_read(job, buffer, masses, s->count * sizeof *masses);
    kmcl_wait(job);
    kmcl_sum_over_ranks(job, rows, masses, s->count * sizeof *masses);
    for (size_t i = 0; kmcl_ok(job) && i < s->count; i++)
        kmcl_set_real(values, rows->precision, i, (double)masses[i]);
    kmcl_write(job, weights, values, s->count * kmcl_type_size(rows->precision));
}

void kmcl_seed_in_parallel(kmcl_job *job, kmcl_problem *problem, const kmcl_seeding *seeding)
{
    const kmcl_rows *rows = &problem->rows;
    const size_t per_round = kmcl_max(seeding->clusters, FEWEST_PER_ROUND);
    const size_t total = 1 + ROUNDS * per_round;
    if (total >= kmcl_total_rows(rows)) {
        kmcl_seed_greedily(job, problem, seeding);
        return;
    }
    /* Now, or it would be freed with the rounds' memory. */
    kmcl_take_sample(job, rows, &problem->sample);
    const kmcl_holding *mark = kmcl_job_mark(job);
    const size_t padded = kmcl_round_up(total, KMCL_ROW_BLOCK);
    cl_mem candidates = kmcl_device_array(job, total, kmcl_row_bytes(rows));
    cl_mem weights = kmcl_device_array(job, padded, kmcl_type_size(rows->precision));

    const kmcl_holding *rounds_mark = kmcl_job_mark(job);
    oversampler s = {
        .lottery = kmcl_lottery_create(job, problem),
        .labeler = {.rows = rows, .clusters = per_round, .sample = &problem->sample},
        .per_round = per_round,
        .candidates = candidates,
        .drawn = kmcl_device_zeros(job, per_round, kmcl_row_bytes(rows)),
        .owners = kmcl_per_row_array(job, rows, sizeof(cl_uint)),
    };
    oversample(job, &s, seeding);
    weigh_candidates(job, &s, problem, weights);
    kmcl_job_free_since(job, rounds_mark);

    kmcl_problem among = {
        .rows = {.precision = rows->precision,
                 .count = total,
                 .features = rows->features,
                 .chunk_rows = padded,
                 .chunks = 1,
                 .values = &candidates,
                 .weights = &weights},
        .value_range = problem->value_range,
        .weight_range = {.top = rows->weights ? 63 : kmcl_bit_length(kmcl_total_rows(rows))},
        .sample = problem->sample};
    kmcl_seeding choice = *seeding;
    choice.key = kmcl_random(seeding->key, ROUNDS + 1);
    kmcl_seed_greedily(job, &among, &choice);
    kmcl_job_free_since(job, mark);
}
