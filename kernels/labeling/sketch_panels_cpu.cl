/* Sketches the centroids and lays them out for a CPU (see scores_cpu.cl), padded with centroids
 * that nothing is near. A task is FLOAT_LANES columns of a panel. */
#include "common/record.cl"
#include "labeling/sketch_make.cl"

#define PAIRS (SKETCH_PITCH / 2)
#define GREATEST_ZOOM 8

/* The negated sketch. If it `zooms`, a short one is rounded to a grid that is 2^zoom times as fine.
 */
INLINE float2 sketch_centroid(global const real *centroid, sketch_map map, bool zooms, int *zoom,
                              global ushort *sketch)
{
    *zoom = 0;
    ROLLED
    for (;; zooms = false) {
        const float factor = 1 << *zoom;
        const float2 extent = sketch_point(centroid, map, -factor, sketch);
        const float room = 0.9f * SKETCH_BALL / (sqrt(extent.x) + extent.y + 1);
        if (!zooms || room < 2)
            return extent / (float2)(factor * factor, factor);
        *zoom = min((as_int(room) >> 23) - 127, GREATEST_ZOOM);
    }
}

/* One of `parts`. Each has FLOAT_LANES sketches of `scratch`. `order` may be NULL. Unless `travels`
 * is, the drifts are added to it, and all sketches stay in `scratch`. */
OUT_OF_LINE shared_limits arrange_panels(global const real *centroids, uint clusters,
                                         sketch_map map, global const uint *order, uint panel,
                                         uint padded, bool zooms, uint part, uint parts,
                                         global ushort *scratch, global int *panels,
                                         global int *biases, global const float *drifts,
                                         global ushort *travels)
{
    const uint tasks = padded / FLOAT_LANES;
    centroid_limits limits = {0};
    const share mine = share_of(tasks, part, parts, 16);
    FOR_SHARE (task, tasks, mine) {
        const uint first = task * FLOAT_LANES, column = first % panel;
        global ushort *sketches =
            scratch + (size_t)(travels ? task : part) * FLOAT_LANES * SKETCH_PITCH;
        global int *bias = biases + 2 * (first - column) + column;
        ROLLED
        for (uint i = 0; i < FLOAT_LANES; i++) {
            global ushort *sketch = sketches + i * SKETCH_PITCH;
            int zoom = 0;
            if (first + i < clusters) {
                const float2 extent =
                    sketch_centroid(ROW(centroids, order ? order[first + i] : first + i), map,
                                    zooms, &zoom, sketch);
                include_extent(&limits, extent);
                /* Up, since the shift that undoes a zoom rounds down. */
                bias[i] = (int)(extent.x / 2) + 1;
                if (travels && drifts[first + i] > 0)
                    travels[first + i] += (uint)LESSER(
                        drifts[first + i] * (double)map.scale / PAIR_UNIT + 1, (double)SHRT_MAX);
            } else {
                for (uint j = 0; j < SKETCH_PITCH; j++)
                    sketch[j] = 0;
                bias[i] = PADDING_SCORE;
            }
            bias[panel + i] = zoom;
        }
        global int *restrict columns = panels + (size_t)(first - column) * PAIRS + column;
        ROLLED
        for (size_t pair = 0; pair < DIVIDE_UP(SKETCH_WIDTH, 2); pair++) {
            UNROLLED
            for (uint i = 0; i < FLOAT_LANES; i++)
                columns[pair * panel + i] = as_int(LOAD(2, sketches + i * SKETCH_PITCH + 2 * pair));
        }
    }
    return (shared_limits){limits, parts};
}

#if !LOOPS
KERNEL sketch_panels(global const real *centroids, uint clusters, global const real *origin,
                     double scale, float input_error, global const uint *order, uint panel,
                     uint padded, uint zooms, global ushort *scratch, global int *panels,
                     global int *biases, global shared_limits *largest, global const float *drifts,
                     global ushort *travels, global const record *records, uint slot)
{
    const sketch_map map = {origin, (real)scale, input_error};
    largest[ITEM] =
        arrange_panels(centroids, clusters, map, order, panel, may_run(records, slot) ? padded : 0,
                       zooms, ITEM, ITEMS, scratch, panels, biases, drifts, travels);
}
#endif
