/* The nearest centroids of LANES rows, among those of their cells (see grid.cl). */
#include "labeling/grid.cl"
#include "labeling/short_rows.cl"
#include "labeling/sink.cl"

typedef struct {
    lanes x[FEATURES];
    lanes least; /* of the plain distances so far */
    lane_ints nearest;
} contest;

INLINE void gather_rows(global const real *rows, const uint which[LANES], lanes gathered[FEATURES])
{
    real each[LANES][FEATURES];
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++)
        load_row(ROW(rows, which[lane]), each[lane]);
    UNROLLED
    for (uint j = 0; j < FEATURES; j++) {
        real feature[LANES];
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++)
            feature[lane] = each[lane][j];
        gathered[j] = LOAD(LANES, feature);
    }
}

INLINE void consider(contest *rows, lanes sum, lane_ints clusters)
{
    const lane_ints wins = sum < rows->least | sum == rows->least & clusters < rows->nearest;
    rows->nearest = wins ? clusters : rows->nearest;
    rows->least = LESSER(sum, rows->least);
}

/* A lane whose list has ended measures some other centroid, which does no harm. Returns whether any
 * list goes on. */
INLINE bool consider_quads(contest *rows, const grid *g, const label4 listed[LANES])
{
    UNROLLED
    for (uint i = 0; i < 4; i++) {
        uint clusters[LANES];
        label all = NO_LABEL;
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++) {
            clusters[lane] = ((const label *)&listed[lane])[i];
            all &= clusters[lane];
            clusters[lane] = LESSER(clusters[lane], g->clusters - 1);
        }
        if (all == NO_LABEL)
            return false;
        lanes c[FEATURES];
        gather_rows(g->centroids, clusters, c);
        consider(rows, distances_to_each(rows->x, c),
                 CONVERT(real_int, LANES, LOAD(LANES, clusters)));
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
    gather_rows(rows, which, now.x);
    label4 listed[LANES];
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++)
        listed[lane] = g->cell_lists[cells[which[lane]]];
    for (uint index = 1; consider_quads(&now, g, listed); index++) {
        if (index == g->shape.quads) {
            ROLLED
            for (uint lane = 0; lane < LANES; lane++)
                if (listed[lane].s3 != NO_LABEL)
                    consider_block(&now, g, cells[which[lane]]);
            break;
        }
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++) {
            const uint ahead = listed[lane].s3 == NO_LABEL ? 0 : index;
            const label4 next = QUAD(g->cell_lists, g->shape, ahead, cells[which[lane]]);
            listed[lane] = next | (label4)(ahead ? 0 : NO_LABEL);
        }
    }
    real least[LANES];
    STORE(LANES, now.least, least);
    STORE(LANES, CONVERT(uint, LANES, now.nearest), nearest);
    ROLLED
    for (uint lane = 0; lane < LANES; lane++)
        if (!is_ordinary(least[lane]))
            nearest[lane] =
                settle_extreme(ROW(rows, which[lane]), g->centroids, g->clusters, nearest[lane]);
}
