/* Boxes: if BOXES, a CPU puts neighbouring centroids into each panel, and keeps the box
 * around their sketches. The distance from a row's sketch to a box gives a floor under the panel's
 * scores, so that most panels need not be scored. */
#include "labeling/sketch.cl"

typedef VECTOR(float, FLOAT_LANES) box_floats;

/* Those of FLOAT_LANES panels, one to a lane. */
typedef struct {
    box_floats low[SKETCH_WIDTH], high[SKETCH_WIDTH];
} boxes;

#define SIDE(all, side, panel, j)                                                                  \
    ((global float *)&(all)[(panel) / FLOAT_LANES].side[j])[(panel) % FLOAT_LANES]

/* An empty box lies far from every row. */
INLINE void empty_box(global boxes *all, uint panel)
{
    ROLLED
    for (uint j = 0; j < SKETCH_WIDTH; j++) {
        SIDE(all, low, panel, j) = 4 * SKETCH_BALL;
        SIDE(all, high, panel, j) = -4 * SKETCH_BALL;
    }
}

INLINE void widen_box(global boxes *all, uint panel, global const short *negated_sketch)
{
    for (uint j = 0; j < SKETCH_WIDTH; j++) {
        const float coordinate = -negated_sketch[j];
        SIDE(all, low, panel, j) = LESSER(coordinate, SIDE(all, low, panel, j));
        SIDE(all, high, panel, j) = GREATER(coordinate, SIDE(all, high, panel, j));
    }
}

/* They serve wherever a score bounds a distance from below. `square` is that of the row's extent,
 * whose error the limits of sketch_bounds.cl allow for. */
INLINE VECTOR(int, FLOAT_LANES)
    floors_of(global const boxes *some, const float sketch[SKETCH_WIDTH], float square)
{
    box_floats sum = 0, other = 0;
    _Pragma("unroll 8")
    for (uint j = 0; j < SKETCH_WIDTH; j++) {
        const box_floats x = sketch[j], raised = GREATER(x, some->low[j]);
        const box_floats gap = x - LESSER(raised, some->high[j]);
        /* Two chains, in turns. */
        const box_floats longer = fma(gap, gap, other);
        other = sum;
        sum = longer;
    }
    const box_floats floors =
        ((sum + other) * (1 - 2 * (SKETCH_WIDTH + 2) * FLOAT_ROUNDOFF) - square) / 2;
    return CONVERT(int, FLOAT_LANES, LESSER(floors, (box_floats)PADDING_SCORE));
}
