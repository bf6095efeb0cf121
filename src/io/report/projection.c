#include "io/report/projection.h"

#include "base/sizes.h"
#include "io/memory.h"
#include "io/random.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* These bound the cost at a few milliseconds. A picture needs no more accuracy than that buys. */
constexpr int MOST_VALUES = 200000;
constexpr int LEAST_ROWS = 8;
constexpr int MOST_PRODUCTS = 4000000;
constexpr int LEAST_ROUNDS = 4;
constexpr int MOST_ROUNDS = 100;

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += a[j] * b[j];
    return sum;
}

static void add_multiple(double *to, double factor, const double *from, size_t count)
{
    for (size_t j = 0; j < count; j++)
        to[j] += factor * from[j];
}

/* Power iteration. Takes the axis out of the rows, and returns the sum of squares along it. */
static double extract_axis(double *rows, size_t count, size_t features, double *axis)
{
    const size_t rounds =
        kmcl_clamp(MOST_PRODUCTS / (count * features + 1), LEAST_ROUNDS, MOST_ROUNDS);
    double *next = allocate(features, sizeof(double));
    for (size_t j = 0; j < features; j++)
        axis[j] = uniform(j);
    for (size_t round = 0; round < rounds; round++) {
        memset(next, 0, features * sizeof(double));
        for (const double *row = rows; row < rows + count * features; row += features)
            add_multiple(next, dot(row, axis, features), row, features);
        const double length = sqrt(dot(next, next, features));
        for (size_t j = 0; j < features; j++)
            axis[j] = length > DBL_EPSILON * DBL_EPSILON ? next[j] / length : 0;
    }
    free(next);

    double squares = 0;
    for (double *row = rows; row < rows + count * features; row += features) {
        const double along = dot(row, axis, features);
        add_multiple(row, -along, axis, features);
        squares += along * along;
    }
    return squares;
}

static void find_principal_axes(projection *plane, const matrix *sample, const moments *columns,
                                kmcl_scaling scaling)
{
    const size_t features = plane->features;
    const matrix fewer = matrix_sample(sample, kmcl_max(LEAST_ROWS, MOST_VALUES / features));
    const size_t count = fewer.layout.rows;
    double *rows = (double *)fewer.values;

    /* In units of the widest column, no square overflows. */
    double widest = DBL_MIN;
    for (size_t j = 0; j < features; j++) {
        plane->origin[j] = columns->mean[j];
        widest = fmax(widest, columns->deviation[j] / (scaling.scale ? scaling.scale[j] : 1));
    }
    for (double *row = rows; row < rows + count * features; row += features)
        for (size_t j = 0; j < features; j++)
            row[j] = (row[j] - plane->origin[j]) / (scaling.scale ? scaling.scale[j] : 1) / widest;

    const double total = dot(rows, rows, count * features);
    for (int a = 0; a < 2; a++) {
        const double squares = extract_axis(rows, count, features, plane->axes[a]);
        plane->shares[a] = total > 0 ? squares / total : 0;
        for (size_t j = 0; j < features && scaling.scale; j++)
            plane->axes[a][j] /= scaling.scale[j];
    }
    free(rows);
}

projection projection_find(const matrix *sample, const moments *columns, kmcl_scaling scaling)
{
    const size_t features = sample->layout.columns;
    projection plane = {
        .features = features,
        .origin = allocate(features, sizeof(double)),
        .axes = {allocate(features, sizeof(double)), allocate(features, sizeof(double))},
    };
    if (features > 2)
        find_principal_axes(&plane, sample, columns, scaling);
    else
        for (size_t j = 0; j < features; j++)
            plane.axes[j][j] = 1;
    return plane;
}

void projection_free(projection *plane)
{
    free(plane->origin);
    free(plane->axes[0]);
    free(plane->axes[1]);
}

void project(const projection *plane, const double *row, double point[2])
{
    double x = 0, y = 0;
    for (size_t j = 0; j < plane->features; j++) {
        x += plane->axes[0][j] * (row[j] - plane->origin[j]);
        y += plane->axes[1][j] * (row[j] - plane->origin[j]);
    }
    point[0] = x;
    point[1] = y;
}
