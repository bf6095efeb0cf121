/* Screening (see src/labeling/screen.h) on a CPU. A work-item takes BOUND_LANES rows at a time. */
#include "labeling/scores_cpu.cl"

/* A bit for each of a panel's scores that is at most `limit`. */
INLINE ulong hits_in(global const ints *scores, int limit)
{
    ulong hits = 0;
    UNROLLED
    for (uint v = 0; v < PANEL_VECTORS; v++)
        hits |= true_lanes(scores[v] <= limit) << v * FLOAT_LANES;
    return hits;
}

/* `all_scores` has room for the scores of BLOCK_ROWS rows for each work-item. */
KERNEL screen_rows(uint count, uint panel_count, global const int *sketches,
                   global const float *extents, global const ints *panels,
                   global const ints *biases, global const shared_limits *largest, double scale,
                   global const real *weights, global const double *potentials, global ulong *near,
                   global ints *all_scores)
{
    centroid_limits limits = {0};
    join_limits(largest, &limits);
    global ints *scores = all_scores + ITEM * BLOCK_ROWS * PANEL_VECTORS;
    const uint in_order[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint batches = DIVIDE_UP(count, BOUND_LANES);
    const share mine = share_of(batches, ITEM, ITEMS, 1024);
    FOR_SHARE (batch, batches, mine) {
        const size_t first = batch * BOUND_LANES;
        const uint present = min(count - (uint)first, (uint)BOUND_LANES);
        float reach[BOUND_LANES] = {0};
        for (size_t r = 0; r < present; r++)
            reach[r] = reach_of_potential(potentials[first + r], weights, first + r, scale);
        int limit[BOUND_LANES];
        const float16 limits_of_rows =
            score_limit(load_extents(extents + 2 * first), limits, LOAD(16, reach));
        STORE(16, CONVERT(int, 16, limits_of_rows), limit);

        ulong hits[BOUND_LANES] = {0};
        least_scores least[BLOCK_ROWS] = {{0}};
        ROLLED
        for (size_t block = 0; block < present; block += BLOCK_ROWS) {
            global const int *own = sketches + (first + block) * PAIRS;
            for (uint word = 0; !PACES_PREFETCHES && word < BLOCK_ROWS * PAIRS; word += 16)
                PREFETCH(own + BOUND_LANES * PAIRS + word);
            for (uint panel = 0; panel < FEW_PANELS; panel++) {
                score_block(own, in_order, (global const char *)(own + BOUND_LANES * PAIRS),
                            PANEL_AT(panels, panel), BIASES_AT(biases, panel), scores, 0,
                            PANEL_VECTORS, 0, least);
                for (uint r = 0; r < BLOCK_ROWS; r++)
                    hits[block + r] |= hits_in(scores + r * PANEL_VECTORS, limit[block + r])
                                       << panel * PANEL;
            }
        }
        STORE(16, LOAD(16, hits), near + first);
    }
}
