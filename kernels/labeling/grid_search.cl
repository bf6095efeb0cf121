/* The nearest centroids of LANES rows, among those of their cells (see grid.cl). */
#include "labeling/grid_gather.cl"
#include "labeling/sink.cl"

#define ANY(comparison) FOLD(LANES, OR, comparison)

typedef struct {
    lanes x[GATHERED];
    lanes least; /* of the plain distances so far */
    lane_ints nearest;
} contest;

INLINE void consider(contest *rows, lanes sum, lane_ints clusters)
{
    const lane_ints wins = sum < rows->least | sum == rows->least & clusters < rows->nearest;
    rows->nearest = wins ? clusters : rows->nearest;
    rows->least = LESSER(sum, rows->least);
}

/* A quad for each lane, as words. */
typedef struct {
    lane_uints words[LABEL_BYTES];
} quads;

INLINE quads load_quads(global const label4 *lists, const uint cells[LANES])
{
    label4 each[LANES];
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++)
        each[lane] = lists[cells[lane]];
    quads loaded;
    UNROLLED
    for (uint i = 0; i < LABEL_BYTES; i++) {
        uint words[LANES];
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++)
            words[lane] = ((const uint *)&each[lane])[i];
        loaded.words[i] = LOAD(LANES, words);
    }
    return loaded;
}

#define LABELS_AT(listed, i)                                                                       \
    ((listed).words[(i) * LABEL_BYTES / 4] >> (i) * LABEL_BYTES % 4 * 8 & NO_LABEL)

/* A lane whose list has ended measures some other centroid, which does no harm. Returns whether any
 * list goes on. */
INLINE bool consider_quads(contest *rows, const grid *g, quads listed)
{
    UNROLLED
    for (uint i = 0; i < 4; i++) {
        if (!ANY(LABELS_AT(listed, i) != NO_LABEL))
            return false;
        const lane_uints clusters = LESSER(LABELS_AT(listed, i), (lane_uints)(g->clusters - 1));
        lanes c[GATHERED];
        gather_rows(g->centroids, clusters, c);
        consider(rows, distances_to_each(rows->x, c), CONVERT(real_int, LANES, clusters));
    }
    return true;
}

INLINE void consider_block(contest *rows, const grid *g, uint cell)
{
    const candidates from = candidates_of_block(g, cell >> g->shape.cell_bits);
    _Pragma("unroll 4")
    for (uint i = 0; i < from.length; i++) {
        const uint cluster = CANDIDATE(from, i);
        consider(rows, distances_to_one(rows->x, ROW(g->centroids, cluster)), (lane_ints)cluster);
    }
}

INLINE void search_cells(const grid *g, global const real *rows, global const uint *cells,
                         const uint which[LANES], uint nearest[LANES])
{
    contest now = {.least = INFINITY};
    gather_rows(rows, LOAD(LANES, which), now.x);
    uint own[LANES];
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++)
        own[lane] = cells[which[lane]];
    quads listed = load_quads(g->cell_lists, own);
    for (uint index = 1; consider_quads(&now, g, listed); index++) {
        if (index == g->shape.quads) {
            uint last[LANES];
            STORE(LANES, LABELS_AT(listed, 3), last);
            ROLLED
            for (uint lane = 0; lane < LANES; lane++)
                if (last[lane] != NO_LABEL)
                    consider_block(&now, g, cells[which[lane]]);
            break;
        }
        const lane_uints ended =
            LABELS_AT(listed, 3) == NO_LABEL ? (lane_uints)UINT_MAX : (lane_uints)0;
        uint next[LANES];
        STORE(LANES, LOAD(LANES, own) + (~ended & index * CELLS(g->shape)), next);
        listed = load_quads(g->cell_lists, next);
        UNROLLED
        for (uint i = 0; i < LABEL_BYTES; i++)
            listed.words[i] |= ended;
    }
    real least[LANES];
    STORE(LANES, now.least, least);
    STORE(LANES, CONVERT(uint, LANES, now.nearest), nearest);
    if (CPU_KERNELS && !ANY(now.least < TINY | now.least == INFINITY))
        return;
    ROLLED
    for (uint lane = 0; lane < LANES; lane++)
        if (!is_ordinary(least[lane]))
            nearest[lane] =
                settle_extreme(ROW(rows, which[lane]), g->centroids, g->clusters, nearest[lane]);
}
