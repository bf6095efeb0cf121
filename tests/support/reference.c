#include "reference.h"

#include "exact.h"
#include "scope.h"

#include <math.h>

constexpr int LANES = 16;
constexpr int CHAIN_SPAN = 16 * LANES;

/* The same bytes as libm's fma(), but fast enough for the widest test. */
#if defined(__x86_64__) && !defined(__clang__)
#define WITH_HARDWARE_FMA [[gnu::target_clones("fma", "default")]]
#else
#define WITH_HARDWARE_FMA
#endif

#define REAL float
#define FMA fmaf
#define NAME(name) name##_float32
#define TINY 0x1p-108f
#define TINY_SHIFT 100
#define INFINITE_SHIFT 80
#include "distance_template.h"

#define REAL double
#define FMA fma
#define NAME(name) name##_float64
#define TINY 0x1p-900
#define TINY_SHIFT 600
#define INFINITE_SHIFT 600
#include "distance_template.h"

distance reference_distance(matrix data, size_t row, matrix centroids, size_t cluster)
{
    const void *x = matrix_rows(data, row, 1).values;
    const void *c = matrix_rows(centroids, cluster, 1).values;
    return data.type == KMCL_FLOAT32 ? distance_float32(x, c, data.columns)
                                     : distance_float64(x, c, data.columns);
}

bool reference_nearer(distance a, distance b)
{
    return a.shift != b.shift ? a.shift < b.shift : a.value < b.value;
}

void reference_label_rows(problem task, outcome *state, distance *distances)
{
    for (size_t row = 0; row < task.data.rows; row++) {
        for (size_t cluster = 0; cluster < state->centroids.rows; cluster++) {
            const distance found = reference_distance(task.data, row, state->centroids, cluster);
            if (cluster == 0 || reference_nearer(found, distances[row])) {
                distances[row] = found;
                state->labels[row] = (int32_t)cluster;
            }
        }
    }
}

/* Lists a cluster's rows, and returns its mass. */
static exact gather(problem task, const outcome *state, size_t cluster, size_t *rows, size_t *count)
{
    exact mass = {};
    *count = 0;
    for (size_t row = 0; row < task.data.rows; row++) {
        if (state->labels[row] == (int32_t)cluster) {
            rows[(*count)++] = row;
            exact_add(&mass, weight_of(task, row), 1, 0);
        }
    }
    return mass;
}

void reference_weigh_clusters(problem task, outcome *state)
{
    size_t *rows = scoped_array(task.data.rows, sizeof(size_t));
    state->clusters_in_use = 0;
    for (size_t cluster = 0, count = 0; cluster < state->centroids.rows; cluster++) {
        state->masses[cluster] = exact_rounded(gather(task, state, cluster, rows, &count));
        state->clusters_in_use += state->masses[cluster] > 0;
    }
}

void reference_refill_empty_clusters(problem task, outcome *state, distance *distances)
{
    for (size_t cluster = 0; cluster < state->centroids.rows; cluster++) {
        if (state->masses[cluster] > 0)
            continue;
        size_t farthest = SIZE_MAX;
        for (size_t row = 0; row < task.data.rows; row++)
            if (weight_of(task, row) > 0 && distances[row].value > 0 &&
                (farthest == SIZE_MAX || reference_nearer(distances[farthest], distances[row])))
                farthest = row;
        if (farthest == SIZE_MAX)
            return;
        state->labels[farthest] = (int32_t)cluster;
        distances[farthest].value = 0;
    }
}

static double divide(leading_bits sum, leading_bits mass)
{
    if (sum.sign == 0)
        return 0;
    const double q = sum.high / mass.high;
    const double r = fma(-q, mass.low, fma(-q, mass.high, sum.high) + sum.low);
    return sum.sign * ldexp(q + r / mass.high, sum.exponent - mass.exponent);
}

bool reference_move_centroids(problem task, outcome *state)
{
    size_t *rows = scoped_array(task.data.rows, sizeof(size_t));
    bool moved = false;
    for (size_t cluster = 0, count = 0; cluster < state->centroids.rows; cluster++) {
        const leading_bits mass = exact_leading_bits(gather(task, state, cluster, rows, &count));
        for (size_t j = 0; mass.sign && j < task.data.columns; j++) {
            exact sum = {};
            for (size_t i = 0; i < count; i++)
                exact_add(&sum, weight_of(task, rows[i]), matrix_at(task.data, rows[i], j), 0);
            const double before = matrix_at(state->centroids, cluster, j);
            matrix_set(state->centroids, cluster, j, divide(exact_leading_bits(sum), mass));
            moved |= matrix_at(state->centroids, cluster, j) != before;
        }
    }
    return moved;
}

static double inertia_term(double weight, distance found)
{
    exact term = {};
    exact_add(&term, weight, found.value, found.shift);
    return exact_rounded(term);
}

double reference_inertia(problem task, const distance *distances)
{
    double *terms = scoped_array(task.data.rows, sizeof(double));
    double largest = 0;
    for (size_t row = 0; row < task.data.rows; row++) {
        terms[row] = inertia_term(weight_of(task, row), distances[row]);
        largest = fmax(largest, terms[row]);
    }
    if (largest == 0 || isinf(largest))
        return largest;
    const int cut = 32 * ((int)floor(ilogb(largest) / 32.0) - 3);
    exact sum = {};
    for (size_t row = 0; row < task.data.rows; row++)
        exact_add(&sum, floor(ldexp(terms[row], -cut)), 1, cut);
    return exact_rounded(sum);
}

outcome reference_fit(problem task, size_t max_iter)
{
    outcome state = outcome_create(task.data.rows, matrix_convert(task.start, task.data.type));
    distance *distances = scoped_array(task.data.rows, sizeof(distance));
    for (;;) {
        reference_label_rows(task, &state, distances);
        reference_weigh_clusters(task, &state);
        if (state.converged || state.iterations == max_iter)
            break;
        reference_refill_empty_clusters(task, &state, distances);
        state.converged = !reference_move_centroids(task, &state);
        state.iterations++;
    }
    state.inertia = reference_inertia(task, distances);
    return state;
}

outcome reference_assign(problem task)
{
    return reference_fit(task, 0);
}
