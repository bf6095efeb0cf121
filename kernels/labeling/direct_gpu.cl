/* Every canonical distance, on a GPU. For rows of one chain, a work-item keeps VECTOR_LENGTH rows
 * in registers, LOCAL_SIZE apart so that the group's loads coalesce, and each centroid is one
 * broadcast load for them all. A longer row belongs to a team. */
#include "labeling/sink.cl"

#if FEATURES <= CHAIN

#define GROUP_ROWS (LOCAL_SIZE * VECTOR_LENGTH)

DEFINE_FEATURE_LOADER(load_four, 4)

INLINE void load_row(global const real *row, real x[DIVIDE_UP(FEATURES, 4) * 4])
{
    UNROLLED
    for (uint j = 0; j < FEATURES; j += 4)
        vstore4(load_four(row, j), 0, x + j);
}

INLINE void label_rows(sink *out, global const real *rows, uint first, uint count,
                       global const real *centroids, uint clusters)
{
    real x[VECTOR_LENGTH][DIVIDE_UP(FEATURES, 4) * 4];
    real best[VECTOR_LENGTH];
    uint nearest[VECTOR_LENGTH];
    uint before[VECTOR_LENGTH];
    UNROLLED
    for (uint i = 0; i < VECTOR_LENGTH; i++) {
        const uint row = min(first + i * LOCAL_SIZE, count - 1);
        load_row(ROW(rows, row), x[i]);
        before[i] = FUSED && first + i * LOCAL_SIZE < count ? out->labels[row] : 0;
        best[i] = INFINITY;
        nearest[i] = 0;
    }
    _Pragma("unroll 4")
    for (uint cluster = 0; cluster < clusters; cluster++) {
        real c[DIVIDE_UP(FEATURES, 4) * 4];
        load_row(ROW(centroids, cluster), c);
        UNROLLED
        for (uint i = 0; i < VECTOR_LENGTH; i++) {
            real sum = 0;
            UNROLLED
            for (uint j = 0; j < FEATURES; j++)
                sum = fma(x[i][j] - c[j], x[i][j] - c[j], sum);
            nearest[i] = sum < best[i] ? cluster : nearest[i];
            best[i] = fmin(sum, best[i]);
        }
    }

    /* Few rows need more, so they are done in one loop, not each in a branch of its own. */
    uint extreme = 0;
    uint pending = 0;
    UNROLLED
    for (uint i = 0; i < VECTOR_LENGTH; i++)
        if (first + i * LOCAL_SIZE < count) {
            extreme |= (uint)!is_ordinary(best[i]) << i;
            if (FUSED)
                pending |= (uint)(nearest[i] != before[i]) << i;
            else
                out->labels[first + i * LOCAL_SIZE] = nearest[i];
        }
    for (pending |= extreme; pending; pending &= pending - 1) {
        const uint chosen = 31 - clz(pending & -pending);
        const uint row = first + chosen * LOCAL_SIZE;
        uint to = nearest[0];
        UNROLLED
        for (uint i = 1; i < VECTOR_LENGTH; i++)
            to = i == chosen ? nearest[i] : to;
        if (extreme >> chosen & 1)
            to = settle_extreme(ROW(rows, row), centroids, clusters, to);
        relabel(out, rows, row, to);
    }
}

#endif

KERNEL label_direct(global const real *restrict rows, uint count,
                    global const real *restrict centroids, uint clusters, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
#if FEATURES <= CHAIN
    for (size_t first = get_group_id(0) * GROUP_ROWS + LOCAL_ITEM; first < count;
         first += get_num_groups(0) * GROUP_ROWS)
        label_rows(&out, rows, first, count, centroids, clusters);
#else
    for (uint row = ITEM / DISTANCE_TEAM; row < count; row += ITEMS / DISTANCE_TEAM)
        relabel(&out, rows, row, nearest_centroid(ROW(rows, row), centroids, clusters));
#endif
    CLOSE_SINK(out);
}
