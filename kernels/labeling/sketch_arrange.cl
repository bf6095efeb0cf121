/* Lays the centroids' sketches out for a GPU: negated (but see NEGATED in scores_gpu.cl), in
 * panels of PANEL centroids, padded with centroids that nothing is near. A task is one pair of
 * coordinates of one centroid. */
#include "labeling/sketch.cl"
#include "primitives/group.cl"

#define PAIRS (SKETCH_PITCH / 2)

INLINE void place_pair(global uint *panel, uint column, uint pair, ushort2 coordinates)
{
#if TENSOR_CORES
    /* See scores_gpu.cl for who holds which pair, and scores_mma.cl and scores_wgmma.cl for the
     * rest. */
    const uint words = SKETCH_PITCH == 16 ? 2 : 4;
    const uint step = pair / (4 * words), quarter = pair / words % 4, word = pair % words;
    const uint mine = column % (PANEL / 4);
    const uint place = (mine / 2 * 8 + column / (PANEL / 4) * 2 + mine % 2) * 4 + quarter;
    panel[step * PANEL * 4 * words +
          (WARP_GROUPS ? word * PANEL * 4 + place : place * words + word)] = as_uint(coordinates);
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

/* `largest` starts zeroed. A fill would cost as much as this kernel, so it also zeroes the one for
 * the next pass, and the count of open rows unless that is null. */
KERNEL arrange_centroids(global const ushort2 *sketches, global const float2 *extents,
                         uint clusters, uint padded, global uint *panels, global uint *biases,
                         global centroid_extents *largest, global centroid_extents *next_largest,
                         global uint *open_rows)
{
    local uint scratch[3];
    const uint team = ARRANGE_TEAM;
    if (ITEM == 0) {
        *next_largest = (centroid_extents){0};
        if (open_rows)
            *open_rows = 0;
    }
    centroid_limits limits = {0};
    const share mine = share_of(padded, ITEM / team, ITEMS / team, PANEL);
    FOR_SHARE (cluster, padded, mine) {
        const bool is_real = cluster < clusters;
        for (uint pair = ITEM % team; pair < PAIRS; pair += team)
            place_pair(panels + cluster / PANEL * PANEL_WORDS, cluster % PANEL, pair,
                       is_real ? sketches[(size_t)cluster * PAIRS + pair] : (ushort2)0);
        const float2 extent = is_real ? extents[cluster] : (float2)0;
        const float bias = is_real ? extent.x / 2 + SCORE_OFFSET : PADDING_SCORE;
        if (ITEM % team == 0)
            place_bias(biases, cluster, bias);
        include_extent(&limits, extent);
    }
    group_max(&largest->length, as_uint(limits.length), scratch);
    group_max(&largest->radius, as_uint(limits.radius), scratch + 1);
    group_max(&largest->relative_radius, as_uint(limits.relative_radius), scratch + 2);
}
