/* A pass over a grid (see grid.cl) on a CPU. */
#include "labeling/cpu_tile.cl"
#include "labeling/grid_search.cl"

/* Looked up together, so that the rows with a choice fill whole vectors. */
#define BATCH_ROWS (8 * TILE_ROWS)

OUT_OF_LINE void label_batch(const grid *given, global const real *rows, global const uint *cells,
                             uint count, label nearest[BATCH_ROWS])
{
    const grid g = *given;
    uint open[BATCH_ROWS + LANES], opened = 0;
    _Pragma("unroll 4")
    for (uint row = 0; row < count; row++) {
        global const label *list = (global const label *)(g.cell_lists + cells[row]);
        nearest[row] = list[0];
        open[opened] = row;
        opened += list[1] != NO_LABEL;
    }
    for (uint lane = 0; opened && lane < LANES; lane++)
        open[opened + lane] = open[opened - 1];
    for (uint done = 0; done < opened; done += LANES) {
        uint found[LANES];
        search_cells(&g, rows, cells, open + done, found);
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++)
            nearest[open[done + lane]] = found[lane];
    }
}

OUT_OF_LINE void label_batches(const grid *g, global const real *rows, global const uint *cells,
                               uint count, share mine, sink *out)
{
    sink own = *out;
    label nearest[BATCH_ROWS] = {0};
    late_tile late = {0};
    FOR_SHARE (batch, DIVIDE_UP(count, BATCH_ROWS), mine) {
        const uint first = batch * BATCH_ROWS, present = min(count - first, (uint)BATCH_ROWS);
        label_batch(g, ROW(rows, first), cells + first, present, nearest);
        for (uint i = 0; i < present; i += TILE_ROWS)
            commit_tile(&own, rows, first + i, min(present - i, (uint)TILE_ROWS), nearest + i, true,
                        &late);
    }
    finish_tile(&own, rows, &late);
    *out = own;
}

KERNEL label_by_grid(global const real *rows, uint count, global const uint *cells, GRID_PARAMETERS,
                     SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    const grid g = GRID_OF_PARAMETERS;
    label_batches(&g, rows, cells, count, share_of(DIVIDE_UP(count, BATCH_ROWS), ITEM, ITEMS, 32),
                  &out);
    CLOSE_SINK(out);
}
