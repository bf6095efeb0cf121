/* Labeling by sketches (see sketch.cl) on a CPU. A work-item owns runs of tiles. It scores
 * BATCH_ROWS rows against all centroids into its own scratch, one centroid to a lane, and gives the
 * canonical distance only to those that the bound leaves. Most rows have just one. */
#define BOUND_LANES 16
#include "labeling/cpu_tile.cl"
#include "labeling/sketch_bounds.cl"

#define PANEL_VECTORS (PANEL / FLOAT_LANES)
#define BLOCK_ROWS (FLOAT_LANES == 16 && PANEL_VECTORS <= 2 ? 8 : 4)
#define PAIRS (SKETCH_PITCH / 2)
#define UNSET UINT_MAX

typedef VECTOR(int, FLOAT_LANES) ints;

#if X86 && FLOAT_LANES == 16 && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define MULTIPLY_PAIRS __builtin_ia32_pmaddwd512
#define SIGN_BITS(v) __builtin_ia32_cvtd2mask512(v)
#elif X86 && FLOAT_LANES == 8 && defined(__AVX2__)
#define MULTIPLY_PAIRS __builtin_ia32_pmaddwd256
#define SIGN_BITS(v) __builtin_ia32_movmskps256(as_float8(v))
#elif X86 && FLOAT_LANES == 4
#define MULTIPLY_PAIRS __builtin_ia32_pmaddwd128
#define SIGN_BITS(v) __builtin_ia32_movmskps(as_float4(v))
#endif

/* Each lane of `a` and `b` holds two shorts. */
INLINE ints add_pair_products(ints sum, ints a, ints b)
{
#if defined(MULTIPLY_PAIRS) && FLOAT_LANES == 16 && HAS_VNNI
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#elif defined(MULTIPLY_PAIRS)
    typedef short shorts __attribute__((ext_vector_type(2 * FLOAT_LANES)));
    return sum + MULTIPLY_PAIRS(__builtin_astype(a, shorts), __builtin_astype(b, shorts));
#else
    return sum + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
#endif
}

