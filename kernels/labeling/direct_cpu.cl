/* The method `direct` on a CPU. */
#include "labeling/direct_search_cpu.cl"

#include "labeling/cpu_pass.cl"

typedef search method;

#define METHOD_PARAMETERS global const real *rows, uint count, global real *centroids, uint clusters
#define METHOD_OF_PARAMETERS ((method){rows, 0, clusters, order})

OUT_OF_LINE void label_share(const method *how, global const real *centroids, sieve memory,
                             uint count, share tiles, sink *out)
{
    search s = *how;
    s.centroids = centroids;
    label_tiles(&s, memory, count, tiles, out);
}

#if !LOOPS
DEFINE_PASS(label_direct)
#endif
