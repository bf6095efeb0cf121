/* Makes the lists of a grid (see grid.cl), for LANES boxes at a time.
 *
 * A box's anchor a is the centroid nearest to its middle. It rules out a centroid c if
 * |x - c|^2 > MARGIN |x - a|^2 for every x in the box. The difference is concave in each feature,
 * so it is least in a corner, which is found feature by feature. */
#include "common/record.cl"
#include "labeling/grid.cl"

/* Covers the rounding of the test and of both canonical distances. TINY covers what underflows. */
#define MARGIN (1 + 0x1p-16f)
/* An anchor that is nearer leaves no doubt about a difference that overflows. */
#define FARTHEST_ANCHOR (1 / TINY)

typedef struct {
    lanes edges[EDGES]; /* the greatest and the least value of each feature */
    lanes to_anchor[EDGES];
    lanes threshold;
} boxes_held;

INLINE bool any_rows(global const uint *boxes)
{
    uint edges = 0;
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++)
        edges |= *BOX(boxes, lane);
    return edges;
}

INLINE void load_boxes(global const uint *boxes, boxes_held *held)
{
    UNROLLED
    for (uint i = 0; i < EDGES; i++) {
        uint stored[LANES];
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++)
            stored[lane] = BOX(boxes, lane)[i];
        const VECTOR(int, LANES) bits = VECTOR(as_int, LANES)(LOAD(LANES, stored));
        const lanes edge =
            CONVERT(real, LANES, VECTOR(as_float, LANES)(bits ^ (~bits >> 31 | INT_MIN)));
        held->edges[i] = i % 2 ? -edge : edge;
    }
}

/* Among every `step`-th candidate from `first` on. */
INLINE lane_ints nearest_to_middles(const boxes_held *held, const grid *g, candidates from,
                                    uint first, uint step, lanes *least)
{
    lanes middles[FEATURES];
    UNROLLED
    for (uint j = 0; j < FEATURES; j++)
        middles[j] = (held->edges[2 * j] + held->edges[2 * j + 1]) / 2;
    lane_ints nearest = 0;
    *least = INFINITY;
    _Pragma("unroll 2")
    for (uint i = first; i < from.length; i += step) {
        const uint cluster = CANDIDATE(from, i);
        const lanes sum = distances_to_one(middles, ROW(g->centroids, cluster));
        nearest = sum < *least ? (lane_ints)cluster : nearest;
        *least = LESSER(sum, *least);
    }
    return nearest;
}

INLINE void set_anchors(boxes_held *held, const grid *g, lane_ints anchors)
{
    real_int clusters[LANES];
    STORE(LANES, anchors, clusters);
    lanes total = 0;
    UNROLLED
    for (uint i = 0; i < EDGES; i++) {
        real coordinates[LANES];
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++)
            coordinates[lane] = ROW(g->centroids, clusters[lane])[i / 2];
        const lanes difference = held->edges[i] - LOAD(LANES, coordinates);
        held->to_anchor[i] = difference * difference * MARGIN;
        total += held->to_anchor[i];
    }
    held->threshold = total < FARTHEST_ANCHOR ? (lanes)TINY : (lanes)INFINITY;
}

/* For each box, a bit for each of up to 32 candidates, `step` apart, that is not ruled out. */
INLINE void find_survivors(const boxes_held *held, const grid *g, candidates from, uint first,
                           uint step, real_int survivors[LANES])
{
    const uint count = min(DIVIDE_UP(from.length - first, step), 32u);
    lane_ints bits = 0;
    _Pragma("unroll 2")
    for (uint i = 0; i < count; i++) {
        global const real *c = ROW(g->centroids, CANDIDATE(from, first + i * step));
        lanes lead = 0;
        UNROLLED
        for (uint j = 0; j < FEATURES; j++) {
            const lanes above = held->edges[2 * j] - c[j], below = held->edges[2 * j + 1] - c[j];
            const lanes at_top = fma(above, above, -held->to_anchor[2 * j]);
            const lanes at_bottom = fma(below, below, -held->to_anchor[2 * j + 1]);
            lead += LESSER(at_top, at_bottom);
        }
        bits |= lead > held->threshold ? (lane_ints)0 : (lane_ints)(1u << i);
    }
    STORE(LANES, bits, survivors);
}

