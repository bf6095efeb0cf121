/* Sketches an array of points. */
#include "labeling/sketch_point.cl"

#if !LOOPS
KERNEL make_sketches(global const real *restrict points, uint count,
                     global const real *restrict origin, double scale, float input_error,
                     global ushort *restrict sketches, global float2 *restrict extents)
{
    const sketch_map map = {origin, (real)scale, input_error};
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (point, count, mine) {
        const float2 extent =
            sketch_point(ROW(points, point), map, 1, sketches + (size_t)point * SKETCH_PITCH);
        if (DISTANCE_MEMBER == 0)
            extents[point] = extent;
    }
}
#endif
