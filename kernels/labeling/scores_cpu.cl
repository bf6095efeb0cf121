/* Scoring sketches (see sketch.cl) on a CPU, by integer products: one centroid to a lane.
 *
 * A panel holds the negated coordinates as [pair][column] of two shorts. Its biases are each
 * column's |pc|^2 / 2, then each column's zoom. If ZOOMS, a column's coordinates are 2^zoom times
 * its sketch, so that a centroid near the origin is rounded less. */
#define BOUND_LANES 16
#include "labeling/sketch_bounds.cl"

#define PANEL_VECTORS (PANEL / FLOAT_LANES)
#define BLOCK_ROWS ((FLOAT_LANES == 16 ? 8 : 4) / (PANEL_VECTORS <= 2 ? 1 : 2))
#define PAIRS (SKETCH_PITCH / 2)
/* The host defines FEW_PANELS as their number, or 0 if there are many. */
#define MANY_PANELS (FEW_PANELS == 0)

/* Each row is read too: to get a distance or, if FLEETING, to be sketched. */
#define READS_ROWS (PROJECTED || FLEETING)

/* Fetching many lines at once would stall, so they are fetched between the products, this many
 * bytes for each pair: the next sketches, or a panel's part of the rows that will be read. */
#define PACES_PREFETCHES (!MANY_PANELS && SKETCH_WIDTH >= (READS_ROWS ? 32 : 128))
#if READS_ROWS && PACES_PREFETCHES
#define PACE DIVIDE_UP(BLOCK_ROWS * FEATURES * REAL_BYTES, FEW_PANELS * PAIRS)
#else
#define PACE (BLOCK_ROWS * 4)
#endif

#define PANEL_AT(panels, panel) ((panels) + (size_t)(panel) * PAIRS * PANEL_VECTORS)
#define BIASES_AT(biases, panel) ((biases) + (size_t)(panel) * 2 * PANEL_VECTORS)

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

#if defined(MULTIPLY_PAIRS) && FLOAT_LANES == 16 && HAS_VNNI
#define USES_VNNI
/* PoCL 5 and 6 abort on inline assembly in a kernel's own body. */
#define BLOCK_FUNCTION OUT_OF_LINE
#else
#define BLOCK_FUNCTION INLINE
#endif

