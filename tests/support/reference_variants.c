#include "reference_variants.h"

#include "scope.h"

#include <math.h>
#include <string.h>

constexpr int PARTS = 8;
constexpr int PATIENCE = 8;
constexpr int FORGETTING = 8;
constexpr int LEAST_SEEN = 2;
constexpr int BATCH_STREAM = 3;

static bool is_blank(matrix m, size_t row)
{
    for (size_t j = 0; j < m.columns; j++)
        if (matrix_at(m, row, j) != 0)
            return false;
    return true;
}

static void copy_row(matrix from, size_t row, matrix to, size_t place)
{
    const matrix source = matrix_rows(from, row, 1);
    memcpy(matrix_rows(to, place, 1).values, source.values, matrix_bytes(source));
}

static void normalise_row(matrix m, size_t row)
{
    double largest = 0x1p-1022;
    for (size_t j = 0; j < m.columns; j++)
        largest = fmax(largest, fabs(matrix_at(m, row, j)));
    const double scale = ldexp(1, -ilogb(fmin(largest, 0x1p1022)));
    double sums[PARTS] = {};
    for (size_t j = 0; j < m.columns; j++) {
        const double scaled = matrix_at(m, row, j) * scale;
        sums[j % PARTS] = fma(scaled, scaled, sums[j % PARTS]);
    }
    for (size_t half = PARTS / 2; half > 0; half /= 2)
        for (size_t i = 0; i < half; i++)
            sums[i] += sums[half + i];
    const double tolerance = m.type == KMCL_FLOAT32 ? 0x1p-20 : (double)(m.columns + 32) * 0x1p-53;
    if (sums[0] == 0 || fabs(sums[0] / scale / scale - 1) <= tolerance)
        return;
    for (size_t j = 0; j < m.columns; j++)
        matrix_set(m, row, j, matrix_at(m, row, j) * scale / sqrt(sums[0]));
}

static matrix normalised(matrix m, kmcl_type type)
{
    m = matrix_convert(m, type);
    for (size_t row = 0; row < m.rows; row++)
        normalise_row(m, row);
    return m;
}

static void normalise_means(matrix before, matrix means)
{
    for (size_t cluster = 0; cluster < means.rows; cluster++)
        if (is_blank(means, cluster))
            copy_row(before, cluster, means, cluster);
        else
            normalise_row(means, cluster);
}

/* The problem that the loop sees, with a start of its own. */
static problem prepared(problem task, bool cosine)
{
    const kmcl_type type = task.data.type;
    if (!cosine)
        return (problem){task.data, matrix_convert(task.start, type), task.weights, {}};
    const matrix weights = matrix_zeros(type, task.data.rows, 1);
    bool weighted = task.weights.values != nullptr;
    for (size_t row = 0; row < task.data.rows; row++) {
        matrix_set(weights, row, 0, is_blank(task.data, row) ? 0 : weight_of(task, row));
        weighted |= is_blank(task.data, row);
    }
    return (problem){.data = normalised(task.data, type),
                     .start = normalised(task.start, type),
                     .weights = weighted ? weights : (matrix){}};
}

static outcome reported(problem task, variant kind, outcome state)
{
    for (size_t row = 0; kind.cosine && !kind.max_cluster_size && row < task.data.rows; row++)
        if (is_blank(task.data, row))
            state.labels[row] = 0;
    state.inertia /= kind.cosine ? 2 : 1;
    return state;
}

typedef struct offer {
    size_t to;
    distance apart;
    double regret;
} offer;

static double weighed(problem task, size_t row, distance apart)
{
    return ldexp(weight_of(task, row) * apart.value, apart.shift);
}

static offer offer_of(problem task, matrix centroids, size_t row, distance own, const size_t *sizes,
                      size_t cap)
{
    offer best = {.to = SIZE_MAX};
    for (size_t cluster = 0; cluster < centroids.rows; cluster++) {
        const distance apart = reference_distance(task.data, row, centroids, cluster);
        if (sizes[cluster] < cap && (best.to == SIZE_MAX || reference_nearer(apart, best.apart)))
            best = (offer){cluster, apart, weighed(task, row, apart) - weighed(task, row, own)};
    }
    return best;
}

/* Returns whether any row moved. */
static bool shed_once(problem task, outcome *state, distance *distances, size_t cap)
{
    const size_t rows = task.data.rows;
    size_t *sizes = scoped_array(state->centroids.rows, sizeof *sizes);
    offer *offers = scoped_array(rows, sizeof *offers);
    for (size_t row = 0; row < rows; row++)
        sizes[state->labels[row]]++;
    for (size_t row = 0; row < rows; row++)
        if (sizes[state->labels[row]] > cap)
            offers[row] = offer_of(task, state->centroids, row, distances[row], sizes, cap);
    bool moved = false;
    for (size_t cluster = 0; cluster < state->centroids.rows; cluster++) {
        for (size_t size = sizes[cluster]; size > cap; size--, moved = true) {
            size_t cheapest = SIZE_MAX;
            for (size_t row = 0; row < rows; row++)
                if (state->labels[row] == (int32_t)cluster &&
                    (cheapest == SIZE_MAX || offers[row].regret < offers[cheapest].regret))
                    cheapest = row;
            state->labels[cheapest] = (int32_t)offers[cheapest].to;
            distances[cheapest] = offers[cheapest].apart;
        }
    }
    return moved;
}

