#include "engine/problem.h"

#include "base/sizes.h"
#include "engine/cosine.h"
#include "engine/place.h"
#include "primitives/extrema.h"

#include <math.h>

constexpr int HIGHEST_POTENTIAL_TOP = 880;
constexpr int LOWEST_POTENTIAL_TOP = -100;

static void refuse_values(kmcl_job *job, const kmcl_rows *rows, bool may_have_overflowed)
{
    const kmcl_cell cell = kmcl_find_first_invalid(job, rows, false);
    KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "the data has %s at row %zu, column %zu",
                  isnan(cell.value)     ? "NaN"
                  : may_have_overflowed ? "infinity, or a value too large for its precision,"
                                        : "infinity",
                  cell.row, cell.column);
}

static void refuse_weights(kmcl_job *job, const kmcl_rows *weights, bool may_have_overflowed)
{
    const kmcl_cell cell = kmcl_find_first_invalid(job, weights, true);
    KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "the weights have %s at row %zu, column 0",
                  isnan(cell.value)     ? "NaN"
                  : cell.value < 0      ? "a negative value"
                  : may_have_overflowed ? "infinity, or a value too large for float32,"
                                        : "infinity",
                  cell.row);
}

static void attach_weights(kmcl_job *job, kmcl_problem *problem, const kmcl_data *weights)
{
    const kmcl_rows *given = &weights->rows;
    if (weights->context != job->context)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "the weights and the data are on different contexts");
    if (given->count != problem->rows.count || given->features != 1)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                      "the weights are %zu x %zu, but one column of %zu rows is needed",
                      given->count, given->features, problem->rows.count);
    kmcl_rows column = problem->rows;
    column.features = 1;
    if (!kmcl_ok(job))
        return;
    column.values = kmcl_place(job, weights, (kmcl_scaling){}, &column);
    problem->rows.weights = column.values;
    problem->weight_range = kmcl_find_range(job, &column);
    const bool narrowed =
        weights->narrowed || (given->precision == KMCL_FLOAT64 && column.precision == KMCL_FLOAT32);
    if (!problem->weight_range.finite || problem->weight_range.negative)
        refuse_weights(job, &column, narrowed);
    if (problem->weight_range.zero)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "the weights are all zero%s",
                      narrowed ? " in float32" : "");
}

kmcl_problem kmcl_unchecked_problem(kmcl_job *job, const kmcl_data *data, kmcl_type precision,
                                    kmcl_scaling scaling, kmcl_link *link)
{
    kmcl_problem problem = {.rows = kmcl_shape_in_job(job, data, precision),
                            .may_have_overflowed = data->narrowed || scaling.offset,
                            .weight_range = {.top = 1}};
    problem.rows.values = kmcl_place(job, data, scaling, &problem.rows);
    kmcl_share_rows(job, link, &problem.rows);
    if (kmcl_total_rows(&problem.rows) == 0)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "data: there are no rows");
    return problem;
}

void kmcl_check_values(kmcl_job *job, kmcl_problem *problem)
{
    if (problem->is_checked)
        return;
    problem->is_checked = true;
    problem->value_range = kmcl_find_range(job, &problem->rows);
    if (!problem->value_range.finite)
        refuse_values(job, &problem->rows, problem->may_have_overflowed);
}

kmcl_problem kmcl_problem_create(kmcl_job *job, const kmcl_data *data, const kmcl_data *weights,
                                 kmcl_type precision, kmcl_scaling scaling, kmcl_metric metric,
                                 kmcl_link *link)
{
    kmcl_problem problem = kmcl_unchecked_problem(job, data, precision, scaling, link);
    kmcl_check_values(job, &problem);
    if (weights)
        attach_weights(job, &problem, weights);
    kmcl_apply_metric(job, &problem, metric);
    /* Now, since each rank plans for itself, and only some might ask for it. */
    if (kmcl_is_shared(&problem.rows) && kmcl_ok(job))
        kmcl_take_sample(job, &problem.rows, &problem.sample);
    return problem;
}

kmcl_rows kmcl_rows_of_buffer(const kmcl_rows *like, cl_mem *buffer, size_t count)
{
    return (kmcl_rows){.precision = like->precision,
                       .count = count,
                       .features = like->features,
                       .chunk_rows = kmcl_round_up(count, KMCL_ROW_BLOCK),
                       .chunks = 1,
                       .values = buffer};
}

int kmcl_potential_exponent(const kmcl_problem *problem, int top)
{
    /* Whatever float32 gives is inside already, and the kernels are faster with no factor. */
    const bool inside = problem->rows.precision == KMCL_FLOAT32 ||
                        (top >= LOWEST_POTENTIAL_TOP && top <= HIGHEST_POTENTIAL_TOP &&
                         2 * problem->value_range.bottom > -HIGHEST_POTENTIAL_TOP);
    return inside ? 0 : HIGHEST_POTENTIAL_TOP - top;
}

int kmcl_distance_top(const kmcl_problem *problem)
{
    return 2 * (problem->value_range.top + 1) + kmcl_bit_length(problem->rows.features);
}
