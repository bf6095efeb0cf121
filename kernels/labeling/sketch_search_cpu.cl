/* Labeling by sketches (see sketch.cl) on a CPU: a search for cpu_pass.cl. It scores BATCH_ROWS
 * rows against the centroids into its own scratch, and gives the canonical distance only to those
 * that the bound leaves. Most rows have just one.
 *
 * A row of the scratch has `pitch` vectors: the scores of each panel, then the minima of each group
 * of panels. If RESCORES it has only the minima, and the few scores that matter are made again. A
 * batch that is searched by boxes has floors in their place. */
#include "labeling/sketch_state_cpu.cl"

#if BOXES
#include "labeling/boxes_search.cl"
#endif

#define UNSET UINT_MAX

#define EVEN_LANES(a, b) ((ints)((a).even, (b).even))
#define ODD_LANES(a, b) ((ints)((a).odd, (b).odd))

/* Lane r of the results is the least of row r, and the next: neighbouring lanes of two vectors are
 * folded into one, again and again. */
INLINE int16 least_of_each(const least_scores rows[BOUND_LANES], int16 *second)
{
    least_scores folded[BOUND_LANES];
    UNROLLED
    for (uint r = 0; r < BOUND_LANES; r++)
        folded[r] = rows[r];
    UNROLLED
    for (uint left = BOUND_LANES / 2; left >= BOUND_LANES / FLOAT_LANES; left /= 2) {
        UNROLLED
        for (uint r = 0; r < left; r++) {
            const least_scores a = folded[2 * r], b = folded[2 * r + 1];
            folded[r] = least_of_both(
                (least_scores){EVEN_LANES(a.first, b.first), EVEN_LANES(a.second, b.second)},
                (least_scores){ODD_LANES(a.first, b.first), ODD_LANES(a.second, b.second)});
        }
    }
    int firsts[BOUND_LANES], seconds[BOUND_LANES];
    UNROLLED
    for (uint i = 0; i < BOUND_LANES / FLOAT_LANES; i++) {
        STORE(FLOAT_LANES, folded[i].first, firsts + i * FLOAT_LANES);
        STORE(FLOAT_LANES, folded[i].second, seconds + i * FLOAT_LANES);
    }
    *second = LOAD(16, seconds);
    return LOAD(16, firsts);
}

/* Looking for the scores of one row that are at most `limit`, which are its hits. */
typedef struct {
    global const int *sketch;
    global const ints *scores;
    int limit;
    ints above; /* the least of the other scores seen */
} hunt;

INLINE hunt start_hunt(const search *s, const uint *list, size_t r, int limit)
{
    return (hunt){sketch_of(s, list[r]), s->scratch + r * s->pitch, limit, INT_MAX};
}

INLINE ulong hits_among(hunt *h, ints scores)
{
    h->above = scores > h->limit ? min(h->above, scores) : h->above;
    return true_lanes(scores <= h->limit);
}

INLINE ulong hits_in_panel(const search *s, hunt *h, uint panel)
{
    ints again[PANEL_VECTORS];
    const bool rescores = RESCORES || IS_BOXED(s);
    if (rescores)
        score_row(h->sketch, PANEL_AT(s->coordinates, panel), BIASES_AT(s->biases, panel), again);
    ulong hits = 0;
    UNROLLED
    for (uint v = 0; v < PANEL_VECTORS; v++)
        hits |= hits_among(h, rescores ? again[v] : h->scores[panel * PANEL_VECTORS + v])
                << v * FLOAT_LANES;
    return hits;
}

#define MINIMA_OF(s, scores) ((scores) + (RESCORES ? 0 : (s)->groups * PANEL_VECTORS))

/* The panels that share a vector of minima, or a floor. */
#define PANELS_IN_GROUP(s) (IS_BOXED(s) ? 1 : GROUP_PANELS)
#define GROUPS_TO_HUNT(s) ((s)->groups * (IS_BOXED(s) ? GROUP_PANELS : 1))

