/* The kernel of `sketch` and `projected` on a CPU. */
#include "labeling/sketch_search_cpu.cl"

#include "labeling/cpu_pass.cl"

/* Each work-item has BATCH_ROWS rows of `scores`. */
KERNEL label_by_sketch(global const real *rows, uint count, global const real *centroids,
                       uint panel_count, global const int *sketches, global const float2 *extents,
                       global const ints *panels, global const ints *biases,
                       global const shared_limits *largest, double scale, global ints *scores,
                       uint pitch, SIEVE_PARAMETERS, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    const search s = {.rows = rows,
                      .centroids = centroids,
                      .order = order,
                      .sketches = sketches,
                      .extents = extents,
                      .coordinates = panels,
                      .biases = biases,
                      .groups = panel_count / GROUP_PANELS,
                      .limits = limits_of_shares(largest),
                      .scale = scale,
                      .unit = 1 / scale,
                      .scratch = scores + (size_t)ITEM * BATCH_ROWS * pitch,
                      .pitch = pitch};
    label_chunk(&s, SIEVE_OF_PARAMETERS, count, &out);
    CLOSE_SINK(out);
}
