/* A mini-batch's step: each centroid goes part of the way to the mean of its rows in the batch. A
 * work-item owns a value, or on a CPU a centroid. */
#include "common/real.cl"

#define SPAN (CPU_KERNELS ? FEATURES : 1)

/* The result replaces the mean. Clamping keeps it finite, and exact where the two agree. */
KERNEL blend_centroids(global const real *restrict centroids, uint clusters,
                       global const double *restrict rates, global real *restrict means)
{
    const uint tasks = clusters * (FEATURES / SPAN);
    const share mine = share_of(tasks, ITEM, ITEMS, 64);
    FOR_SHARE (task, tasks, mine) {
        const double rate = rates[task / (FEATURES / SPAN)];
        for (size_t i = (size_t)task * SPAN; i < (size_t)(task + 1) * SPAN; i++) {
            const double before = centroids[i], mean = means[i];
            const double blended = rate * mean + (1 - rate) * before;
            const double low = LESSER(before, mean), high = GREATER(before, mean);
            means[i] = (real)(blended < low ? low : blended > high ? high : blended);
        }
    }
}
