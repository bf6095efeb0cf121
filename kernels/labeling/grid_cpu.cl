/* A pass over a grid (see grid.cl) on a CPU. */
#include "labeling/cpu_tile.cl"
#include "labeling/grid_search.cl"

/* Looked up together, so that the rows with a choice fill whole vectors. */
#define BATCH_ROWS (8 * TILE_ROWS)

/* Takes the first of each row's list, and returns a bit for each that has a second. */
INLINE ulong look_up_tile(const grid *g, global const uint *cells, uint count, label *nearest)
{
    label heads[2 * TILE_ROWS];
    ROLLED
    for (uint i = 2 * count; i < 2 * TILE_ROWS; i++)
        heads[i] = 0;
    _Pragma("unroll 8")
    for (uint i = 0; i < count; i++)
        STORE(2, LOAD(2, (global const label *)(g->cell_lists + cells[i])), heads + 2 * i);
    ulong open = 0;
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += 16) {
        typedef VECTOR(label, 16) label16;
        const label16 a = LOAD(16, heads + 2 * i), b = LOAD(16, heads + 2 * i + 16);
        STORE(16, ((label16)(a.even, b.even)), nearest + i);
        open |= true_of_16(CONVERT(int, 16, (label16)(a.odd, b.odd) != (label16)NO_LABEL)) << i;
    }
    return open & FIRST_BITS(count);
}

OUT_OF_LINE void label_batch(const grid *given, global const real *rows, global const uint *cells,
                             uint count, label nearest[BATCH_ROWS])
{
    const grid g = *given;
    uint open[BATCH_ROWS + LANES], opened = 0;
    for (uint first = 0; first < count; first += TILE_ROWS)
        FOR_BITS (i, look_up_tile(&g, cells + first, min(count - first, (uint)TILE_ROWS),
                                  nearest + first))
            open[opened++] = first + i;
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
