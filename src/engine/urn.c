#include "engine/urn.h"

#include "base/hash.h"
#include "base/layout.h"
#include "base/limbs.h"
#include "base/sizes.h"
#include "primitives/scatter.h"
#include "runtime/transfer.h"

#include <math.h>

constexpr int TICKET_TOTAL_BITS = 62;
constexpr int SEARCHES_AT_ONCE = 64;

/* Fills in the running count of tickets, and returns its end. */
static uint64_t count_tickets(kmcl_job *job, const kmcl_problem *problem, uint64_t *ends)
{
    const kmcl_rows *rows = &problem->rows;
    const size_t size = kmcl_type_size(rows->precision);
    const int exponent =
        TICKET_TOTAL_BITS - kmcl_bit_length(kmcl_total_rows(rows)) - problem->weight_range.top;
    uint64_t total = 0;
    for (size_t chunk = 0; kmcl_ok(job) && chunk < rows->chunks; chunk++) {
        const kmcl_holding *mark = kmcl_job_mark(job);
        const size_t count = kmcl_rows_in(rows, chunk);
        void *weights = kmcl_host_array(job, count, size);
        kmcl_read_input(job, rows->weights[chunk], weights, count * size);
        const bool read = kmcl_wait(job);
        for (size_t i = 0; read && i < count; i++) {
            total += (uint64_t)ldexp(kmcl_real_at(weights, rows->precision, i), exponent);
            ends[chunk * rows->chunk_rows + i] = total;
        }
        kmcl_job_free_since(job, mark);
    }
    return total;
}

kmcl_urn kmcl_urn_create(kmcl_job *job, const kmcl_problem *problem)
{
    const kmcl_rows *rows = &problem->rows;
    kmcl_urn urn = {.problem = problem, .total = kmcl_total_rows(rows)};
    if (rows->weights) {
        uint64_t *ends = kmcl_host_array(job, rows->count, sizeof *ends);
        urn.ends = ends;
        urn.first = kmcl_sum_before_rank(job, rows, count_tickets(job, problem, ends), &urn.total);
    }
    return urn;
}

/* Replaces tickets by their rows, or by 0 if that is on another rank. The binary searches go in
 * step, so that they wait for memory together. */
static void find_holders(const kmcl_urn *urn, uint64_t *tickets, size_t count)
{
    const kmcl_rows *rows = &urn->problem->rows;
    size_t below[SEARCHES_AT_ONCE] = {};
    for (size_t left = rows->count; left > 0; left /= 2)
        for (size_t i = 0; i < count; i++)
            below[i] +=
                (left + 1) / 2 * (urn->ends[below[i] + (left - 1) / 2] <= tickets[i] - urn->first);
    for (size_t i = 0; i < count; i++)
        tickets[i] =
            tickets[i] >= urn->first && below[i] < rows->count ? rows->share.first + below[i] : 0;
}

cl_mem kmcl_draw_from_urn(kmcl_job *job, const kmcl_urn *urn, size_t count, uint64_t key)
{
    const kmcl_rows *rows = &urn->problem->rows;
    uint64_t *indices = kmcl_host_array(job, count, sizeof *indices);
    if (!indices)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        indices[i] = (uint64_t)((kmcl_int128)kmcl_random(key, i) * urn->total >> 64);
    if (rows->weights) {
        for (size_t i = 0; i < count; i += SEARCHES_AT_ONCE)
            find_holders(urn, indices + i, kmcl_min(SEARCHES_AT_ONCE, count - i));
        kmcl_sum_over_ranks(job, rows, indices, count * sizeof *indices);
    }
    return kmcl_gather(job, rows, indices, count);
}

kmcl_problem kmcl_problem_of_draw(const kmcl_urn *urn, cl_mem *buffer, size_t count)
{
    const kmcl_problem *whole = urn->problem;
    return (kmcl_problem){.rows = kmcl_rows_of_buffer(&whole->rows, buffer, count),
                          .metric = whole->metric,
                          .value_range = whole->value_range,
                          .weight_range = {.top = 1}};
}
