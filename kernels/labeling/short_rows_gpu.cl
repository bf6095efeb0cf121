/* Rows of one chain, in a GPU's registers. */
#include "common/distance.cl"

#define ROW_PITCH (DIVIDE_UP(FEATURES, 4) * 4)

DEFINE_FEATURE_LOADER(load_four, 4)

INLINE void load_row(global const real *row, real x[ROW_PITCH])
{
    UNROLLED
    for (uint j = 0; j < FEATURES; j += 4)
        vstore4(load_four(row, j), 0, x + j);
}

/* Keeps the centroid if its plain distance is less than `best`. */
INLINE void try_centroid(const real x[ROW_PITCH], global const real *centroid, uint cluster,
                         real *best, uint *nearest)
{
    real c[ROW_PITCH];
    load_row(centroid, c);
    real sum = 0;
    UNROLLED
    for (uint j = 0; j < FEATURES; j++)
        sum = fma(x[j] - c[j], x[j] - c[j], sum);
    *nearest = sum < *best ? cluster : *nearest;
    *best = REAL_BYTES == 4 ? fmin(sum, *best) : LESSER(sum, *best);
}