/* Each lane of `a` and `b` holds two shorts. */
INLINE ints add_pair_products(ints sum, ints a, ints b)
{
#ifdef USES_VNNI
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

/* Runs over a block's sums, so that the shorter side's operands stay in registers. Its bound is a
 * literal constant: PoCL unrolls before it inlines, and would keep the sums in memory. */
#define FOR_SUMS(r, v, rows)                                                                       \
    UNROLLED                                                                                       \
    for (uint i = 0, r, v; i < BLOCK_ROWS * PANEL_VECTORS; i++)                                    \
        if (r = BLOCK_ROWS < PANEL_VECTORS ? i % BLOCK_ROWS : i / PANEL_VECTORS,                   \
            v = BLOCK_ROWS < PANEL_VECTORS ? i / BLOCK_ROWS : i % PANEL_VECTORS, r < (rows))

/* `rows` is 1 or BLOCK_ROWS. */
INLINE void score_panel(global const int *const *sketches, uint rows, global const ints *panel,
                        global const ints *biases, global const char *ahead,
                        ints sums[][PANEL_VECTORS])
{
    FOR_SUMS (r, v, rows)
        sums[r][v] = ZOOMS ? 0 : biases[v];
#if SKETCH_WIDTH <= 10
    UNROLLED
#else
    _Pragma("unroll 2")
#endif
    for (size_t pair = 0; pair < DIVIDE_UP(SKETCH_WIDTH, 2); pair++) {
        UNROLLED
        for (uint byte = 0; byte < 2 * PACE; byte += 64)
            if (PACES_PREFETCHES && rows > 1 && pair % 2 == 0)
                PREFETCH(ahead + pair * PACE + byte);
        FOR_SUMS (r, v, rows)
            sums[r][v] =
                add_pair_products(sums[r][v], sketches[r][pair], panel[pair * PANEL_VECTORS + v]);
    }
    FOR_SUMS (r, v, ZOOMS ? rows : 0)
        sums[r][v] = (sums[r][v] >> biases[PANEL_VECTORS + v]) + biases[v];
}

BLOCK_FUNCTION void score_row(global const int *sketch, global const ints *panel,
                              global const ints *biases, ints *scores)
{
    ints sums[1][PANEL_VECTORS];
    score_panel(&sketch, 1, panel, biases, 0, sums);
    UNROLLED
    for (uint v = 0; v < PANEL_VECTORS; v++)
        scores[v] = sums[0][v];
}

/* A row's least score in each lane. If RANKS, also the next, and the last bits of both give way to
 * their columns. */
#define COLUMN_BITS 0xff

typedef struct {
    ints first, second;
} least_scores;

INLINE least_scores least_of_both(least_scores a, least_scores b)
{
    return (least_scores){min(a.first, b.first),
                          min(max(a.first, b.first), min(a.second, b.second))};
}

INLINE ints numbered_lanes(int first)
{
    const int lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return LOAD(FLOAT_LANES, lanes) + first;
}

INLINE least_scores rank_panel(const ints scores[PANEL_VECTORS], uint column)
{
    least_scores least = {INT_MAX, INT_MAX};
    UNROLLED
    for (uint v = 0; v < PANEL_VECTORS; v++) {
        const ints keys = scores[v] & ~COLUMN_BITS | numbered_lanes(column + v * FLOAT_LANES);
        least =
            v ? least_of_both(least, (least_scores){keys, INT_MAX}) : (least_scores){keys, INT_MAX};
    }
    return least;
}

/* BLOCK_ROWS listed rows against a group of GROUP_PANELS panels. The rows' scores and minima lie
 * `pitch` vectors apart; if RESCORES, only the minima are kept. `column` is the first one's.
 * If PACES_PREFETCHES, it fetches from `ahead` on. */
BLOCK_FUNCTION void score_block(global const int *sketches, const uint *list,
                                global const char *ahead, global const ints *panel,
                                global const ints *biases, global ints *scores, global ints *minima,
                                size_t pitch, uint column, least_scores *least)
{
    global const int *x[BLOCK_ROWS];
    ints lowest[BLOCK_ROWS];
    UNROLLED
    for (uint r = 0; r < BLOCK_ROWS; r++) {
        x[r] = sketches + (size_t)list[r] * PAIRS;
        lowest[r] = INT_MAX;
    }
    ROLLED
    for (uint i = 0; i < GROUP_PANELS; i++) {
        ints sums[BLOCK_ROWS][PANEL_VECTORS];
        score_panel(x, BLOCK_ROWS, PANEL_AT(panel, i), BIASES_AT(biases, i), ahead, sums);
        UNROLLED
        for (uint r = 0; r < BLOCK_ROWS; r++) {
            UNROLLED
            for (uint v = 0; v < PANEL_VECTORS; v++) {
                if (!RESCORES)
                    scores[r * pitch + v] = sums[r][v];
                lowest[r] = min(lowest[r], sums[r][v]);
            }
            if (RANKS)
                least[r] = FEW_PANELS == 1 ? rank_panel(sums[r], 0)
                                           : least_of_both(least[r], rank_panel(sums[r], column));
        }
    }
    UNROLLED
    for (uint r = 0; r < BLOCK_ROWS; r++) {
        if (MANY_PANELS)
            minima[r * pitch] = lowest[r];
        if (!RANKS)
            least[r].first = min(least[r].first, lowest[r]);
    }
}

INLINE void join_limits(global const shared_limits *shares, centroid_limits *all)
{
    for (uint i = 0; i < shares[0].count; i++)
        *all = widest_limits(*all, shares[i].limits);
}

INLINE row_extent load_extents(global const float *extents)
{
    const float16 early = LOAD(16, extents), late = LOAD(16, extents + 16);
    return extent_of((float16)(early.even, late.even), (float16)(early.odd, late.odd));
}
