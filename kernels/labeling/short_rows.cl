/* Rows of one chain, in registers. */
#include "common/distance.cl"

/* The widest load that keeps its alignment from row to row. */
#if FEATURES % 4 == 0
#define ROW_STEP 4
#elif FEATURES % 2 == 0
#define ROW_STEP 2
#else
#define ROW_STEP 1
#endif

DEFINE_FEATURE_LOADER(load_row_step, ROW_STEP)

INLINE void load_row(global const real *row, real x[FEATURES])
{
    UNROLLED
    for (uint j = 0; j < FEATURES; j += ROW_STEP)
        STORE(ROW_STEP, load_row_step(row, j), x + j);
}

DEFINE_CHAIN(held_distance, real, const real)

/* Keeps the centroid if its plain distance is less than `best`. */
INLINE void try_centroid(const real x[FEATURES], const real c[FEATURES], uint cluster, real *best,
                         uint *nearest)
{
    const real sum = held_distance(x, c);
    *nearest = sum < *best ? cluster : *nearest;
    *best = REAL_BYTES == 4 ? fmin(sum, *best) : LESSER(sum, *best);
}
