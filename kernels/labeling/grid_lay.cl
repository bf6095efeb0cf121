/* Deals the rows into the cells of a grid (see grid.cl), and measures the boxes. */
#include "labeling/grid.cl"

/* The same on the host. Each of 8 stretches of a feature holds `steps` steps of the grid. The last
 * bits of a step say which cell of its block it is. */
typedef struct {
    float starts[8], slopes[8], steps[8];
    double centre, per_unit;
    uint block_bits, cell_bits;
} grid_axis;

INLINE uint cell_of(global const real *x, global const grid_axis *axes, uint cell_bits)
{
    uint block = 0, cell = 0;
    UNROLLED
    for (uint j = 0; j < FEATURES; j++) {
        global const grid_axis *axis = axes + j;
        const float offset = (float)((x[j] - axis->centre) * axis->per_unit);
        float8 passed = (offset - LOAD(8, axis->starts)) * LOAD(8, axis->slopes);
        passed = GREATER(passed, (float8)0);
        passed = LESSER(passed, LOAD(8, axis->steps));
        const uint step =
            min((uint)FOLD(8, ADD, passed), (1u << (axis->block_bits + axis->cell_bits)) - 1);
        block = block << axis->block_bits | step >> axis->cell_bits;
        cell = cell << axis->cell_bits | (step & ((1u << axis->cell_bits) - 1));
    }
    return block << cell_bits | cell;
}

/* A float64 is rounded up. */
INLINE uint edge_at(real value)
{
    const float rounded = (float)value;
    return rising_bits(rounded) + (rounded < value);
}

/* Most rows lie within their box already. Edges only rise, so reading one while it is raised costs
 * at most a needless atomic; but OpenCL 1.2 has no atomic read to say so. */
INLINE bool widen(global uint *box, const uint edges[EDGES])
{
    uint seen[EDGES];
    bool grows = false;
    UNROLLED
    for (uint i = 0; i < EDGES; i += 2) {
        const uint2 pair = PORTABLE ? (uint2)0 : *(global const uint2 *)(box + i);
        STORE(2, pair, seen + i);
        grows |= edges[i] > seen[i] | edges[i + 1] > seen[i + 1];
    }
    if (!grows)
        return false;
    UNROLLED
    for (uint i = 0; i < EDGES; i++)
        if (edges[i] > seen[i])
            atomic_max(box + i, edges[i]);
    return true;
}

KERNEL lay_grid(global const real *restrict rows, uint count, global const grid_axis *restrict axes,
                grid_shape shape, global uint *restrict cells, global uint *boxes)
{
    const share mine = share_of(count, ITEM, ITEMS, 16384);
    FOR_SHARE (row, count, mine) {
        if (!CPU_KERNELS && mine.stride < count - row)
            PREFETCH(ROW(rows, row + mine.stride));
        const uint cell = cells[row] = cell_of(ROW(rows, row), axes, shape.cell_bits);
        uint edges[EDGES];
        UNROLLED
        for (uint i = 0; i < EDGES; i++)
            edges[i] = edge_at(i % 2 ? -ROW(rows, row)[i / 2] : ROW(rows, row)[i / 2]);
        if (widen(BOX(boxes, cell), edges))
            widen(BOX(boxes, CELLS(shape) + (cell >> shape.cell_bits)), edges);
    }
}
