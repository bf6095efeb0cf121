/* The methods `sketch` and `projected` on a CPU. */
#include "labeling/sketch_search_cpu.cl"

#if PAIRWISE
#include "labeling/sketch_pairs_cpu.cl"
#endif

#include "labeling/cpu_pass.cl"

#if LOOPS
#include "labeling/sketch_panels_cpu.cl"
#endif

typedef struct {
    search search;
    global shared_limits *largest;
    global ulong *tally; /* may be NULL */
    /* For arranging the centroids. */
    uint clusters;
    global ushort *columns;
    global const sieve_plan *plan;
    global const uint *movers_first;
    global const float *drifts;
} method;

/* Each work-item has BATCH_ROWS rows of `scores`, and one more for pairs or boxes. */
#define METHOD_PARAMETERS                                                                          \
    global const real *rows, uint count, global real *centroids, uint clusters, uint panel_count,  \
        global int *sketches, global float2 *extents, global ints *panels, global ints *biases,    \
        global shared_limits *largest, double scale, global ints *scores, uint pitch,              \
        global ulong *tally, global const real *origin, global ushort *columns,                    \
        global ushort *bounds_of_pairs, global ushort *travels, global uint *boxed_order,          \
        global float *all_boxes
#define METHOD_OF_PARAMETERS                                                                       \
    ((method){{.rows = rows,                                                                       \
               .order = BOXES ? boxed_order : order,                                               \
               .boxes = all_boxes,                                                                 \
               .sketches = sketches + FLEETING * (size_t)ITEM * TILE_ROWS * PAIRS,                 \
               .extents = extents + FLEETING * ITEM * TILE_ROWS,                                   \
               .origin = origin,                                                                   \
               .coordinates = panels,                                                              \
               .biases = biases,                                                                   \
               .groups = panel_count / GROUP_PANELS,                                               \
               .scale = scale,                                                                     \
               .unit = 1 / scale,                                                                  \
               .scratch = scores + (size_t)ITEM * (BATCH_ROWS + 1) * pitch,                        \
               .pitch = pitch,                                                                     \
               .pairs = {bounds_of_pairs, travels, (global const int *)columns, clusters}},        \
              largest,                                                                             \
              tally,                                                                               \
              clusters,                                                                            \
              columns,                                                                             \
              plan,                                                                                \
              order,                                                                               \
              drifts})

OUT_OF_LINE void label_share(const method *how, global const real *centroids, sieve memory,
                             uint count, share tiles, sink *out)
{
    ulong counts[2] = {0};
    search s = how->search;
    s.centroids = centroids;
    s.tally = counts;
    join_limits(how->largest, &s.limits);
    label_tiles(&s, memory, count, tiles, out);
    for (uint i = 0; how->tally && i < 2; i++)
        atom_add(how->tally + i, counts[i]);
}

#if LOOPS
#define ARRANGES

INLINE void arrange(const method *how, global const real *centroids, uint part, uint parts)
{
    const search *s = &how->search;
    const arrangement a = {.clusters = how->clusters,
                           .panel = PANEL,
                           .padded = s->groups * GROUP_PANELS * PANEL,
                           .zooms = ZOOMS,
                           .plan = how->plan,
                           .movers_first = MANY_PANELS ? how->movers_first : 0,
                           .drifts = how->drifts,
                           .travels = PAIRWISE ? s->pairs.travels : 0,
                           .sketches = how->columns,
                           .panels = (global int *)s->coordinates,
                           .biases = (global int *)s->biases,
                           .order = (global uint *)s->order,
                           .boxes = (global void *)s->boxes};
    how->largest[part] =
        arrange_panels(a, centroids, (sketch_map){s->origin, (real)s->scale, 0}, part, parts);
}
#else
DEFINE_PASS(label_by_sketch)
#endif
