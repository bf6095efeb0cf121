#include "io/moments.h"

#include "base/parallel.h"
#include "io/memory.h"
#include "io/ranks.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum quantity {
    LARGEST,
    SUM,
    SQUARES
} quantity;

/* Values enter as x * factor - origin, where the factor is the power of two that keeps squares
 * from overflowing. */
typedef struct pass {
    const matrix *array;
    quantity wanted;
    double *factor, *origin;
    double *partial; /* per slice and column */
    bool over_ranks;
    stretch slices; /* those that this process adds up */
    kmcl_status status;
} pass;

static void add_slice(void *shared, [[maybe_unused]] size_t worker, size_t index)
{
    const pass *run = shared;
    const size_t columns = run->array->layout.columns, slice = run->slices.first + index;
    const size_t end = matrix_slice_start(run->array, slice + 1);
    double *row = allocate(columns, sizeof(double)), *total = allocate(columns, sizeof(double));
    for (size_t i = matrix_slice_start(run->array, slice); i < end; i++) {
        matrix_row(run->array, i, row);
        for (size_t j = 0; j < columns; j++) {
            const double value = row[j] * run->factor[j] - run->origin[j];
            if (run->wanted == LARGEST)
                total[j] = fabs(row[j]) > total[j] ? fabs(row[j]) : total[j];
            else
                total[j] += run->wanted == SUM ? value : value * value;
        }
    }
    memcpy(run->partial + slice * columns, total, columns * sizeof(double));
    free(total);
    free(row);
}

static void reduce(pass *run, quantity wanted, double *total)
{
    const size_t slices = matrix_slices(run->array), columns = run->array->layout.columns;
    run->wanted = wanted;
    run->partial = allocate(slices * columns, sizeof(double));
    run->slices = run->over_ranks ? own_share(slices) : (stretch){0, slices};
    kmcl_parallel_for(run->slices.count, add_slice, run);
    if (run->over_ranks)
        run->status = ranks_sum(run->partial, slices * columns);
    for (size_t slice = 0; slice < slices; slice++)
        for (size_t j = 0; j < columns; j++) {
            const double so_far = slice ? total[j] : 0, part = run->partial[slice * columns + j];
            total[j] = wanted == LARGEST ? fmax(so_far, part) : so_far + part;
        }
    free(run->partial);
}

static kmcl_status measure(const matrix *array, bool over_ranks, moments *found)
{
    const size_t columns = array->layout.columns;
    const double rows = (double)array->layout.rows;
    double *mean = allocate(columns, sizeof(double)), *total = allocate(columns, sizeof(double));
    pass run = {.array = array,
                .factor = allocate(columns, sizeof(double)),
                .origin = mean,
                .over_ranks = over_ranks};

    reduce(&run, LARGEST, total);
    for (size_t j = 0; j < columns; j++) {
        run.factor[j] = ldexp(1, -ilogb(fmax(total[j], DBL_MIN)));
        mean[j] = matrix_at(array, 0, j) * run.factor[j];
    }
    reduce(&run, SUM, total);
    for (size_t j = 0; j < columns; j++)
        mean[j] += total[j] / rows;
    reduce(&run, SQUARES, total);
    for (size_t j = 0; j < columns; j++) {
        mean[j] /= run.factor[j];
        total[j] = sqrt(total[j] / rows) / run.factor[j];
    }
    free(run.factor);
    *found = (moments){.mean = mean, .deviation = total};
    return run.status;
}

moments moments_of(const matrix *array)
{
    moments columns;
    measure(array, false, &columns);
    return columns;
}

kmcl_status moments_over_ranks(const matrix *array, moments *columns)
{
    return measure(array, true, columns);
}

void moments_free(moments *columns)
{
    free(columns->mean);
    free(columns->deviation);
    *columns = (moments){};
}
