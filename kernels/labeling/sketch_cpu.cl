/* Labeling by sketches (see sketch.cl) on a CPU. A work-item owns runs of tiles. It scores
 * BATCH_ROWS rows against all centroids into its own scratch, one centroid to a lane, and gives the
 * canonical distance only to those that the bound leaves. Most rows have just one. */
#include "labeling/cpu_tile.cl"
#include "labeling/scores_cpu.cl"

#define UNSET UINT_MAX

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
    global const ints *coordinates, *biases;
    uint panels;
    centroid_limits limits;
    double scale;
    size_t pitch;
} search;

/* A bit for each of up to 32 panels from `first` on that has a score of at most `limit`. */
INLINE uint panels_with_hits(const search *s, global const ints *scores, uint first, int limit)
{
    global const ints *minima = scores + s->panels * PANEL_VECTORS + first;
    uint found = 0;
    for (uint i = min(s->panels - first, 32u); i-- > 0;)
        found = 2 * found + (true_lanes(minima[i] <= limit) != 0);
    return found;
}

#if MANY_PANELS
#define FOR_PANELS_WITH_HITS(panel, s, scores, limit)                                              \
    for (uint first = 0; first < (s)->panels; first += 32)                                         \
        for (uint left = panels_with_hits(s, scores, first, limit), panel;                         \
             left && (panel = first + lowest_bit(left), true); left &= left - 1)
#else
#define FOR_PANELS_WITH_HITS(panel, s, scores, limit)                                              \
    for (uint panel = 0; panel < FEW_PANELS; panel++)
#endif

/* The nearest of the centroids whose score is at most `limit`. `guess` is one, at distance `best`.
 */
INLINE uint settle(const search *s, global const real *x, global const ints *scores, int limit,
                   uint guess, distance_value best)
{
    uint nearest = guess;
    FOR_PANELS_WITH_HITS (panel, s, scores, limit)
        for (ulong hits = hits_in(scores + panel * PANEL_VECTORS, limit); hits; hits &= hits - 1) {
            const uint cluster = panel * PANEL + lowest_bit(hits);
            if (cluster == guess)
                continue;
            const distance_value distance = canonical_distance(x, ROW(s->centroids, cluster));
            if (comes_first(distance, cluster, best, nearest)) {
                best = distance;
                nearest = cluster;
            }
        }
    return nearest;
}

/* The first centroid whose score is at most `limit`, and whether it is the only one. */
INLINE uint first_hit(const search *s, global const ints *scores, int limit, bool *alone)
{
    uint nearest = UNSET, count = 0;
    FOR_PANELS_WITH_HITS (panel, s, scores, limit) {
        const ulong hits = hits_in(scores + panel * PANEL_VECTORS, limit);
        nearest = min(nearest, hits ? panel * PANEL + lowest_bit(hits) : UNSET);
        count += min((uint)popcount(hits), 2u);
    }
    *alone = count == 1;
    return nearest;
}

/* Most rows have one centroid within the limit that their lowest score gives. Labels those among
 * BOUND_LANES rows, and returns a bit for each of the others. */
INLINE uint decide_by_scores(const search *s, global const real *rows, uint present,
                             global const float *extents, global const ints *scores, int16 lowest,
                             label *nearest)
{
    if (PROJECTED)
        return (1u << present) - 1;
    const row_extent extent = load_extents(extents);
    const float16 reach = reach_of_score(extent, s->limits, CONVERT(float, 16, lowest));
    int limit[BOUND_LANES];
    STORE(16, CONVERT(int, 16, score_limit(extent, s->limits, reach)), limit);
    uint open = 0;
    ROLLED
    for (uint r = present; r-- > 0;) {
        bool alone;
        nearest[r] = first_hit(s, scores + r * s->pitch, limit[r], &alone);
        open = 2 * open + !alone;
    }
    prefetch_rows(rows, open);
    return open;
}

/* The others get a tighter limit from the canonical distance to the centroid of the lowest score.
 */
INLINE void decide_by_distances(const search *s, global const real *rows, uint open,
                                global const float *extents, global const ints *scores,
                                const int *lowest, label *nearest)
{
    float reach[BOUND_LANES] = {0};
    distance_value distance[BOUND_LANES];
    for (uint left = open; left; left &= left - 1) {
        const uint r = lowest_bit(left);
        bool alone;
        nearest[r] = first_hit(s, scores + r * s->pitch, lowest[r], &alone);
        distance[r] = canonical_distance(ROW(rows, r), ROW(s->centroids, nearest[r]));
        reach[r] = reach_of_distance(distance[r], s->scale);
    }
    int limit[BOUND_LANES];
    STORE(16, CONVERT(int, 16, score_limit(load_extents(extents), s->limits, LOAD(16, reach))),
          limit);
    for (uint left = open; left; left &= left - 1) {
        const uint r = lowest_bit(left);
        nearest[r] =
            settle(s, ROW(rows, r), scores + r * s->pitch, limit[r], nearest[r], distance[r]);
    }
}

