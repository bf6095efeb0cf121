/* Every canonical distance, on a GPU. For rows of one chain, a work-item keeps VECTOR_LENGTH rows
 * in registers, LOCAL_SIZE apart so that the group's loads coalesce, and each centroid is one
 * broadcast load for them all. A longer row belongs to a team. */
#include "labeling/sink.cl"

#if FEATURES <= CHAIN

#include "labeling/lines_gpu.cl"
#include "labeling/waiting_room_gpu.cl"

#define MOST_WARMED_BYTES 131072u
#define GROUP_ROWS (LOCAL_SIZE * VECTOR_LENGTH)

INLINE void label_rows(sink *out, waiting_room *room, const line_table *lines,
                       global const real *rows, uint first, uint count,
                       global const real *centroids, uint clusters)
{
    real x[VECTOR_LENGTH][FEATURES];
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
#if MAX_LINES
    search_lines(lines, x, centroids, clusters, best, nearest);
#else
    _Pragma("unroll 4")
    for (uint cluster = 0; cluster < clusters; cluster++) {
        real c[FEATURES];
        load_row(ROW(centroids, cluster), c);
        UNROLLED
        for (uint i = 0; i < VECTOR_LENGTH; i++)
            try_centroid(x[i], c, cluster, &best[i], &nearest[i]);
    }
#endif

    /* Few rows need more, so they are done in one loop, not each in a branch of its own. */
    const uint present =
        first < count ? min(DIVIDE_UP(count - first, LOCAL_SIZE), (uint)VECTOR_LENGTH) : 0;
    label found[VECTOR_LENGTH];
    uint extreme = 0;
    uint pending = 0;
    UNROLLED
    for (uint i = 0; i < VECTOR_LENGTH; i++) {
        found[i] = nearest[i];
        extreme |= is_ordinary(best[i]) ? 0 : 1u << i;
        if (FUSED)
            pending |= nearest[i] == before[i] ? 0 : 1u << i;
        else if (i < present)
            out->labels[first + i * LOCAL_SIZE] = nearest[i];
    }
    pending = (pending | extreme) & ((1u << present) - 1);
    for (uint lanes; (lanes = any_in_warp(pending)); pending &= pending - 1) {
        const uint i = lowest_bit(pending) % VECTOR_LENGTH;
        const uint row = first + i * LOCAL_SIZE;
        uint to = found[i];
        if (pending & -pending & extreme)
            to = settle_extreme(ROW(rows, row), centroids, clusters, to);
        hand_in(out, rows, room, lanes, pending, row, to);
    }
}

#endif

KERNEL label_direct(global const real *restrict rows, uint count,
                    global const real *restrict centroids, uint clusters, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
#if FEATURES <= CHAIN
    OPEN_ROOM(room);
    local float4 entries[MAX_LINES ? MAX_LINES * LINE * ENTRY_FOURS : 1];
    line_table lines = {entries};
    if (MAX_LINES)
        fill_lines(&lines, centroids, clusters);
    else if (VECTOR_LENGTH == 1)
        warm_for_group(centroids, min(clusters, MOST_WARMED_BYTES / (FEATURES * REAL_BYTES)) *
                                      FEATURES * REAL_BYTES);
    const uint stride = get_num_groups(0) * GROUP_ROWS;
    /* Every other pass runs backwards, and so starts on rows that are still in the cache. */
    const uint last = (count - 1) / GROUP_ROWS * GROUP_ROWS;
    for (uint start = get_group_id(0) * GROUP_ROWS; start < count; start += stride)
        label_rows(&out, &room, &lines, rows, (slot % 2 ? last - start : start) + LOCAL_ITEM, count,
                   centroids, clusters);
    close_room(&out, rows, &room);
#else
    for (uint start = get_group_id(0) * LOCAL_SIZE / DISTANCE_TEAM; start < count;
         start += ITEMS / DISTANCE_TEAM) {
        const uint row = start + LOCAL_ITEM / DISTANCE_TEAM;
        if (row < count)
            relabel(&out, rows, row, nearest_centroid(ROW(rows, row), centroids, clusters));
        CONVERGE();
    }
#endif
    CLOSE_SINK(out);
}
