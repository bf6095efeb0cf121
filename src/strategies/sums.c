#include "strategies/sums.h"

#include "base/limbs.h"
#include "base/sizes.h"
#include "runtime/launch.h"
#include "runtime/ranks.h"

/* A digit is rounded off a double by adding 1.5 * 2^52. */
constexpr int WIDEST_DIGIT = 50;
/* Of a counter's 63 bits, two are left for carries when it is read. */
constexpr int COUNTER_BITS = 61;
/* For every float64 weight, at the 13 bits that 2^48 rows would leave a digit. */
constexpr int MAX_MASS_LIMBS = 2098 / 13 + 1;
/* Within twice this, scaling a double by a power of two loses nothing. */
constexpr int ORDINARY_EXPONENT = 500;
constexpr int SHORT_ROW_FEATURES = 16;
/* Larger clusters change in nearly every iteration, and their counters cost little. */
constexpr int SELDOM_VISITED_ROWS = 512;
constexpr int FEATURES_PER_MEMBER = 4;
constexpr int WIDEST_TEAM = 32;

/* The limbs end at `top`, so that the lowest is mostly zero and costs no atomic. */
static void span_limbs(int top, int bottom, int bits, cl_int *limbs, cl_int *base)
{
    *limbs = (top - bottom + bits - 1) / bits;
    *base = top - *limbs * bits;
}

kmcl_sums kmcl_sums_create(kmcl_job *job, const kmcl_rows *rows, size_t clusters,
                           const kmcl_range *values, kmcl_range weights)
{
    kmcl_sums sums = {.rows = rows, .clusters = clusters, .format = {.mass_limbs = 1}};
    kmcl_sum_format *format = &sums.format;
    format->bits =
        (cl_int)kmcl_min(WIDEST_DIGIT, COUNTER_BITS - kmcl_bit_length(kmcl_total_rows(rows)));
    if (rows->weights)
        span_limbs(weights.top, weights.bottom, format->bits, &format->mass_limbs,
                   &format->mass_base);
    else
        weights = (kmcl_range){};
    if (values) {
        const int top = values->top + weights.top;
        int bottom = values->bottom + weights.bottom;
        /* For short rows a second limb costs less than another build of the kernels. */
        if (rows->features <= SHORT_ROW_FEATURES && top - bottom <= format->bits)
            bottom = top - format->bits - 1;
        span_limbs(top, bottom, format->bits, &format->sum_limbs, &format->sum_base);
    }

    sums.lanes = !job->context->cpu_kernels ? 1 : rows->features <= 4 ? 4 : KMCL_CELL_ALIGNMENT;
    /* Ranks may have different devices, and need the same counters. */
    const bool counts_visits = values && job->context->cpu_kernels && !kmcl_is_shared(rows) &&
                               rows->count / clusters < SELDOM_VISITED_ROWS;
    format->visits_start = counts_visits ? (cl_uint)(clusters * format->mass_limbs) : 0;
    const size_t mass_cells =
        kmcl_round_up(clusters * (format->mass_limbs + counts_visits), KMCL_CELL_ALIGNMENT);
    const size_t sum_cells =
        clusters * format->sum_limbs * kmcl_round_up(rows->features, sums.lanes);
    format->sums_start = (cl_uint)mass_cells;
    sums.cells = mass_cells + kmcl_round_up(sum_cells, KMCL_CELL_ALIGNMENT);
    if (sums.cells > INT32_MAX)
        KMCL_JOB_FAIL(job, KMCL_ERROR_MEMORY,
                      "%zu clusters of %zu features need %zu counters, but the limit is %d",
                      clusters, rows->features, sums.cells, INT32_MAX);
    sums.totals = kmcl_device_array(job, sums.cells, sizeof(cl_long));
    return sums;
}

void kmcl_sums_clear(kmcl_job *job, const kmcl_sums *sums)
{
    kmcl_fill(job, sums->totals, 0, sums->cells * sizeof(cl_long));
}

void kmcl_reduce_visited(kmcl_job *job, const kmcl_sums *sums, cl_mem tables, size_t count,
                         size_t stride)
{
    const kmcl_sum_format *format = &sums->format;
    const size_t span = format->sum_limbs * kmcl_round_up(sums->rows->features, sums->lanes);
    kmcl_launch(job, kmcl_kernel_of(job, (kmcl_recipe){}, "primitives/reduce.cl", "reduce_visited"),
                kmcl_items_for(job->context, sums->clusters, count * (span + 16)),
                KMCL_ARGUMENTS(KMCL_MEM(tables), KMCL_UINT(count), KMCL_UINT(stride),
                               KMCL_UINT(sums->clusters), KMCL_UINT(format->mass_limbs),
                               KMCL_UINT(format->visits_start), KMCL_UINT(format->sums_start),
                               KMCL_UINT(span), KMCL_MEM(sums->totals)));
}

static bool doubles_suffice(const kmcl_sums *sums)
{
    const int base = sums->format.sum_base;
    const int top = base + sums->format.sum_limbs * sums->format.bits;
    return sums->rows->precision == KMCL_FLOAT32 ||
           (!sums->rows->weights && base > -ORDINARY_EXPONENT && top < ORDINARY_EXPONENT);
}

kmcl_recipe kmcl_recipe_for_sums(const kmcl_sums *sums, size_t team)
{
    kmcl_recipe recipe = kmcl_recipe_for_weighted_rows(sums->rows);
    kmcl_recipe_define(&recipe, "SUM_LANES", sums->lanes);
    kmcl_recipe_define(&recipe, "TEAM", team);
    kmcl_recipe_define(&recipe, "DOUBLES_SUFFICE", doubles_suffice(sums));
    kmcl_recipe_define(&recipe, "TWO_LIMBS", sums->format.sum_limbs == 2);
    return recipe;
}

kmcl_recipe kmcl_recipe_for_masses(const kmcl_sums *sums, size_t team)
{
    const kmcl_rows weights = {.precision =
                                   sums->rows->weights ? sums->rows->precision : KMCL_FLOAT32,
                               .features = 1,
                               .weights = sums->rows->weights};
    return kmcl_recipe_for_sums(&(kmcl_sums){.rows = &weights, .lanes = kmcl_min(sums->lanes, 4)},
                                team);
}

size_t kmcl_team_for_sums(const kmcl_context *context, const kmcl_sums *sums)
{
    const size_t wanted =
        kmcl_floor_power_of_two(2 * kmcl_divide_up(sums->rows->features, FEATURES_PER_MEMBER) - 1);
    return kmcl_min(wanted, kmcl_min(WIDEST_TEAM, context->local_size));
}

const cl_long *kmcl_read_masses(kmcl_job *job, const kmcl_sums *sums)
{
    cl_long *counters = kmcl_host_array(job, sums->format.sums_start, sizeof *counters);
    kmcl_read(job, sums->totals, counters, sums->format.sums_start * sizeof *counters);
    return counters;
}

double kmcl_mass_of(const kmcl_sums *sums, const cl_long *counters, size_t cluster)
{
    if (!sums->rows->weights)
        return (double)counters[cluster];
    kmcl_int128 limbs[MAX_MASS_LIMBS];
    const size_t count = (size_t)sums->format.mass_limbs;
    for (size_t i = 0; i < count; i++)
        limbs[i] = counters[cluster * count + i];
    return kmcl_limbs_to_double(limbs, count, sums->format.bits, sums->format.mass_base);
}
