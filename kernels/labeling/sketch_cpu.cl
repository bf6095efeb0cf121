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
    global const real *origin;
    uint clusters;
    global ushort *columns;
    global const float *drifts;
} method;

/* Each work-item has BATCH_ROWS rows of `scores`, and one more for sketch_pairs_cpu.cl. */
#define METHOD_PARAMETERS                                                                          \
    global const real *rows, uint count, global real *centroids, uint clusters, uint panel_count,  \
        global const int *sketches, global const float2 *extents, global ints *panels,             \
        global ints *biases, global shared_limits *largest, double scale, global ints *scores,     \
        uint pitch, global ulong *tally, global const real *origin, global ushort *columns,        \
        global ushort *bounds_of_pairs, global ushort *travels
#define METHOD_OF_PARAMETERS                                                                       \
    ((method){{.rows = rows,                                                                       \
               .order = order,                                                                     \
               .sketches = sketches,                                                               \
               .extents = extents,                                                                 \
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
              origin,                                                                              \
              clusters,                                                                            \
              columns,                                                                             \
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
    how->largest[part] =
        arrange_panels(centroids, how->clusters, (sketch_map){how->origin, (real)s->scale, 0},
                       MANY_PANELS ? s->order : 0, PANEL, s->groups * GROUP_PANELS * PANEL, ZOOMS,
                       part, parts, how->columns, (global int *)s->coordinates,
                       (global int *)s->biases, how->drifts, PAIRWISE ? s->pairs.travels : 0);
}
#else
DEFINE_PASS(label_by_sketch)
#endif
