/* One pass of a CPU method over a chunk, through the sieve if SIEVES. A work-item owns runs of
 * tiles. The method, included before, defines:
 *
 *   search                             what it needs, with the chunk's `rows` and the `centroids`
 *   READS_ROWS                         whether a search leaves the rows in the cache
 *   prefetch_inputs(search, row)
 *   search_tile(search, request, findings), which returns a bit for each row that the movers left
 *                                      open, and that needs a whole search
 *   sift_pairs(), if PAIRWISE          in place of a row's one lower bound */
#include "labeling/cpu_tile.cl"

#define LONGEST_TILE_RUN 256
/* Sifted together, so that the few rows left fill a method's batches. */
#define BLOCK_TILES 32
#define LIST_PADDING (TILE_ROWS + ROWS_AHEAD)

/* All are NULL unless SIEVES. */
#define SIEVE_PARAMETERS                                                                           \
    global sieve_plan *plan, global float *drifts, global uint *order, global label *known,        \
        global tile_bounds *bounds, global real *last_centroids, search_price price
#define SIEVE_OF_PARAMETERS ((sieve){SIEVES ? plan : 0, drifts, known, bounds})

typedef struct {
    global const sieve_plan *plan;
    global const float *drifts;
    global label *known;
    global tile_bounds *bounds;
} sieve;

#define UPPER(memory, row) (memory)->bounds[(row) / TILE_ROWS].upper[(row) % TILE_ROWS]
#define LOWER(memory, row) (memory)->bounds[(row) / TILE_ROWS].lower[(row) % TILE_ROWS]

INLINE void search_whole_tile(const search *s, const sieve *memory, uint first, uint count,
                              findings *found)
{
    uint list[LIST_PADDING];
    UNROLLED
    for (uint i = 0; i < LIST_PADDING; i += 16)
        STORE(16, min(first + i + LANE_NUMBERS, (uint16)(count - 1)), list + i);
    const uint present = min(count - first, (uint)TILE_ROWS);
    const bool keeps = memory->plan && (memory->plan->keeps_bounds ||
                                        (first & (memory->plan->sample_stride - 1)) == 0);
    search_tile(s, (request){list, present, true, keeps, 0}, found);
    if (!keeps)
        return;
    memory->bounds[first / TILE_ROWS] = found->bounds;
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += 16)
        STORE(16, LOAD(16, found->nearest + i), memory->known + first + i);
}

typedef struct {
    uint rows[BLOCK_TILES * TILE_ROWS + LIST_PADDING];
    uint count;
} row_list;

INLINE void append_rows(row_list *list, uint first, ulong which)
{
    uint count = list->count;
    FOR_BITS (i, which)
        list->rows[count++] = first + i;
    list->count = count;
}

/* Returns those of the rows whose bounds still meet once their own distance is known. */
INLINE ulong tighten(const search *s, const sieve *memory, uint first, ulong doubtful)
{
    global tile_bounds *bounds = memory->bounds + first / TILE_ROWS;
    FOR_BITS (i, doubtful)
        prefetch_row(s->rows, first + i);
    ulong open = 0;
    FOR_BITS (i, doubtful) {
        global const real *own = ROW(s->centroids, memory->known[first + i]);
        bounds->upper[i] = UPPER_BOUND(root_of(canonical_distance(ROW(s->rows, first + i), own)));
        open |= (ulong)(bounds->upper[i] >= bounds->lower[i]) << i;
    }
    return open;
}

/* Widens a tile's bounds, and returns a bit for each row that needs a whole search. A row needs
 * none, however close its call was, if only the movers have moved and its own is not one. */
INLINE ulong sift_tile(const search *s, const sieve *memory, uint first, uint present)
{
    global tile_bounds *bounds = memory->bounds + first / TILE_ROWS;
    const float slack = memory->plan->slack, rounding = 0x1p-22f;
    float drifts[TILE_ROWS];
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i++)
        drifts[i] = memory->drifts[(memory->known + first)[i]];
    ulong open = 0, doubtful = 0;
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += 16) {
        const float16 drift = LOAD(16, drifts + i), before = LOAD(16, bounds->upper + i);
        const float16 upper = (before + drift) * (1 + rounding);
        STORE(16, upper, bounds->upper + i);
#if PAIRWISE
        if (i < present)
            open |= (ulong)sift_pairs(s, memory->known, bounds->upper + i, first + i,
                                      min(present - i, 16u))
                    << i;
#else
        const float16 lower = (LOAD(16, bounds->lower + i) - slack) * (1 - rounding);
        STORE(16, lower, bounds->lower + i);
        open |= true_of_16(upper >= lower & drift + slack > 0) << i;
        doubtful |= true_of_16(before - drift < lower) << i;
#endif
    }
    open &= FIRST_BITS(present);
    doubtful &= memory->plan->tightens ? open : 0;
    return (open & ~doubtful) | tighten(s, memory, first, doubtful);
}

