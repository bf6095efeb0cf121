/* The method `grid`. Short rows are dealt into cells once. Before each pass, every cell gets a list
 * of the centroids that may be nearest to a point of its box, and a row measures only those.
 *
 * A block is a run of neighbouring cells. Its list is drawn from all centroids, and those of its
 * cells from that. Boxes are measured from the rows, so any way of dealing them is correct. */
#include "common/distance.cl"
#include "common/labels.cl"

#if CPU_KERNELS
#define LANES REAL_LANES
#else
#define LANES 1
#endif

typedef VECTOR(real, LANES) lanes;
typedef VECTOR(real_int, LANES) lane_ints;

DEFINE_CHAIN(distances_to_each, lanes, const lanes)
DEFINE_CHAIN(distances_to_one, lanes, global const real)

/* kmcl_grid_shape on the host. */
typedef struct {
    uint blocks;
    uint cell_bits; /* of a cell's number within its block */
    uint quads;     /* the room in a cell's list, in fours */
    uint room;      /* in a block's list */
} grid_shape;

#define CELLS(shape) ((shape).blocks << (shape).cell_bits)

/* The boxes of all cells, then those of the blocks. Edge 2j is the greatest value of feature j, and
 * edge 2j + 1 that of its negation: as float32's bits, changed to rise with it. No rows leave 0. */
#define EDGES (2 * FEATURES)
#define BOX(boxes, index) ((boxes) + (size_t)(index) * EDGES)

/* The cells' lists are [quad][cell] of four labels, in any order, up to the first NO_LABEL. One
 * that has none was too long, and the block's list stands for it. */
typedef VECTOR(label, 4) label4;
#define QUAD(lists, shape, index, cell) (lists)[(size_t)(index) * CELLS(shape) + (cell)]

typedef struct {
    global const label *list; /* null stands for all centroids */
    uint length;
} candidates;

#define CANDIDATE(from, i) ((from).list ? (from).list[i] : (i))

typedef struct {
    grid_shape shape;
    global label *block_lists;
    global uint *block_lengths;
    global label4 *cell_lists;
    global const real *centroids;
    uint clusters;
} grid;

#define GRID_PARAMETERS                                                                            \
    grid_shape shape, global label *restrict block_lists, global uint *restrict block_lengths,     \
        global label4 *restrict cell_lists, global const real *restrict centroids, uint clusters
#define GRID_OF_PARAMETERS                                                                         \
    ((grid){shape, block_lists, block_lengths, cell_lists, centroids, clusters})

INLINE candidates candidates_of_block(const grid *g, uint block)
{
    const uint length = g->block_lengths[block];
    if (length > g->shape.room)
        return (candidates){0, g->clusters};
    return (candidates){g->block_lists + (size_t)block * g->shape.room, length};
}