/* Scores up to SCORED_ROWS rows against every panel. Meanwhile it fetches the rows, if each will
 * get a canonical distance, or else the next sketches. */
INLINE void score_rows(const search *s, global const real *rows, uint present,
                       global const int *sketches, global ints *scores, ints least[SCORED_ROWS])
{
    const uint row_bytes = PROJECTED ? FEATURES * REAL_BYTES : 2 * SKETCH_PITCH;
    const uint lines_per_block = DIVIDE_UP(BLOCK_ROWS * row_bytes, 64 * s->panels);
    global const char *ahead = PROJECTED
                                   ? (global const char *)rows
                                   : (global const char *)(sketches + 2 * SCORED_ROWS * PAIRS);
    for (uint r = 0; r < SCORED_ROWS; r++)
        least[r] = INT_MAX;
    for (uint panel = 0; panel < s->panels; panel++) {
        ROLLED
        for (size_t r = 0; r < present; r += BLOCK_ROWS) {
            for (uint line = 0; line < lines_per_block; line++, ahead += 64)
                PREFETCH(ahead);
            global ints *row = scores + r * s->pitch;
            score_block(sketches + r * PAIRS,
                        s->coordinates + (size_t)panel * PAIRS * PANEL_VECTORS,
                        s->biases + panel * PANEL_VECTORS, row + panel * PANEL_VECTORS,
                        row + s->panels * PANEL_VECTORS + panel, s->pitch, least + r);
        }
    }
}

/* The open rows of a batch come last, by when they are in the cache. */
INLINE void label_batch(const search *s, global const real *rows, uint present,
                        global const int *sketches, global const float *extents,
                        global ints *scores, label *nearest)
{
    ints least[SCORED_ROWS];
    int lowest[BATCH_ROWS];
    uint open[BATCH_ROWS / BOUND_LANES];
    ROLLED
    for (size_t r = 0; r < present; r += BOUND_LANES) {
        if (r % SCORED_ROWS == 0)
            score_rows(s, ROW(rows, r), min(present - (uint)r, (uint)SCORED_ROWS),
                       sketches + r * PAIRS, scores + r * s->pitch, least);
        const int16 lowest_scores = least_of_each(least + r % SCORED_ROWS);
        STORE(16, lowest_scores, lowest + r);
        open[r / BOUND_LANES] =
            decide_by_scores(s, ROW(rows, r), min(present - (uint)r, (uint)BOUND_LANES),
                             extents + 2 * r, scores + r * s->pitch, lowest_scores, nearest + r);
    }
    ROLLED
    for (size_t r = 0; r < present; r += BOUND_LANES)
        if (open[r / BOUND_LANES])
            decide_by_distances(s, ROW(rows, r), open[r / BOUND_LANES], extents + 2 * r,
                                scores + r * s->pitch, lowest + r, nearest + r);
}

KERNEL label_by_sketch(global const real *rows, uint count, global const real *centroids,
                       uint panel_count, global const int *sketches, global const float *extents,
                       global const ints *panels, global const ints *biases,
                       global const centroid_extents *largest, double scale,
                       global ints *all_scores, uint pitch, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    const search s = {centroids,
                      panels,
                      biases,
                      MANY_PANELS ? panel_count : FEW_PANELS,
                      limits_of(largest),
                      scale,
                      MANY_PANELS ? pitch : FEW_PANELS * PANEL_VECTORS | 1};
    global ints *scores = all_scores + (size_t)ITEM * BATCH_ROWS * pitch;
    label nearest[TILE_ROWS] = {0};
    late_tile late = {0};
    const uint tiles = DIVIDE_UP(count, TILE_ROWS);
    const share mine = share_of(tiles, ITEM, ITEMS, LONGEST_TILE_RUN);
    FOR_SHARE (tile, tiles, mine) {
        const uint first = tile * TILE_ROWS;
        const uint present = min(count - first, (uint)TILE_ROWS);
        ROLLED
        for (size_t row = first; row < first + present; row += BATCH_ROWS)
            label_batch(&s, ROW(rows, row), min(first + present - (uint)row, (uint)BATCH_ROWS),
                        sketches + row * PAIRS, extents + 2 * row, scores, nearest + (row - first));
        commit_tile(&out, rows, first, present, nearest, PROJECTED, &late);
    }
    finish_tile(&out, rows, &late);
    CLOSE_SINK(out);
}
