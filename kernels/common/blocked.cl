/* The plain distance of distance.cl from BLOCKED_ROWS long rows to two centroids at once, on a CPU,
 * so that each load serves several distances and their lanes are added up together. */
#include "common/distance.cl"

#if CPU_KERNELS && FEATURES > CHAIN

#define BLOCKED_ROWS 8
/* The rows whose sums fit the registers. */
#define HELD_ROWS (FLOAT_LANES == 16 ? 32 / REAL_BYTES : FLOAT_LANES == 8 ? 8 / REAL_BYTES : 1)
#define CHAIN_SPAN (CHAIN * 16)

/* Lane 2 * r + i is from row r to centroid i. */
typedef member_lanes blocked_distances;

INLINE void add_step(member_lanes sums[2 * HELD_ROWS], global const real *const *x,
                     global const real *a, global const real *b, size_t first, bool is_tail,
                     bool prefetches)
{
#define LOAD_STEP(row) (is_tail ? load_member_lanes(row, first) : LOAD(16, (row) + first))
    const member_lanes of_a = LOAD_STEP(a), of_b = LOAD_STEP(b);
    UNROLLED
    for (uint r = 0; r < HELD_ROWS; r++) {
        const member_lanes values = LOAD_STEP(x[r]);
        sums[2 * r] = fma(values - of_a, values - of_a, sums[2 * r]);
        sums[2 * r + 1] = fma(values - of_b, values - of_b, sums[2 * r + 1]);
        UNROLLED
        for (uint byte = 0; prefetches && byte < sizeof values; byte += 64)
            PREFETCH((global const char *)(ROW(x[r], BLOCKED_ROWS) + first) + byte);
    }
}

/* Meanwhile it fetches the rows that follow these, if it `prefetches`. */
INLINE blocked_distances distances_to_two(global const real *const x[BLOCKED_ROWS],
                                          global const real *a, global const real *b,
                                          bool prefetches)
{
#if FEATURES >= 16 * CHAIN_SPAN
    /* The chains of such rows are added in several levels. */
    real each[2 * BLOCKED_ROWS];
    ROLLED
    for (uint i = 0; i < 2 * BLOCKED_ROWS; i++)
        each[i] = plain_distance(x[i / 2], i % 2 ? b : a);
    return LOAD(16, each);
#else
    member_lanes totals[2 * BLOCKED_ROWS];
    ROLLED
    for (uint held = 0; held < BLOCKED_ROWS; held += HELD_ROWS) {
        ROLLED
        for (uint start = 0; start < FEATURES; start += CHAIN_SPAN) {
            member_lanes sums[2 * HELD_ROWS];
            UNROLLED
            for (uint i = 0; i < 2 * HELD_ROWS; i++)
                sums[i] = 0;
            const uint end = min(start + CHAIN_SPAN, FEATURES / 16 * 16u);
            ROLLED
            for (size_t first = start; first < end; first += 16)
                add_step(sums, x + held, a, b, first, false, prefetches);
            if (FEATURES % 16 && start + CHAIN_SPAN >= FEATURES)
                add_step(sums, x + held, a, b, FEATURES / 16 * 16, true, prefetches);
            UNROLLED
            for (uint i = 0; i < 2 * HELD_ROWS; i++)
                totals[2 * held + i] = start ? totals[2 * held + i] + sums[i] : sums[i];
        }
    }
    UNROLLED
    for (uint left = BLOCKED_ROWS; left > 0; left /= 2) {
        UNROLLED
        for (uint i = 0; i < left; i++)
            totals[i] = (member_lanes)(totals[2 * i].even, totals[2 * i + 1].even) +
                        (member_lanes)(totals[2 * i].odd, totals[2 * i + 1].odd);
    }
    return totals[0];
#endif
}

#endif
