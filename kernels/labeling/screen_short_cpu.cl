/* Screening (see src/labeling/screen.h) very short rows on a CPU, a row to a lane. Their distances
 * cost no more than scores, and need no sketches. */
#include "common/transposed.cl"

/* Covers the limit's rounding, and a rescaled distance's. */
#define MARGIN (1 + 0x1p-16)

typedef VECTOR(double, REAL_LANES) doubles;
typedef VECTOR(ulong, REAL_LANES) words;

INLINE words hits_among_32(const reals x[FEATURES], global const real *points, reals limits)
{
    indices hits = 0;
    _Pragma("unroll 4")
    for (uint point = 32; point-- > 0;)
        hits = (hits << 1) - (plain_distances(x, ROW(points, point)) <= limits);
    return CONVERT(ulong, REAL_LANES, hits) & UINT_MAX;
}

KERNEL screen_short_rows(global const real *rows, uint count, global const real *weights,
                         global const double *potentials, global const real *points,
                         global ulong *near)
{
    const uint batches = count / REAL_LANES;
    const share mine = share_of(batches, ITEM, ITEMS, 4096);
    FOR_SHARE (batch, batches, mine) {
        const size_t first = batch * REAL_LANES;
        doubles to_beat = LOAD(REAL_LANES, potentials + first);
        if (WEIGHTED)
            to_beat = to_beat > 0
                          ? to_beat / CONVERT(double, REAL_LANES, LOAD(REAL_LANES, weights + first))
                          : to_beat;
        const reals limits = CONVERT(real, REAL_LANES, to_beat * MARGIN) + TINY;
        reals x[FEATURES];
        load_transposed(ROW(rows, first), x);
        STORE(REAL_LANES,
              hits_among_32(x, points, limits) | hits_among_32(x, ROW(points, 32), limits) << 32,
              near + first);
    }
    for (uint row = batches * REAL_LANES; ITEM == 0 && row < count; row++)
        near[row] = ULONG_MAX;
}
