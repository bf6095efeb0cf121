/* Every canonical distance, on a CPU: a search for cpu_pass.cl. A batch of rows runs through the
 * centroids, a row to a lane. Rows of one chain are transposed, so that each lane runs its own
 * row's chain against a broadcast centroid; longer rows fill the lanes themselves, and are folded
 * into one each at the end. */
#include "common/blocked.cl"
#include "common/transposed.cl"
#include "labeling/cpu_tile.cl"

#define READS_ROWS true

#if TRANSPOSED
#define ROW_LANES REAL_LANES
/* Vectors of rows in flight, to cover the latency of the running minimum. */
#define VECTORS (FEATURES <= FLOAT_LANES / 2 ? 2 : 1)
#else
#define ROW_LANES BLOCKED_ROWS
#define VECTORS 1
#endif
#define BATCH_ROWS (VECTORS * ROW_LANES)

typedef VECTOR(real, ROW_LANES) row_reals;
typedef VECTOR(real_int, ROW_LANES) row_indices;
typedef VECTOR(float, ROW_LANES) row_floats;

typedef struct {
    global const real *rows, *centroids;
    uint clusters;
    global const uint *order;
} search;

/* The bits of distances order them, and more of a core's units compare integers. Before AVX-512,
 * none has the least of two long ones. */
#if REAL_BYTES == 4 || FLOAT_LANES == 16
typedef row_indices row_keys;
#define AS_KEYS VECTOR(JOIN(as_, real_int), ROW_LANES)
#else
typedef row_reals row_keys;
#define AS_KEYS
#endif
#define AS_DISTANCES VECTOR(JOIN(as_, real), ROW_LANES)

/* The two least distances so far, and the position of the first. */
typedef struct {
    row_keys best, second;
    row_indices position;
} ranking;

INLINE void rank(ranking *ranks, row_reals distances, row_indices position)
{
    const row_keys keys = AS_KEYS(distances);
    ranks->position = keys < ranks->best ? position : ranks->position;
    ranks->second = LESSER(GREATER(keys, ranks->best), ranks->second);
    ranks->best = LESSER(keys, ranks->best);
}

INLINE global const real *centroid_at(const search *s, uint movers, uint position)
{
    return ROW(s->centroids, movers ? s->order[position] : position);
}

INLINE void prefetch_inputs(const search *s, uint row)
{
    prefetch_row(s->rows, row);
}

#if TRANSPOSED

INLINE void rank_transposed(const search *s, const reals x[VECTORS][FEATURES], uint movers,
                            uint count, ranking ranks[VECTORS])
{
    row_indices positions = 0;
    ROLLED
    for (uint i = 0; i < count; i++, positions += 1) {
        UNROLLED
        for (uint v = 0; v < VECTORS; v++)
            rank(ranks + v, plain_distances(x[v], centroid_at(s, movers, i)), positions);
    }
}

/* `gathered` is NULL if the rows can be read in place. */
INLINE void rank_batch(const search *s, const uint *list, const real *gathered, uint movers,
                       ranking ranks[VECTORS])
{
    reals x[VECTORS][FEATURES];
    UNROLLED
    for (uint v = 0; v < VECTORS; v++) {
        if (gathered) {
            UNROLLED
            for (uint j = 0; j < FEATURES; j++)
                x[v][j] = LOAD(REAL_LANES, gathered + (v * FEATURES + j) * REAL_LANES);
        } else {
            load_flat(ROW(s->rows, list[0] + v * REAL_LANES), x[v]);
        }
        transpose(x[v]);
    }
    if (movers)
        rank_transposed(s, x, movers, movers, ranks);
    else
        rank_transposed(s, x, 0, s->clusters, ranks);
}

INLINE const real *gather_rows(const search *s, request asked, real *gathered)
{
    if (asked.consecutive && asked.count == TILE_ROWS)
        return 0;
    ROLLED
    for (uint i = 0; i < DIVIDE_UP(asked.count, BATCH_ROWS) * BATCH_ROWS; i++) {
        prefetch_inputs(s, asked.list[i + ROWS_AHEAD]);
        real values[FEATURES];
        global const real *row = ROW(s->rows, asked.list[i]);
        UNROLLED
        for (uint j = 0; j < FEATURES; j++)
            values[j] = row[j];
        UNROLLED
        for (uint j = 0; j < FEATURES; j++)
            gathered[i * FEATURES + j] = values[j];
    }
    return gathered;
}

#else