/* A bit for each of up to 32 groups from `first` on that has a hit. */
INLINE uint groups_with_hits(const search *s, hunt *h, uint first)
{
    const uint present = min(GROUPS_TO_HUNT(s) - first, 32u);
    uint found = 0;
    if (IS_BOXED(s)) {
        for (uint i = 0; i < present; i += FLOAT_LANES)
            found |= hits_among(h, h->scores[(first + i) / FLOAT_LANES]) << i;
        ACCOUNT_OF(s)->lone_panels += popcount(found);
        return found;
    }
    global const ints *minima = MINIMA_OF(s, h->scores) + first;
    for (uint i = present; i-- > 0;)
        found = 2 * found + (hits_among(h, minima[i]) != 0);
    return found;
}

#if MANY_PANELS
#define FOR_PANELS_WITH_HITS(panel, s, h)                                                          \
    for (uint first = 0; first < GROUPS_TO_HUNT(s); first += 32)                                   \
        FOR_BITS (group, groups_with_hits(s, h, first))                                            \
            ROLLED                                                                                 \
    for (uint left = PANELS_IN_GROUP(s), panel = (first + group) * left; left; left--, panel++)
#else
#define FOR_PANELS_WITH_HITS(panel, s, h) for (uint panel = 0; panel < FEW_PANELS; panel++)
#endif

/* The column of the first hit, and whether there is a second. */
INLINE uint first_hit(const search *s, hunt *h, bool *several)
{
    uint column = UNSET, count = 0;
    FOR_PANELS_WITH_HITS (panel, s, h) {
        const ulong hits = hits_in_panel(s, h, panel);
        column = min(column, hits ? panel * PANEL + lowest_bit(hits) : UNSET);
        count += min((uint)popcount(hits), 2u);
    }
    *several = count > 1;
    return column;
}

typedef struct {
    uint nearest;
    distance_value best, second;
} verdict;

/* Measures the hits. The verdict starts from one of them. */
INLINE verdict settle(const search *s, hunt *h, global const real *x, verdict so_far)
{
    const uint guess = so_far.nearest;
    FOR_PANELS_WITH_HITS (panel, s, h)
        for (ulong hits = hits_in_panel(s, h, panel); hits; hits &= hits - 1) {
            const uint cluster = cluster_in(s, panel * PANEL + lowest_bit(hits));
            s->tally[1]++;
            if (cluster == guess)
                continue;
            const distance_value distance = canonical_distance(x, ROW(s->centroids, cluster));
            if (comes_first(distance, cluster, so_far.best, so_far.nearest))
                so_far = (verdict){cluster, distance, so_far.best};
            else if (is_closer(distance, so_far.second))
                so_far.second = distance;
        }
    return so_far;
}

/* BOUND_LANES rows on their way through a search. */
typedef struct {
    row_extent extent;
    int lowest[BOUND_LANES], limit[BOUND_LANES];
    /* No centroid that gets no distance scores less. Unless RANKS, it is not yet folded. */
    int above[BOUND_LANES];
    least_scores above_in_lanes[RANKS ? 1 : BOUND_LANES];
    uint open;
} bunch;

INLINE void note_above(bunch *b, uint r, ints above)
{
#if RANKS
    b->above[r] = FOLD(FLOAT_LANES, min, above);
#else
    b->above_in_lanes[r].first = above;
#endif
}

INLINE float16 times(float16 values, double factor)
{
    return CONVERT(float, 16, CONVERT(double, 16, values) * factor);
}

INLINE row_extent gather_extents(const search *s, request asked, uint at)
{
    if (asked.consecutive)
        return load_extents((global const float *)(s->extents + asked.list[at]));
    float16 square, radius;
    UNROLLED
    for (uint r = 0; r < BOUND_LANES; r++) {
        ((float *)&square)[r] = s->extents[asked.list[at + r]].x;
        ((float *)&radius)[r] = s->extents[asked.list[at + r]].y;
    }
    return extent_of(square, radius);
}

/* Whether the findings name a centroid for each row before its hunt. */
INLINE bool has_guesses(const search *s, request asked)
{
    return asked.movers || IS_BOXED(s);
}