INLINE ulong true_lanes(ints comparison)
{
#ifdef SIGN_BITS
    return SIGN_BITS(comparison);
#else
    const int bits[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                          256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const ints set = comparison & LOAD(FLOAT_LANES, bits);
    return FOLD(FLOAT_LANES, OR, set);
#endif
}

/* BLOCK_ROWS rows against one panel, in registers. `pitch` is the vectors in a row of scores. */
INLINE void score_block(global const int *sketches, global const ints *panel,
                        global const ints *biases, global ints *scores, uint pitch, ints *least)
{
    ints sums[BLOCK_ROWS][PANEL_VECTORS];
    UNROLLED
    for (uint r = 0; r < BLOCK_ROWS; r++) {
        UNROLLED
        for (uint v = 0; v < PANEL_VECTORS; v++)
            sums[r][v] = biases[v];
    }
    _Pragma("unroll 2")
    for (size_t pair = 0; pair < DIVIDE_UP(SKETCH_WIDTH, 2); pair++) {
        UNROLLED
        for (uint r = 0; r < BLOCK_ROWS; r++) {
            const ints x = sketches[r * PAIRS + pair];
            UNROLLED
            for (uint v = 0; v < PANEL_VECTORS; v++)
                sums[r][v] = add_pair_products(sums[r][v], x, panel[pair * PANEL_VECTORS + v]);
        }
    }
    UNROLLED
    for (uint r = 0; r < BLOCK_ROWS; r++) {
        ints lowest = least[r];
        UNROLLED
        for (uint v = 0; v < PANEL_VECTORS; v++) {
            scores[r * pitch + v] = sums[r][v];
            lowest = min(lowest, sums[r][v]);
        }
        least[r] = lowest;
    }
}

/* A bit for each of a panel's scores that is at most `limit`. */
INLINE ulong hits_in(global const ints *scores, int limit)
{
    ulong hits = 0;
    UNROLLED
    for (uint v = 0; v < PANEL_VECTORS; v++)
        hits |= true_lanes(scores[v] <= limit) << v * FLOAT_LANES;
    return hits;
}

/* Lane r of the result is the least lane of v[r]: neighbouring lanes of two vectors are folded
 * into one, again and again. */
INLINE int16 least_of_each(const ints v[BOUND_LANES])
{
    ints folded[BOUND_LANES];
    UNROLLED
    for (uint r = 0; r < BOUND_LANES; r++)
        folded[r] = v[r];
    UNROLLED
    for (uint left = BOUND_LANES / 2; left >= BOUND_LANES / FLOAT_LANES; left /= 2) {
        UNROLLED
        for (uint r = 0; r < left; r++)
            folded[r] = min((ints)(folded[2 * r].even, folded[2 * r + 1].even),
                            (ints)(folded[2 * r].odd, folded[2 * r + 1].odd));
    }
    return LOAD(16, (const int *)folded);
}

typedef struct {
    global const real *centroids;
    uint panels;
    centroid_limits limits;
    double scale;
    uint pitch;
} search;

/* The nearest of the centroids whose score is at most `limit`. `nearest` is one of them, at
 * distance `best`, or UNSET. */
INLINE uint settle(const search *s, global const real *x, global const ints *scores, int limit,
                   uint nearest, distance_value best)
{
    const uint guess = nearest;
    bool measured = guess != UNSET;
    for (uint panel = 0; panel < s->panels; panel++)
        for (ulong hits = hits_in(scores + panel * PANEL_VECTORS, limit); hits; hits &= hits - 1) {
            const uint cluster = panel * PANEL + lowest_bit(hits);
            if (nearest == UNSET || cluster == guess) {
                nearest = nearest == UNSET ? cluster : nearest;
                continue;
            }
            if (!measured)
                best = canonical_distance(x, ROW(s->centroids, nearest));
            measured = true;
            const distance_value distance = canonical_distance(x, ROW(s->centroids, cluster));
            if (comes_first(distance, cluster, best, nearest)) {
                best = distance;
                nearest = cluster;
            }
        }
    return nearest;
}

INLINE uint first_with_score(global const ints *scores, int score)
{
    for (uint panel = 0;; panel++) {
        const ulong hits = hits_in(scores + panel * PANEL_VECTORS, score);
        if (hits)
            return panel * PANEL + lowest_bit(hits);
    }
}

/* Labels `present` of BOUND_LANES rows from their scores. */
INLINE void decide(const search *s, global const real *rows, uint present,
                   global const float *extents, global const ints *scores, const ints *least,
                   label *nearest)
{
    const float16 early = LOAD(16, extents), late = LOAD(16, extents + 16);
    const row_extent extent =
        extent_of((float16)(early.even, late.even), (float16)(early.odd, late.odd));
    int lowest[BOUND_LANES], limit[BOUND_LANES];
    float reach[BOUND_LANES];
    uint guess[BOUND_LANES];
    distance_value distance[BOUND_LANES];
    const int16 lowest_scores = least_of_each(least);
    const float16 reaches = reach_of_score(extent, s->limits, CONVERT(float, 16, lowest_scores));
    const int16 unbounded = reaches == INFINITY;
    STORE(16, lowest_scores, lowest);
    STORE(16, reaches, reach);
    STORE(16, (uint16)UNSET, guess);
    if (FOLD(16, OR, unbounded)) {
        ROLLED
        for (uint r = 0; r < present; r++)
            if (reach[r] == INFINITY) {
                guess[r] = first_with_score(scores + r * s->pitch, lowest[r]);
                distance[r] = canonical_distance(ROW(rows, r), ROW(s->centroids, guess[r]));
                reach[r] = reach_of_distance(distance[r], s->scale);
            }
    }
    STORE(16, CONVERT(int, 16, score_limit(extent, s->limits, LOAD(16, reach))), limit);
    ROLLED
    for (uint r = 0; r < present; r++)
        nearest[r] =
            settle(s, ROW(rows, r), scores + r * s->pitch, limit[r], guess[r], distance[r]);
}

KERNEL label_by_sketch(global const real *rows, uint count, global const real *centroids,
                       uint panel_count, global const int *sketches, global const float *extents,
                       global const ints *panels, global const ints *biases,
                       global const centroid_extents *largest, double scale,
                       global ints *all_scores, uint pitch, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    const search s = {centroids, panel_count, limits_of(largest), scale, pitch};
    global ints *scores = all_scores + (size_t)ITEM * BATCH_ROWS * pitch;
    /* Fetched while scoring: the rows, where each will get a canonical distance, or else the next
     * sketches. */
    const uint lines_per_block = DIVIDE_UP(
        BLOCK_ROWS * (PROJECTED ? FEATURES * REAL_BYTES : 2 * SKETCH_PITCH), 64 * panel_count);
    label nearest[TILE_ROWS] = {0};
    late_tile late = {0};
    const uint tiles = DIVIDE_UP(count, TILE_ROWS);
    const share mine = share_of(tiles, ITEM, ITEMS, LONGEST_TILE_RUN);
    FOR_SHARE (tile, tiles, mine) {
        const uint first = tile * TILE_ROWS;
        const uint present = min(count - first, (uint)TILE_ROWS);
        for (uint batch = 0; batch < present; batch += BATCH_ROWS) {
            const uint batch_rows = min(present - batch, (uint)BATCH_ROWS);
            ints least[BATCH_ROWS];
            for (uint r = 0; r < BATCH_ROWS; r++)
                least[r] = INT_MAX;
            global const char *ahead =
                PROJECTED ? (global const char *)ROW(rows, first + batch)
                          : (global const char *)(sketches +
                                                  (size_t)(first + batch + 2 * BATCH_ROWS) * PAIRS);
            for (uint panel = 0; panel < panel_count; panel++) {
                ROLLED
                for (uint r = 0; r < batch_rows; r += BLOCK_ROWS) {
                    for (uint line = 0; line < lines_per_block; line++, ahead += 64)
                        PREFETCH(ahead);
                    score_block(sketches + (size_t)(first + batch + r) * PAIRS,
                                panels + (size_t)panel * PAIRS * PANEL_VECTORS,
                                biases + panel * PANEL_VECTORS,
                                scores + r * pitch + panel * PANEL_VECTORS, pitch, least + r);
                }
            }
            ROLLED
            for (uint r = 0; r < batch_rows; r += BOUND_LANES)
                decide(&s, ROW(rows, first + batch + r), min(batch_rows - r, (uint)BOUND_LANES),
                       extents + 2 * (size_t)(first + batch + r), scores + r * pitch, least + r,
                       nearest + batch + r);
        }
        commit_tile(&out, rows, first, present, nearest, PROJECTED, &late);
    }
    finish_tile(&out, rows, &late);
    CLOSE_SINK(out);
}
