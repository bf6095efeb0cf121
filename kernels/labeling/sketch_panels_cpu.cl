/* Sketches the centroids and lays them out for a CPU (see scores_cpu.cl), padded with centroids
 * that nothing is near. */
#include "common/record.cl"
#include "labeling/sieve.cl"
#include "labeling/sketch_make.cl"

#if BOXES
#include "labeling/boxes.cl"
#include "labeling/boxes_order.cl"
#endif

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

typedef struct {
    uint clusters;
    uint panel, padded; /* in columns */
    bool zooms;
    global const sieve_plan *plan; /* this and the next two are NULL without a sieve */
    global const uint *movers_first;
    global const float *drifts;
    global ushort *travels;  /* if not NULL, the drifts are added to it */
    global ushort *sketches; /* one after another */
    global int *panels, *biases;
    /* If BOXES. The order of the columns is followed by room for each part to find its own. */
    global uint *order;
    global void *boxes;
} arrangement;

/* FLOAT_LANES columns from `first` on. `order` may be NULL. */
INLINE void arrange_columns(const arrangement *a, global const real *centroids, sketch_map map,
                            global const uint *order, uint first, centroid_limits *limits)
{
    const uint column = first % a->panel;
    global ushort *sketches = a->sketches + (size_t)first * SKETCH_PITCH;
    global int *bias = a->biases + 2 * (first - column) + column;
    ROLLED
    for (uint i = 0; i < FLOAT_LANES; i++) {
        global ushort *sketch = sketches + i * SKETCH_PITCH;
        int zoom = 0;
        if (first + i < a->clusters) {
            const float2 extent = sketch_centroid(
                ROW(centroids, order ? order[first + i] : first + i), map, a->zooms, &zoom, sketch);
            include_extent(limits, extent);
            /* Up, since the shift that undoes a zoom rounds down. */
            bias[i] = (int)(extent.x / 2) + 1;
            if (a->travels && a->drifts[first + i] > 0)
                a->travels[first + i] += (uint)LESSER(
                    a->drifts[first + i] * (double)map.scale / PAIR_UNIT + 1, (double)SHRT_MAX);
#if BOXES
            widen_box(a->boxes, first / a->panel, (global const short *)sketch);
#endif
        } else {
            for (uint j = 0; j < SKETCH_PITCH; j++)
                sketch[j] = 0;
            bias[i] = PADDING_SCORE;
        }
        bias[a->panel + i] = zoom;
    }
    global int *restrict columns = a->panels + (size_t)(first - column) * PAIRS + column;
    ROLLED
    for (size_t pair = 0; pair < DIVIDE_UP(SKETCH_WIDTH, 2); pair++) {
        UNROLLED
        for (uint i = 0; i < FLOAT_LANES; i++)
            columns[pair * a->panel + i] = as_int(LOAD(2, sketches + i * SKETCH_PITCH + 2 * pair));
    }
}

/* One of `parts`. A box is the work of one. */
OUT_OF_LINE shared_limits arrange_panels(arrangement a, global const real *centroids,
                                         sketch_map map, uint part, uint parts)
{
    const uint step = BOXES ? a.panel : FLOAT_LANES;
    const share mine = share_of_part(part, parts, a.padded / step);
    const uint start = mine.first * step, end = start + mine.length * step;
#if BOXES
    order_columns(centroids, a.clusters, map, a.movers_first, a.plan ? a.plan->movers : 0, a.panel,
                  (columns_range){start, end}, (global member *)a.order + (part + 1UL) * a.padded,
                  a.order);
    for (uint first = start; first < end; first += a.panel)
        empty_box(a.boxes, first / a.panel);
#endif
    centroid_limits limits = {0};
    for (uint first = start; first < end; first += FLOAT_LANES)
        arrange_columns(&a, centroids, map, BOXES ? a.order : a.movers_first, first, &limits);
    return (shared_limits){limits, parts};
}

#if !LOOPS
KERNEL sketch_panels(global const real *centroids, uint clusters, global const real *origin,
                     double scale, float input_error, uint panel, uint padded, uint zooms,
                     global const sieve_plan *plan, global const uint *movers_first,
                     global const float *drifts, global ushort *travels, global ushort *sketches,
                     global int *panels, global int *biases, global uint *order,
                     global float *all_boxes, global shared_limits *largest,
                     global const record *records, uint slot)
{
    const arrangement a = {clusters, panel,    padded, zooms,  plan,  movers_first, drifts,
                           travels,  sketches, panels, biases, order, all_boxes};
    const sketch_map map = {origin, (real)scale, input_error};
    /* A pass that does not run still joins the limits. */
    largest[ITEM] = may_run(records, slot) ? arrange_panels(a, centroids, map, ITEM, ITEMS)
                                           : (shared_limits){{0}, ITEMS};
}
#endif