static outcome labeled(problem task, matrix centroids, size_t cap, distance *distances)
{
    outcome state = outcome_create(task.data.rows, matrix_convert(centroids, centroids.type));
    reference_label_rows(task, &state, distances);
    while (cap && shed_once(task, &state, distances, cap)) {
    }
    reference_weigh_clusters(task, &state);
    state.inertia = reference_inertia(task, distances);
    return state;
}

/* Replaces the state's centroids. */
static void find_means(problem task, bool cosine, outcome *state)
{
    const matrix before = matrix_convert(state->centroids, task.data.type);
    reference_move_centroids(task, state);
    if (cosine)
        normalise_means(before, state->centroids);
}

static bool differ(matrix a, matrix b)
{
    for (size_t i = 0; i < a.rows * a.columns; i++)
        if (matrix_at(a, 0, i) != matrix_at(b, 0, i))
            return true;
    return false;
}

static outcome iterate(problem task, variant kind, size_t max_iter)
{
    const size_t cap = kind.max_cluster_size;
    distance *distances = scoped_array(task.data.rows, sizeof *distances);
    matrix centroids = task.start;
    matrix best = centroids;
    double lowest = INFINITY;
    bool converged = false;
    for (size_t iterations = 0, since_best = 0;; iterations++) {
        outcome state = labeled(task, centroids, cap, distances);
        since_best++;
        if (!cap || state.inertia < lowest) {
            best = centroids;
            lowest = state.inertia;
            since_best = 0;
        }
        if (converged || iterations == max_iter) {
            state = labeled(task, best, cap, distances);
            state.iterations = iterations;
            state.converged = converged;
            return state;
        }
        reference_refill_empty_clusters(task, &state, distances);
        find_means(task, kind.cosine, &state);
        converged = !differ(centroids, state.centroids) || since_best >= PATIENCE;
        centroids = state.centroids;
    }
}

/* Changes the batch's start. */
static void absorb(problem batch, bool cosine, double *seen)
{
    const matrix centroids = batch.start;
    outcome state = labeled(batch, centroids, 0, scoped_array(batch.data.rows, sizeof(distance)));
    find_means(batch, cosine, &state);
    for (size_t cluster = 0; cluster < centroids.rows; cluster++) {
        seen[cluster] += state.masses[cluster];
        const double rate = state.masses[cluster] > 0 ? state.masses[cluster] / seen[cluster] : 0;
        for (size_t j = 0; j < centroids.columns; j++) {
            const double before = matrix_at(centroids, cluster, j);
            const double mean = matrix_at(state.centroids, cluster, j);
            const double blended = rate * mean + (1 - rate) * before;
            const double low = fmin(before, mean);
            const double high = fmax(before, mean);
            matrix_set(state.centroids, cluster, j,
                       blended < low    ? low
                       : blended > high ? high
                                        : blended);
        }
    }
    if (cosine)
        normalise_means(centroids, state.centroids);
    memcpy(centroids.values, state.centroids.values, matrix_bytes(centroids));
}

/* Number `counter` of SplitMix64 from `key`. */
static uint64_t random_at(uint64_t key, uint64_t counter)
{
    uint64_t bits = key + (counter + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static matrix draw_batch(problem task, size_t size, uint64_t key)
{
    double heaviest = 0;
    for (size_t row = 0; row < task.data.rows; row++)
        heaviest = fmax(heaviest, weight_of(task, row));
    const int exponent = 60 - ilogb((double)task.data.rows) - ilogb(heaviest);
    uint64_t *tickets = scoped_array(task.data.rows, sizeof *tickets);
    uint64_t total = 0;
    for (size_t row = 0; row < task.data.rows; row++)
        total += tickets[row] = (uint64_t)ldexp(weight_of(task, row), exponent);
    const matrix batch = matrix_zeros(task.data.type, size, task.data.columns);
    for (size_t i = 0; i < size; i++) {
        uint64_t ticket = (uint64_t)((unsigned __int128)random_at(key, i) * total >> 64);
        size_t row = 0;
        while (ticket >= tickets[row])
            ticket -= tickets[row++];
        copy_row(task.data, row, batch, i);
    }
    return batch;
}

outcome reference_variant_fit(problem task, variant kind, size_t max_iter)
{
    task = prepared(task, kind.cosine);
    double *seen = scoped_array(task.start.rows, sizeof *seen);
    const uint64_t key = random_at(random_at(kind.seed, BATCH_STREAM), 0);
    for (size_t step = 0; step < kind.batches; step++) {
        for (size_t cluster = 0; cluster < task.start.rows; cluster++)
            seen[cluster] =
                fmax(LEAST_SEEN, seen[cluster] * ((double)step / (double)(step + FORGETTING)));
        const matrix batch = draw_batch(task, kind.batch_size, random_at(key, step));
        absorb((problem){.data = batch, .start = task.start}, kind.cosine, seen);
    }
    return reported(task, kind, iterate(task, kind, kind.batches ? 1 : max_iter));
}

outcome reference_partial_fit(problem task, bool cosine, double *seen)
{
    const variant kind = {.cosine = cosine};
    task = prepared(task, cosine);
    absorb(task, cosine, seen);
    outcome state = iterate(task, kind, 0);
    state.iterations = 1;
    return reported(task, kind, state);
}