INLINE void rank_batch(const search *s, const uint *list, const real *gathered, uint movers,
                       ranking ranks[VECTORS])
{
    global const real *x[BLOCKED_ROWS];
    UNROLLED
    for (uint r = 0; r < BLOCKED_ROWS; r++)
        x[r] = ROW(s->rows, list[r]);
    const uint count = movers ? movers : s->clusters;
    ROLLED
    for (uint i = 0; i < count; i += 2) {
        const blocked_distances both = distances_to_two(
            x, centroid_at(s, movers, i), centroid_at(s, movers, min(i + 1, count - 1)), i == 0);
        rank(ranks, both.even, i);
        if (i + 1 < count)
            rank(ranks, both.odd, i + 1);
    }
}

#define gather_rows(s, asked, gathered) 0

#endif

/* Takes the findings among the movers into those among the rest. A row stays open if another mover
 * may be nearer than its own centroid. */
INLINE ulong merge_movers(const search *s, uint count, const findings *movers, findings *found)
{
    ulong own = 0, open = 0;
    ROLLED
    for (uint i = 0; i < count; i++)
        own |= (ulong)(s->order[movers->nearest[i]] == found->nearest[i]) << i;
    for (uint i = 0; i < TILE_ROWS; i += 16) {
        const int16 is_own = ((uint16)(uint)(own >> i) >> LANE_NUMBERS & 1) != 0;
        const float16 best = LOAD(16, movers->bounds.upper + i);
        const float16 upper = is_own ? best : LOAD(16, found->bounds.upper + i);
        const float16 others = is_own ? LOAD(16, movers->bounds.lower + i)
                                      : LOWER_BOUND((best - LEAST_BOUND) * (1 - BOUND_MARGIN));
        STORE(16, upper, found->bounds.upper + i);
        STORE(16, LESSER(others, LOAD(16, found->bounds.lower + i)), found->bounds.lower + i);
        open |= true_of_16(upper >= others) << i;
    }
    return open;
}

/* `bounded` is a constant: without it, the second distance costs nothing. */
INLINE void search_batches(const search *s, request asked, bool bounded, findings *found)
{
    real room[TRANSPOSED ? TILE_ROWS * FEATURES : 1];
    const real *gathered = gather_rows(s, asked, room);
    ROLLED
    for (uint first = 0; first < asked.count; first += BATCH_ROWS) {
        ranking ranks[VECTORS];
        UNROLLED
        for (uint v = 0; v < VECTORS; v++)
            ranks[v] = (ranking){AS_KEYS((row_reals)INFINITY), AS_KEYS((row_reals)INFINITY), 0};
        rank_batch(s, asked.list + first, gathered ? gathered + first * FEATURES : 0,
                   bounded ? asked.movers : 0, ranks);

        row_indices extreme = 0;
        real least[BATCH_ROWS];
        UNROLLED
        for (uint v = 0, at = first; v < VECTORS; v++, at += ROW_LANES) {
            STORE(ROW_LANES, CONVERT(label, ROW_LANES, ranks[v].position), found->nearest + at);
            const row_reals nearest = AS_DISTANCES(ranks[v].best);
            STORE(ROW_LANES, nearest, least + v * ROW_LANES);
            extreme |= nearest < TINY | nearest == INFINITY;
            if (bounded) {
                const row_floats best = sqrt(CONVERT(float, ROW_LANES, nearest));
                const row_floats second =
                    sqrt(CONVERT(float, ROW_LANES, AS_DISTANCES(ranks[v].second)));
                STORE(ROW_LANES, UPPER_BOUND(best), found->bounds.upper + at);
                STORE(ROW_LANES, LOWER_BOUND(second), found->bounds.lower + at);
            }
        }
        if (FOLD(ROW_LANES, OR, extreme) && !asked.movers) {
            ROLLED
            for (uint i = 0, at = first; i < BATCH_ROWS && at < asked.count; i++, at++)
                if (!is_ordinary(least[i]))
                    found->nearest[at] = settle_extreme(ROW(s->rows, asked.list[at]), s->centroids,
                                                        s->clusters, found->nearest[at]);
        }
    }
}

OUT_OF_LINE ulong search_with_bounds(const search *given, request asked, findings *found)
{
    const search s = *given;
    findings among_movers;
    search_batches(&s, asked, true, asked.movers ? &among_movers : found);
    return asked.movers ? merge_movers(&s, asked.count, &among_movers, found) : 0;
}

INLINE ulong search_tile(const search *s, request asked, findings *found)
{
    /* Among long rows, bounds cost too little for a second copy of the code. */
    if (SIEVES && (asked.wants_bounds || !TRANSPOSED))
        return search_with_bounds(s, asked, found);
    search_batches(s, asked, false, found);
    return 0;
}
