/* The kernel of `direct` on a CPU. */
#include "labeling/direct_search_cpu.cl"

#include "labeling/cpu_pass.cl"

KERNEL label_direct(global const real *rows, uint count, global const real *centroids,
                    uint clusters, SIEVE_PARAMETERS, SINK_PARAMETERS)
{
    OPEN_SINK(out, count);
    const search s = {rows, centroids, clusters, order};
    label_chunk(&s, SIEVE_OF_PARAMETERS, count, &out);
    CLOSE_SINK(out);
}