/* Most rows have one centroid within the limit that their lowest score gives, or none but their own
 * among the movers. Labels those, and leaves the others open. */
INLINE void decide_by_scores(const search *s, request asked, uint at, uint r0, bunch *b,
                             findings *found)
{
    const uint present = min(asked.count - at, (uint)BOUND_LANES);
    float16 limit = SCORE_CAP;
    if (asked.movers) {
        limit =
            score_limit(b->extent, s->limits, times(LOAD(16, found->bounds.upper + at), s->scale));
    } else if (!PROJECTED) {
        const float16 lowest = CONVERT(float, 16, LOAD(16, b->lowest));
        const float16 reach = reach_of_score(b->extent, s->limits, lowest);
        limit = score_limit(b->extent, s->limits, reach);
        if (ZOOMS)
            limit = LESSER(rival_limit(b->extent, s->limits, lowest), limit);
        if (asked.wants_bounds)
            STORE(16, UPPER_BOUND(times(reach, s->unit)), found->bounds.upper + at);
    }
    STORE(16, CONVERT(int, 16, limit), b->limit);
    b->open = (1u << present) - 1;
    if (PROJECTED && !asked.movers)
        return;
    uint open = RANKS ? b->open & true_of_16(LOAD(16, b->above) <= LOAD(16, b->limit)) : 0;
    ROLLED
    for (uint r = RANKS ? 0 : present; r-- > 0;) {
        hunt h = start_hunt(s, asked.list + at - r0, r0 + r, b->limit[r]);
        bool several;
        const uint column = first_hit(s, &h, &several);
        if (!has_guesses(s, asked))
            found->nearest[at + r] = cluster_in(s, column);
        else if (column != UNSET)
            several |= cluster_in(s, column) != found->nearest[at + r];
        open = 2 * open + several;
        if (SIEVES)
            note_above(b, r, h.above);
    }
    b->open = open;
    FOR_BITS (r, open)
        prefetch_row(s->rows, asked.list[at + r]);
}

/* The open rows get a tighter limit from the canonical distance to a guess: their own centroid, or
 * that of the lowest score. */
INLINE void decide_by_distances(const search *s, request asked, uint at, uint r0, bunch *b,
                                findings *found)
{
    const uint *batch = asked.list + at - r0;
    float reach[BOUND_LANES] = {0};
    distance_value distance[BOUND_LANES];
    FOR_BITS (r, b->open) {
        hunt h = start_hunt(s, batch, r0 + r, b->lowest[r]);
        bool several;
        if (!has_guesses(s, asked) && !RANKS)
            found->nearest[at + r] = cluster_in(s, first_hit(s, &h, &several));
        distance[r] = canonical_distance(ROW(s->rows, batch[r0 + r]),
                                         ROW(s->centroids, found->nearest[at + r]));
        reach[r] = reach_of_distance(distance[r], s->scale);
    }
    const float16 limit = score_limit(b->extent, s->limits, LOAD(16, reach));
    STORE(16, min(CONVERT(int, 16, limit), LOAD(16, b->limit)), b->limit);
    FOR_BITS (r, b->open) {
        hunt h = start_hunt(s, batch, r0 + r, b->limit[r]);
        const verdict guess = {found->nearest[at + r], distance[r], {INFINITY, 2 * HUGE_SHIFT}};
        const verdict last = settle(s, &h, ROW(s->rows, batch[r0 + r]), guess);
        found->nearest[at + r] = last.nearest;
        if (!asked.wants_bounds)
            continue;
        note_above(b, r, h.above);
        const float second = root_of(last.second);
        found->bounds.upper[at + r] = UPPER_BOUND(root_of(last.best));
        found->bounds.lower[at + r] = LESSER(LOWER_BOUND(second), found->bounds.lower[at + r]);
    }
}

/* The centroids that got no distance are no nearer than their least score says. */
INLINE void bound_the_rest(const search *s, const bunch *b, float *lower)
{
    int16 unused;
    const float16 above =
        CONVERT(float, 16, RANKS ? LOAD(16, b->above) : least_of_each(b->above_in_lanes, &unused));
    const float16 rest = times(gap_of_score(b->extent, s->limits, above), s->unit);
    STORE(16, LESSER(LOWER_BOUND(rest), LOAD(16, lower)), lower);
}