/* Rows that the movers leave open go on the list `open`. */
OUT_OF_LINE void search_list(const search *s, const sieve *memory, row_list *list, uint movers,
                             row_list *open)
{
    for (uint i = 0; i < LIST_PADDING; i++)
        list->rows[list->count + i] = list->rows[list->count - 1];
    for (uint i = 0; i < min(list->count, (uint)ROWS_AHEAD); i++)
        prefetch_inputs(s, list->rows[i]);
    findings found = {{0}};
    for (uint done = 0; done < list->count; done += TILE_ROWS) {
        const uint *rows = list->rows + done;
        const uint count = min(list->count - done, (uint)TILE_ROWS);
        ROLLED
        for (uint i = 0; movers && i < count; i++) {
            found.nearest[i] = memory->known[rows[i]];
            found.bounds.upper[i] = UPPER(memory, rows[i]);
            found.bounds.lower[i] = LOWER(memory, rows[i]);
        }
        const ulong left = search_tile(s, (request){rows, count, false, true, movers}, &found);
        FOR_BITS (i, left & FIRST_BITS(count))
            open->rows[open->count++] = rows[i];
        ROLLED
        for (uint i = 0; i < count; i++) {
            const uint row = rows[i];
            memory->known[row] = found.nearest[i];
            UPPER(memory, row) = found.bounds.upper[i];
            LOWER(memory, row) = found.bounds.lower[i];
        }
    }
}

/* Brings what is known of some tiles up to date. */
OUT_OF_LINE void sift_block(const search *s, const sieve *memory, const uint *firsts, uint tiles,
                            uint count)
{
    row_list open, rest;
    open.count = rest.count = 0;
    const uint movers = memory->plan->movers;
    for (uint tile = 0; tile < tiles; tile++) {
        const uint first = firsts[tile], present = min(count - first, (uint)TILE_ROWS);
        const ulong failed = sift_tile(s, memory, first, present);
        append_rows(&open, first, failed);
        append_rows(&rest, first, movers ? ~failed & FIRST_BITS(present) : 0);
    }
    if (rest.count)
        search_list(s, memory, &rest, movers, &open);
    if (open.count)
        search_list(s, memory, &open, 0, 0);
}

#if FUSED
#define WATCH_VALUES(out, flag)
#define refuses_tile(out, rows, first, count) false
#else
#define WATCH_VALUES(out, flag) (out).not_finite = (flag)

/* If there is a flag, rows are checked for NaN and infinity as they come into the cache. */
INLINE bool refuses_tile(const sink *out, global const real *rows, uint first, uint count)
{
    if (!out->not_finite)
        return false;
    global const real *values = ROW(rows, first);
    const size_t size = min(count - first, (uint)TILE_ROWS) * (size_t)FEATURES;
    VECTOR(real_uint, 16) zeros = 0;
    size_t i = 0;
    _Pragma("unroll 2")
    for (; i + 16 <= size; i += 16)
        zeros |= VECTOR(JOIN(as_, real_uint), 16)(LOAD(16, values + i) * 0);
    bool finite = FOLD(16, OR, zeros << 1) == 0;
    ROLLED
    for (; i < size; i++)
        finite &= values[i] * 0 == 0;
    if (!finite)
        atomic_or(out->not_finite, 1);
    return !finite;
}
#endif

INLINE void label_tiles(const search *s, sieve memory, uint count, share mine, sink *given)
{
    /* A copy stays in registers. */
    sink own = *given, *out = &own;
    const bool sifts = memory.plan && memory.plan->sifts;
    findings found = {{0}};
    late_tile late = {0};
    uint firsts[BLOCK_TILES], held = 0;
    const uint tiles = DIVIDE_UP(count, TILE_ROWS);
    FOR_SHARE (tile, tiles, mine) {
        if (refuses_tile(out, s->rows, tile * TILE_ROWS, count))
            continue;
        firsts[held++] = tile * TILE_ROWS;
        const bool is_last = tile + 1 == end && run + mine.stride >= tiles;
        if (sifts && held < BLOCK_TILES && !is_last)
            continue;
        if (sifts)
            sift_block(s, &memory, firsts, held, count);
        else
            search_whole_tile(s, &memory, tile * TILE_ROWS, count, &found);
        for (uint i = 0; i < (sifts ? held : 1); i++) {
            UNROLLED
            for (uint j = 0; sifts && j < TILE_ROWS; j += 16)
                STORE(16, LOAD(16, memory.known + firsts[i] + j), found.nearest + j);
            commit_tile(out, s->rows, firsts[i], min(count - firsts[i], (uint)TILE_ROWS),
                        found.nearest, READS_ROWS && !sifts, &late);
        }
        held = 0;
    }
    finish_tile(out, s->rows, &late);
    *given = own;
}

/* The kernel of one pass. For this and for engine/loop_cpu.cl, the method goes on to define:
 *
 *   METHOD_PARAMETERS, with `count`, `centroids` and `clusters` among them
 *   method, and METHOD_OF_PARAMETERS for one
 *   label_share(method, centroids, sieve, count, tiles, sink)
 *   arrange(method, centroids, part, parts), if LOOPS and it defines ARRANGES */
#define DEFINE_PASS(name)                                                                          \
    KERNEL name(METHOD_PARAMETERS, global uint *not_finite, SIEVE_PARAMETERS, SINK_PARAMETERS)     \
    {                                                                                              \
        OPEN_SINK(out, count);                                                                     \
        WATCH_VALUES(out, not_finite);                                                             \
        const method how = METHOD_OF_PARAMETERS;                                                   \
        const share tiles = share_of(DIVIDE_UP(count, TILE_ROWS), ITEM, ITEMS, LONGEST_TILE_RUN);  \
        label_share(&how, centroids, SIEVE_OF_PARAMETERS, count, tiles, &out);                     \
        CLOSE_SINK(out);                                                                           \
    }
