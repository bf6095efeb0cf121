/* Sifting (see sieve.cl) by a lower bound for each pair of a row and a centroid, after Elkan. Among
 * long rows, one bound for all other centroids seldom holds, but most of these do. Only the pairs
 * whose bounds fail are scored, one by one. */
#include "labeling/sketch_search_cpu.cl"

#define AT_ONCE 4
/* With a greater share of its pairs open, a row is scored faster by whole panels. */
#define MOST_OPEN(clusters) ((clusters) / 3)

/* Pair i is of sketches[i] and the centroid clusters[i]. */
INLINE void score_pairs(const search *s, global const int *const sketches[AT_ONCE],
                        global const uint *clusters, int *scores)
{
    global const int *centroids[AT_ONCE];
    ints sums[AT_ONCE];
    UNROLLED
    for (uint i = 0; i < AT_ONCE; i++) {
        centroids[i] = s->pairs.sketches + (size_t)clusters[i] * PAIRS;
        sums[i] = 0;
    }
    _Pragma("unroll 2")
    for (size_t first = 0; first < PAIRS; first += FLOAT_LANES) {
        UNROLLED
        for (uint i = 0; i < AT_ONCE; i++)
            sums[i] = add_pair_products(sums[i], LOAD(FLOAT_LANES, sketches[i] + first),
                                        LOAD(FLOAT_LANES, centroids[i] + first));
    }
    UNROLLED
    for (uint i = 0; i < AT_ONCE; i++) {
        global const int *bias =
            (global const int *)BIASES_AT(s->biases, clusters[i] / PANEL) + clusters[i] % PANEL;
        scores[i] = (FOLD(FLOAT_LANES, ADD, sums[i]) >> bias[PANEL]) + bias[0];
    }
}

/* A pair is open unless its bound is above this. */
INLINE short threshold_of(const search *s, float upper)
{
    return (short)LESSER(upper * s->scale / PAIR_UNIT + 1, (double)SHRT_MAX);
}

/* Lists a row's open pairs but its own, and returns how many there are. */
INLINE uint list_open_pairs(const search *s, uint row, uint own, short threshold, global uint *list)
{
    const pair_bounds *pairs = &s->pairs;
    global const ushort *stored = PAIR_BOUNDS_OF(pairs, row);
    uint count = 0;
    for (uint first = 0; first < pairs->clusters; first += 64) {
        const uint present = min(pairs->clusters - first, 64u);
        ulong open = 0;
        for (uint i = 0; i < present; i += 16) {
            const ushort16 left =
                LOAD(16, stored + first + i) - LOAD(16, pairs->travels + first + i);
            open |= true_of_16(CONVERT(int, 16, as_short16(left) <= threshold)) << i;
        }
        FOR_BITS (i, open & FIRST_BITS(present)) {
            list[count] = first + i;
            count += first + i != own;
        }
    }
    return count;
}

INLINE uint keep_open_pairs(const search *s, uint row, short threshold, global uint *list,
                            uint count)
{
    global const ushort *stored = PAIR_BOUNDS_OF(&s->pairs, row);
    uint kept = 0;
    ROLLED
    for (uint i = 0; i < count; i++) {
        const uint cluster = list[kept] = list[i];
        kept += (short)(stored[cluster] - s->pairs.travels[cluster]) <= threshold;
    }
    return kept;
}

INLINE void store_pair_bound(const search *s, uint row, uint cluster, ushort bound)
{
    PAIR_BOUNDS_OF(&s->pairs, row)[cluster] = bound + s->pairs.travels[cluster];
}

typedef struct {
    uint place;
    int score;
} least_pair;

/* Scores a row's list, which has room for padding, and renews those bounds. */
INLINE least_pair renew_pairs(const search *s, uint row, row_extent extent, global uint *list,
                              uint count)
{
    global const int *const x[AT_ONCE] = {sketch_of(s, row), sketch_of(s, row), sketch_of(s, row),
                                          sketch_of(s, row)};
    least_pair least = {0, INT_MAX};
    for (uint i = 0; i < AT_ONCE - 1; i++)
        list[count + i] = list[count - 1];
    for (uint first = 0; first < count; first += 16) {
        const uint present = min(count - first, 16u);
        int scores[16] = {0};
        ROLLED
        for (uint i = 0; i < present; i += AT_ONCE)
            score_pairs(s, x, list + first + i, scores + i);
        ushort bounds[16];
        STORE(16, pair_bounds_of(s, extent, LOAD(16, scores)), bounds);
        ROLLED
        for (uint i = 0; i < present; i++) {
            store_pair_bound(s, row, list[first + i], bounds[i]);
            least.place = scores[i] < least.score ? first + i : least.place;
            least.score = min(scores[i], least.score);
        }
    }
    return least;
}