INLINE row_extent extent_in_all_lanes(const search *s, uint row)
{
    return extent_of(s->extents[row].x, s->extents[row].y);
}

INLINE ushort16 pair_bounds_of(const search *s, row_extent extent, int16 scores)
{
    const float16 gaps =
        gap_of_score(extent, s->limits, CONVERT(float, 16, scores)) * (1.0f / PAIR_UNIT);
    return CONVERT(ushort, 16,
                   CONVERT(int, 16, LESSER(GREATER(gaps, (float16)0), (float16)SHRT_MAX)));
}

INLINE void bound_all_pairs(const search *s, uint row, global const int *scores)
{
    const row_extent extent = extent_in_all_lanes(s, row);
    for (uint first = 0; first < s->pairs.clusters; first += 16)
        STORE(16,
              pair_bounds_of(s, extent, LOAD(16, scores + first)) +
                  LOAD(16, s->pairs.travels + first),
              PAIR_BOUNDS_OF(&s->pairs, row) + first);
}

INLINE global const char *row_to_read(const search *s, uint scored)
{
    return (global const char *)ROW(s->rows, scored + (FLEETING ? TILE_ROWS : 0));
}

/* While a group is scored: the rows that will be read, a part each time; and the next sketches. */
INLINE void prefetch_for_block(const search *s, request asked, const uint *list, uint group)
{
    const bool paced = PACES_PREFETCHES && asked.consecutive;
    const uint row_bytes = FEATURES * REAL_BYTES + 63;
    const uint part = DIVIDE_UP(row_bytes, 64 * s->groups) * 64;
    UNROLLED
    for (uint r = 0; READS_ROWS && !paced && !asked.movers && r < BLOCK_ROWS; r++) {
        ROLLED
        for (uint byte = group * part; byte < min((group + 1) * part, row_bytes); byte += 64)
            PREFETCH(row_to_read(s, list[r]) + byte);
    }
    if (FLEETING || group > 0 || (paced && !PROJECTED))
        return;
    UNROLLED
    for (uint r = 0; r < BLOCK_ROWS; r++) {
        global const char *sketch = (global const char *)sketch_of(s, list[SKETCHES_AHEAD + r]);
        if (!asked.consecutive)
            PREFETCH(s->extents + list[SKETCHES_AHEAD + r]);
        for (uint byte = 0; byte < SKETCH_BYTES; byte += 64)
            PREFETCH(sketch + byte);
    }
}

/* Rows that are not consecutive have been fetched already. */
INLINE global const char *paced_start(const search *s, request asked, uint at, uint panel)
{
    if (READS_ROWS && asked.consecutive)
        return row_to_read(s, asked.list[at]) + panel * PAIRS * PACE;
    return (global const char *)sketch_of(
        s, asked.list[at + (asked.consecutive ? SKETCHES_AHEAD : 0)]);
}

/* Scores up to SCORED_ROWS rows against every group. */
INLINE void score_rows(const search *s, request asked, uint at, global ints *scores,
                       least_scores least[SCORED_ROWS])
{
    const uint present = min(asked.count - at, (uint)SCORED_ROWS);
    for (uint r = 0; r < SCORED_ROWS && !(RANKS && FEW_PANELS == 1); r++) {
        least[r].first = INT_MAX;
        if (RANKS)
            least[r].second = INT_MAX;
    }
    for (uint group = 0; group < s->groups; group++) {
        const uint panel = group * GROUP_PANELS;
        ROLLED
        for (size_t r = 0; r < present; r += BLOCK_ROWS) {
            prefetch_for_block(s, asked, asked.list + at + r, group);
            global ints *row = scores + r * s->pitch;
            score_block(s->sketches, asked.list + at + r, paced_start(s, asked, at + r, panel),
                        PANEL_AT(s->coordinates, panel), BIASES_AT(s->biases, panel),
                        row + panel * PANEL_VECTORS, MINIMA_OF(s, row) + group, s->pitch,
                        panel * PANEL, least + r);
        }
    }
}

