/* Several iterations in one launch, on a CPU, by a lone work-item that adds to the totals: a small
 * fit takes less time than the launches of its steps. */
#define ITERATES_ALONE
#include "engine/divide.cl"
#include "labeling/direct_search_cpu.cl"

#include "labeling/cpu_pass.cl"

/* Fills the `iterations` records from `slot` on. The first iteration reads `centroids` and writes
 * `means`, and the next the other way round. Unless it `divides`, it only labels. */
KERNEL iterate_alone(global const real *rows, uint count, global real *centroids, uint clusters,
                     uint were_means, global real *means, double shift_scale, uint iterations,
                     uint divides, SIEVE_PARAMETERS, SINK_PARAMETERS)
{
    sink out = {labels, weights, format, TABLE_OF_PARAMETERS, 0};
    table_open(&out.counters);
    for (uint i = 0; i <= iterations; i++)
        records[slot - 1 + i] = (record){i == 0, i == 0 ? ULONG_MAX : 0, 0};
    for (; iterations > 0 && may_run(records, slot); iterations--, slot++, were_means = true) {
        const search s = {rows, centroids, clusters, order};
        out.moved = 0;
        label_chunk(&s, SIEVE_OF_PARAMETERS, count, &out);
        const division result = divide_clusters(totals, format, divides ? clusters : 0, centroids,
                                                were_means, means, shift_scale);
        records[slot] = (record){out.moved, result.shift, result.empty};
        global real *const read = centroids;
        centroids = means;
        means = read;
    }
}