INLINE float16 upper_bounds_of(const search *s, row_extent extent, int16 scores)
{
    return UPPER_BOUND(
        times(reach_of_score(extent, s->limits, CONVERT(float, 16, scores)), s->unit));
}

/* Finds the nearest among `own`, whose score and upper bound are known, and the listed centroids.
 */
INLINE uint nearest_of_pairs(const search *s, uint row, uint own, int score, global float *upper,
                             global uint *list, uint count)
{
    const row_extent extent = extent_in_all_lanes(s, row);
    const least_pair rival = renew_pairs(s, row, extent, list, count);
    uint nearest = own;
    if (rival.score < score) {
        nearest = list[rival.place];
        list[rival.place] = own;
        *upper = upper_bounds_of(s, extent, rival.score).s0;
    }
    count = keep_open_pairs(s, row, threshold_of(s, *upper), list, count);
    distance_value best = {INFINITY, INT_MAX};
    list[count] = nearest;
    ROLLED
    for (uint i = 0; count > 0 && i <= count; i++) {
        const distance_value distance =
            canonical_distance(ROW(s->rows, row), ROW(s->centroids, list[i]));
        if (comes_first(distance, list[i], best, nearest)) {
            best = distance;
            nearest = list[i];
        }
    }
    return nearest;
}

/* Up to BOUND_LANES rows from `first` on, whose upper bounds have been widened. Returns a bit for
 * each that needs a whole search. */
OUT_OF_LINE uint sift_pairs(const search *s, global label *known, global float *upper, uint first,
                            uint present)
{
#define LIST(r) ((global uint *)(s->scratch + (r) * s->pitch))
    global uint *owns = LIST(BOUND_LANES);
    global const int *x[BOUND_LANES + AT_ONCE];
    uint counts[BOUND_LANES], places[BOUND_LANES], active = 0;
    float squares[BOUND_LANES] = {0}, radii[BOUND_LANES] = {0};
    ROLLED
    for (uint r = 0; r < present; r++) {
        const uint row = first + r;
        counts[active] =
            list_open_pairs(s, row, known[row], threshold_of(s, upper[r]), LIST(active));
        if (counts[active] == 0)
            continue;
        prefetch_start(sketch_of(s, row), SKETCH_BYTES);
        x[active] = sketch_of(s, row);
        owns[active] = known[row];
        squares[active] = s->extents[row].x;
        radii[active] = s->extents[row].y;
        places[active++] = r;
    }
    if (active == 0)
        return 0;

    int scores[BOUND_LANES] = {0};
    for (uint i = active; i % AT_ONCE; i++) {
        x[i] = x[0];
        owns[i] = owns[0];
    }
    ROLLED
    for (uint i = 0; i < active; i += AT_ONCE)
        score_pairs(s, x + i, owns + i, scores + i);
    const row_extent extents = extent_of(LOAD(16, squares), LOAD(16, radii));
    float tight[BOUND_LANES];
    ushort own_bounds[BOUND_LANES];
    STORE(16, upper_bounds_of(s, extents, LOAD(16, scores)), tight);
    STORE(16, pair_bounds_of(s, extents, LOAD(16, scores)), own_bounds);

    uint failed = 0;
    ROLLED
    for (uint i = 0; i < active; i++) {
        const uint r = places[i], row = first + r;
        upper[r] = LESSER(tight[i], upper[r]);
        store_pair_bound(s, row, owns[i], own_bounds[i]);
        const uint count = keep_open_pairs(s, row, threshold_of(s, upper[r]), LIST(i), counts[i]);
        if (count > MOST_OPEN(s->pairs.clusters))
            failed |= 1u << r;
        else if (count > 0)
            known[row] = nearest_of_pairs(s, row, owns[i], scores[i], upper + r, LIST(i), count);
    }
    return failed;
}
