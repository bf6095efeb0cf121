/* The plain distance of distance.cl from BLOCKED_ROWS long rows to two centroids at once, on a CPU,
 * so that each load serves several distances and their lanes are added up together. */
#include "common/distance.cl"

#if CPU_KERNELS && FEATURES > CHAIN

#define BLOCKED_ROWS 8
/* The rows whose sums fit the registers. */
#define HELD_ROWS (FLOAT_LANES == 16 ? 32 / REAL_BYTES : FLOAT_LANES == 8 ? 8 / REAL_BYTES : 1)
#define CHAIN_SPAN (CHAIN * 16)

#define EACH_LANE ((VECTOR(real_int, 16))(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* Lane 2 * r + i is from row r to centroid i. */
typedef member_lanes blocked_distances;

INLINE void add_step(member_lanes sums[2 * HELD_ROWS], global const real *const *x,
                     global const real *a, global const real *b, size_t first, bool is_tail)
{
#define LOAD_STEP(row) (is_tail ? load_member_lanes(row, first) : LOAD(16, (row) + first))
    const member_lanes of_a = LOAD_STEP(a), of_b = LOAD_STEP(b);
    UNROLLED
    for (uint r = 0; r < HELD_ROWS; r++) {
        const member_lanes values = LOAD_STEP(x[r]);
        sums[2 * r] = fma(values - of_a, values - of_a, sums[2 * r]);
        sums[2 * r + 1] = fma(values - of_b, values - of_b, sums[2 * r + 1]);
    }
}

/* One level of the tree of neighbours, which lie `step` lanes apart and which `swap` exchanges.
 * Each result serves two vectors: the second in the lanes that have the bit `step`. */
#define FOLD_PAIRS(v, results, step, swap)                                                         \
    UNROLLED                                                                                       \
    for (uint i = 0; i < (results); i++) {                                                         \
        const VECTOR(real_int, 16) second = (EACH_LANE & (step)) != 0;                             \
        (v)[i] =                                                                                   \
            (second ? (v)[2 * i + 1] : (v)[2 * i]) + (second ? (v)[2 * i] : (v)[2 * i + 1]).swap;  \
    }

INLINE void prefetch_chain(global const real *row, uint start)
{
    UNROLLED
    for (uint j = 0; j < LESSER(CHAIN_SPAN, FEATURES); j += 64 / REAL_BYTES)
        PREFETCH(row + start + j);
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
            ROLLED
            for (uint r = 0; prefetches && r < HELD_ROWS; r++)
                prefetch_chain(ROW(x[held + r], BLOCKED_ROWS), start);
            const uint end = min(start + CHAIN_SPAN, FEATURES / 16 * 16u);
            ROLLED
            for (size_t first = start; first < end; first += 16)
                add_step(sums, x + held, a, b, first, false);
            if (FEATURES % 16 && start + CHAIN_SPAN >= FEATURES)
                add_step(sums, x + held, a, b, FEATURES / 16 * 16, true);
            UNROLLED
            for (uint i = 0; i < 2 * HELD_ROWS; i++)
                totals[2 * held + i] = start ? totals[2 * held + i] + sums[i] : sums[i];
        }
    }
    FOLD_PAIRS(totals, 8, 1, s1032547698badcfe);
    FOLD_PAIRS(totals, 4, 2, s23016745ab89efcd);
    FOLD_PAIRS(totals, 2, 4, s45670123cdef89ab);
    FOLD_PAIRS(totals, 1, 8, s89abcdef01234567);
    return totals[0];
#endif
}

#endif
