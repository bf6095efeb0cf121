/* The kernel of `sketch` and `projected` on a CPU. */
#include "labeling/sketch_search_cpu.cl"

#include "labeling/cpu_pass.cl"

/* Each work-item has BATCH_ROWS rows of `scores`. `tally` may be NULL. */
KERNEL label_by_sketch(global const real *rows, uint count, global const real *centroids,
                       uint panel_count, global const int *sketches, global const float2 *extents,
                       global const ints *panels, global const ints *biases,
                       global const shared_limits *largest, double scale, global ints *scores,
                       uint pitch, global ulong *tally, SIEVE_PARAMETERS, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    ulong counts[2] = {0};
    search s = {.rows = rows,
                .centroids = centroids,
                .order = order,
                .sketches = sketches,
                .extents = extents,
                .coordinates = panels,
                .biases = biases,
                .groups = panel_count / GROUP_PANELS,
                .scale = scale,
                .unit = 1 / scale,
                .scratch = scores + (size_t)ITEM * BATCH_ROWS * pitch,
                .pitch = pitch,
                .tally = counts};
    join_limits(largest, &s.limits);
    label_chunk(&s, SIEVE_OF_PARAMETERS, count, &out);
    for (uint i = 0; tally && i < 2; i++)
        atom_add(tally + i, counts[i]);
    CLOSE_SINK(out);
}
