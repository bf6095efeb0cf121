/* Distances from rows to every centroid, as values of OUTPUT_BYTES: Euclidean, or 1 - cos between
 * directions. A team owns a pair, or on a CPU a row. */
#include "common/distance.cl"

#if OUTPUT_BYTES == 4
typedef float output;
#else
typedef double output;
#endif

KERNEL transform_rows(global const real *rows, uint first, uint count, global const real *centroids,
                      uint clusters, uint cosine, global output *distances, ulong first_distance)
{
    const uint tasks = CPU_KERNELS ? count : count * clusters;
    const share mine = share_of(tasks, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 1024);
    FOR_SHARE (task, tasks, mine) {
        const uint row = CPU_KERNELS ? task : task / clusters;
        const uint start = CPU_KERNELS ? 0 : task % clusters;
        const bool blank = cosine && is_blank(ROW(rows, first + row));
        for (uint cluster = start; cluster < (CPU_KERNELS ? clusters : start + 1); cluster++) {
            const distance_value distance =
                canonical_distance(ROW(rows, first + row), ROW(centroids, cluster));
            if (DISTANCE_MEMBER == 0)
                distances[first_distance + row * clusters + cluster] =
                    (output)(blank    ? 1
                             : cosine ? weigh_distance(distance, 0.5f, 0)
                                      : sqrt((double)distance.value) *
                                            power_of_two(distance.exponent / 2));
        }
    }
}