/* The work-items of a group share out the centroids. */
KERNEL list_blocks(global const uint *restrict boxes, GRID_PARAMETERS, global const record *records,
                   uint slot)
{
    local uint least_bits, anchor, lengths[LANES];
    const grid g = GRID_OF_PARAMETERS;
    const uint blocks = may_run(records, slot) ? shape.blocks : 0;
    for (uint start = get_group_id(0) * LANES; start < blocks; start += get_num_groups(0) * LANES) {
        global const uint *own = BOX(boxes, CELLS(shape) + start);
        const candidates all = {0, any_rows(own) ? clusters : 0};
        boxes_held held;
        lanes least;
        load_boxes(own, &held);
        lane_ints anchors = nearest_to_middles(&held, &g, all, LOCAL_ITEM, LOCAL_SIZE, &least);
        for (uint lane = LOCAL_ITEM; lane < LANES; lane += LOCAL_SIZE)
            lengths[lane] = 0;
#if !CPU_KERNELS
        if (LOCAL_ITEM == 0)
            least_bits = UINT_MAX;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_min(&least_bits, as_uint((float)least));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (least_bits == as_uint((float)least))
            atomic_xchg(&anchor, anchors);
        barrier(CLK_LOCAL_MEM_FENCE);
        anchors = anchor;
#endif
        set_anchors(&held, &g, anchors);
        for (uint first = LOCAL_ITEM; first < all.length; first += 32 * LOCAL_SIZE) {
            real_int survivors[LANES];
            find_survivors(&held, &g, all, first, LOCAL_SIZE, survivors);
            for (uint lane = 0; lane < LANES; lane++)
                FOR_BITS (i, *BOX(own, lane) ? (uint)survivors[lane] : 0) {
                    const uint place = CPU_KERNELS ? lengths[lane]++ : atomic_inc(lengths);
                    if (place < shape.room)
                        block_lists[(size_t)(start + lane) * shape.room + place] =
                            first + (uint)i * LOCAL_SIZE;
                }
        }
#if !CPU_KERNELS
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        for (uint lane = LOCAL_ITEM; lane < LANES; lane += LOCAL_SIZE)
            block_lengths[start + lane] = lengths[lane];
    }
}

/* Stores each quad once it is full, and starts the next. */
typedef struct {
    label4 last;
    uint length;
} growing_list;

INLINE void append(const grid *g, uint cell, growing_list *list, uint cluster)
{
    list->last = (label4)((label)cluster, list->last.s012);
    if (++list->length % 4)
        return;
    if (list->length <= 4 * g->shape.quads)
        QUAD(g->cell_lists, g->shape, list->length / 4 - 1, cell) = list->last;
    list->last = NO_LABEL;
}

KERNEL list_cells(global const uint *restrict boxes, GRID_PARAMETERS, global const record *records,
                  uint slot)
{
    const grid g = GRID_OF_PARAMETERS;
    const uint tasks = may_run(records, slot) ? CELLS(shape) / LANES : 0;
    const share mine = share_of(tasks, ITEM, ITEMS, 64);
    FOR_SHARE (task, tasks, mine) {
        const uint start = task * LANES;
        const candidates from = candidates_of_block(&g, start >> shape.cell_bits);
        if (from.length == 0 || !any_rows(BOX(boxes, start)))
            continue;
        boxes_held held;
        lanes least;
        load_boxes(BOX(boxes, start), &held);
        set_anchors(&held, &g, nearest_to_middles(&held, &g, from, 0, 1, &least));
        growing_list lists[LANES];
        for (uint lane = 0; lane < LANES; lane++)
            lists[lane] = (growing_list){(label4)NO_LABEL, 0};
        for (uint first = 0; first < from.length; first += 32) {
            real_int survivors[LANES];
            find_survivors(&held, &g, from, first, 1, survivors);
            for (uint lane = 0; lane < LANES; lane++)
                FOR_BITS (i, *BOX(boxes, start + lane) ? (uint)survivors[lane] : 0)
                    append(&g, start + lane, &lists[lane], CANDIDATE(from, first + (uint)i));
        }
        for (uint lane = 0; lane < LANES; lane++)
            if (lists[lane].length < 4 * shape.quads)
                QUAD(cell_lists, shape, lists[lane].length / 4, start + lane) = lists[lane].last;
    }
}

/* The same on the host. */
typedef struct {
    ulong filled, block_lists, open, more_quads, overflowing;
} grid_tally;

/* Tallies what a pass takes, for `samples` rows and as many tasks of list_cells. */
KERNEL tally_lists(global const uint *restrict boxes, GRID_PARAMETERS,
                   global const uint *restrict cells, uint count, uint samples,
                   global grid_tally *tally)
{
    const grid g = GRID_OF_PARAMETERS;
    grid_tally mine = {0};
    for (uint i = ITEM; i < samples; i += ITEMS) {
        const uint start = i * 2654435761u % (CELLS(shape) / LANES) * LANES;
        if (any_rows(BOX(boxes, start))) {
            mine.filled++;
            mine.block_lists += candidates_of_block(&g, start >> shape.cell_bits).length;
        }
        const uint cell = cells[(ulong)i * count / samples];
        uint quads = 0;
        while (quads < shape.quads && QUAD(cell_lists, shape, quads, cell).s3 != NO_LABEL)
            quads++;
        mine.open += QUAD(cell_lists, shape, 0, cell).s1 != NO_LABEL;
        mine.more_quads += quads;
        if (quads == shape.quads)
            mine.overflowing += candidates_of_block(&g, cell >> shape.cell_bits).length;
    }
    atom_add(&tally->filled, mine.filled);
    atom_add(&tally->block_lists, mine.block_lists);
    atom_add(&tally->open, mine.open);
    atom_add(&tally->more_quads, mine.more_quads);
    atom_add(&tally->overflowing, mine.overflowing);
}
