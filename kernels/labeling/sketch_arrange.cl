/* Sketches the centroids and lays them out for a GPU: negated (but see `negated` in scores_gpu.cl),
 * in panels of PANEL centroids, padded with centroids that nothing is near. A team owns a centroid.
 */
#include "labeling/sketch_make.cl"
#include "primitives/group.cl"

#define PAIRS (SKETCH_PITCH / 2)

INLINE void place_pair(global uint *panel, uint column, uint pair, uint coordinates)
{
#if TENSOR_CORES
    /* See scores_gpu.cl for who holds which pair, and scores_mma.cl and scores_wgmma.cl for the
     * rest. */
    const uint words = SKETCH_PITCH == 16 ? 2 : 4;
    const uint step = pair / (4 * words), quarter = pair / words % 4, word = pair % words;
    const uint mine = column % (PANEL / 4);
    const uint place = (mine / 2 * 8 + column / (PANEL / 4) * 2 + mine % 2) * 4 + quarter;
    panel[step * PANEL * 4 * words +
          (WARP_GROUPS ? word * PANEL * 4 + place : place * words + word)] = coordinates;
#else
    /* [coordinate][column] of floats. */
    const float2 values = -vload_half2(0, (const half *)&coordinates);
    panel[2 * pair * PANEL + column] = as_uint(values.x);
    panel[(2 * pair + 1) * PANEL + column] = as_uint(values.y);
#endif
}

INLINE void place_bias(global uint *biases, uint cluster, float bias)
{
#if TENSOR_CORES
    const uint column = cluster % PANEL, mine = column % (PANEL / 4);
    const uint place =
        2 * (cluster - column) + (mine / 2 * 4 + column / (PANEL / 4)) * 4 + mine % 2;
    biases[place] = biases[place + 2] = as_uint(bias);
#else
    biases[cluster] = as_uint(bias);
#endif
}

#define PANEL_WORDS ((size_t)PANEL * PAIRS * (TENSOR_CORES ? 1 : 2))

/* The bias in BIAS_UNITS, as two halves. */
INLINE uint split_bias(float bias)
{
    uint parts;
    vstore_half(bias * (1 / BIAS_UNITS.x), 0, (half *)&parts);
    const float rest = bias - vload_half(0, (const half *)&parts) * BIAS_UNITS.x;
    vstore_half(rest * (1 / BIAS_UNITS.y), 1, (half *)&parts);
    return parts;
}

/* A member places the coordinates that it has stored itself. `sketch` is null for padding. */
INLINE void place_sketch(global uint *panel, uint column, global const ushort *sketch, float bias)
{
    _Pragma("unroll 4")
    for (uint first = 0; first < SKETCH_PITCH; first += 16) {
        const member_halves stored =
            sketch ? *(global const member_halves *)(sketch + MY_FEATURE(first)) : 0;
        UNROLLED
        for (uint i = 0; i < MEMBER_LANES / 2; i++) {
            const uint pair = MY_FEATURE(first) / 2 + i;
            place_pair(panel, column, pair,
                       BIAS_CARRIED && pair == PAIRS - 1 ? split_bias(bias)
                                                         : ((const uint *)&stored)[i]);
        }
    }
}

/* `largest` starts zeroed. A fill would cost as much as this kernel, so it also zeroes the one for
 * the next pass, and the count of open rows unless that is null. */
KERNEL arrange_centroids(global const real *restrict centroids, uint clusters,
                         global const real *restrict origin, double scale, float input_error,
                         global ushort *restrict sketches, uint padded,
                         global uint *restrict panels, global uint *restrict biases,
                         global centroid_extents *largest, global centroid_extents *next_largest,
                         global uint *open_rows)
{
    local uint scratch[3];
    if (ITEM == 0) {
        *next_largest = (centroid_extents){0};
        if (open_rows)
            *open_rows = 0;
    }
    const sketch_map map = {origin, (real)scale, input_error};
    centroid_limits limits = {0};
    for (uint cluster = ITEM / DISTANCE_TEAM; cluster < padded; cluster += ITEMS / DISTANCE_TEAM) {
        global ushort *sketch = cluster < clusters ? sketches + (size_t)cluster * SKETCH_PITCH : 0;
        const float2 extent =
            sketch ? sketch_point(ROW(centroids, cluster), map, 1, sketch) : (float2)0;
        const float bias = sketch ? extent.x / 2 + SCORE_OFFSET : PADDING_SCORE;
        place_sketch(panels + cluster / PANEL * PANEL_WORDS, cluster % PANEL, sketch, bias);
        if (!BIAS_CARRIED && DISTANCE_MEMBER == 0)
            place_bias(biases, cluster, bias);
        include_extent(&limits, extent);
    }
    group_max(&largest->length, as_uint(limits.length), scratch);
    group_max(&largest->radius, as_uint(limits.radius), scratch + 1);
    group_max(&largest->relative_radius, as_uint(limits.relative_radius), scratch + 2);
}
