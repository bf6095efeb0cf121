/* Every canonical distance, on a CPU. A work-item owns runs of tiles. Rows of one chain are
 * transposed, so that each lane runs its own row's chain against a broadcast centroid; longer rows
 * fill the lanes themselves. */
#include "common/transposed.cl"
#include "labeling/cpu_tile.cl"

#if TRANSPOSED

/* Vectors of rows in flight, to cover the latency of the running minimum. */
#define VECTORS (FEATURES <= FLOAT_LANES / 2 ? 2 : 1)
#define BATCH_ROWS (VECTORS * REAL_LANES)

INLINE void label_batch(global const real *rows, global const real *centroids, uint clusters,
                        label *nearest)
{
    reals x[VECTORS][FEATURES];
    reals best[VECTORS];
    indices index[VECTORS];
    UNROLLED
    for (uint v = 0; v < VECTORS; v++) {
        load_transposed(ROW(rows, v * REAL_LANES), x[v]);
        best[v] = INFINITY;
        index[v] = 0;
    }
    indices cluster = 0;
    ROLLED
    for (global const real *c = centroids; c < ROW(centroids, clusters);
         c += FEATURES, cluster += 1) {
        UNROLLED
        for (uint v = 0; v < VECTORS; v++) {
            const reals sum = plain_distances(x[v], c);
            index[v] = sum < best[v] ? cluster : index[v];
            best[v] = LESSER(sum, best[v]);
        }
    }

    indices extreme = 0;
    real least[BATCH_ROWS];
    UNROLLED
    for (uint v = 0; v < VECTORS; v++) {
        STORE(REAL_LANES, CONVERT(label, REAL_LANES, index[v]), nearest + v * REAL_LANES);
        STORE(REAL_LANES, best[v], least + v * REAL_LANES);
        extreme |= extreme_lanes(best[v]);
    }
    if (FOLD(REAL_LANES, OR, extreme)) {
        ROLLED
        for (uint i = 0; i < BATCH_ROWS; i++)
            if (!is_ordinary(least[i]))
                nearest[i] = settle_extreme(ROW(rows, i), centroids, clusters, nearest[i]);
    }
}

#endif

KERNEL label_direct(global const real *rows, uint count, global const real *centroids,
                    uint clusters, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    label nearest[TILE_ROWS] = {0};
    late_tile late = {0};
    const uint tiles = DIVIDE_UP(count, TILE_ROWS);
    const share mine = share_of(tiles, ITEM, ITEMS, LONGEST_TILE_RUN);
    FOR_SHARE (tile, tiles, mine) {
        const uint first = tile * TILE_ROWS;
        const uint present = min(count - first, (uint)TILE_ROWS);
        uint i = 0;
#if TRANSPOSED
        ROLLED
        for (; i + BATCH_ROWS <= present; i += BATCH_ROWS)
            label_batch(ROW(rows, first + i), centroids, clusters, nearest + i);
#endif
        ROLLED
        for (; i < present; i++)
            nearest[i] = nearest_centroid(ROW(rows, first + i), centroids, clusters);
        commit_tile(&out, rows, first, present, nearest, true, &late);
    }
    finish_tile(&out, rows, &late);
    CLOSE_SINK(out);
}