/* The open rows of a batch come last, by when they are in the cache. */
INLINE void search_batch(const search *s, request asked, uint first, findings *found)
{
    least_scores least[SCORED_ROWS];
    bunch bunches[BATCH_ROWS / BOUND_LANES];
    const uint present = min(asked.count - first, (uint)BATCH_ROWS);
    ROLLED
    for (uint r = 0; r < present; r += BOUND_LANES) {
        bunch *b = bunches + r / BOUND_LANES;
#if BOXES
        if (s->boxed)
            score_by_boxes(s, asked, first, least, found);
#endif
        if (r % SCORED_ROWS == 0 && !IS_BOXED(s))
            score_rows(s, asked, first + r, s->scratch + r * s->pitch, least);
        b->extent = gather_extents(s, asked, first + r);
        int16 second;
        const int16 lowest = least_of_each(least + r % SCORED_ROWS, &second);
        STORE(16, (int16)(lowest | (RANKS ? COLUMN_BITS : 0)), b->lowest);
        if (RANKS) {
            STORE(16, (int16)(second & ~COLUMN_BITS), b->above);
            /* Rows past the end were not scored, yet their labels are kept. */
            const int16 is_present = as_int16(LANE_NUMBERS) < (int)(present - r);
            STORE(16, CONVERT(label, 16, lowest & COLUMN_BITS & is_present),
                  found->nearest + first + r);
        }
        decide_by_scores(s, asked, first + r, r, b, found);
    }
    ROLLED
    for (uint r = 0; r < present; r += BOUND_LANES) {
        bunch *b = bunches + r / BOUND_LANES;
        if (asked.wants_bounds && !asked.movers)
            STORE(16, (float16)GREATEST_BOUND, found->bounds.lower + first + r);
        if (b->open)
            decide_by_distances(s, asked, first + r, r, b, found);
        if (asked.wants_bounds)
            bound_the_rest(s, b, found->bounds.lower + first + r);
    }
    for (uint r = 0; PAIRWISE && r < present; r++)
        bound_all_pairs(s, asked.list[first + r], (global const int *)(s->scratch + r * s->pitch));
}

#if FLEETING
/* Sketches consecutive rows, and numbers them from 0 in `list`. */
OUT_OF_LINE void sketch_tile(const search *s, uint count, uint list[TILE_ROWS + ROWS_AHEAD])
{
    const sketch_map map = {s->origin, (real)s->scale, 0};
    for (uint row = 0; row < count; row++)
        s->extents[row] =
            sketch_point(ROW(s->rows, row), map, 1, (global ushort *)sketch_of(s, row));
    for (uint i = 0; i < TILE_ROWS + ROWS_AHEAD; i++)
        list[i] = min(i, count - 1);
}
#endif

OUT_OF_LINE ulong search_tile(const search *given, request asked, findings *found)
{
    search s = *given;
#if FLEETING
    uint list[TILE_ROWS + ROWS_AHEAD];
    s.rows = ROW(s.rows, asked.list[0]);
    sketch_tile(&s, asked.count, list);
    asked.list = list;
#endif
    asked.wants_bounds &= SIEVES;
    asked.consecutive |= !SIEVES;
    asked.movers = SIEVES && MANY_PANELS ? asked.movers : 0;
    ulong unwanted[2] = {0};
    if (asked.movers) {
        s.groups = DIVIDE_UP(asked.movers, GROUP_PANELS * PANEL);
        s.tally = unwanted;
    }
    s.tally[0] += asked.count;
    if (!MANY_PANELS) {
        s.groups = FEW_PANELS;
        s.pitch = RESCORES ? s.pitch : FEW_PANELS * PANEL_VECTORS | 1;
    }
    ROLLED
    for (uint first = 0; first < asked.count; first += BATCH_ROWS) {
#if BOXES
        s.boxed = boxes_pay(&s, min(asked.count - first, (uint)BATCH_ROWS));
#endif
        search_batch(&s, asked, first, found);
    }
    return 0;
}
