/* Sums tables of counters. A task is DOUBLE_LANES cells of every `slices`-th table. */
#include "common/base.cl"

typedef VECTOR(long, DOUBLE_LANES) counters;

#if !LOOPS
/* Adds the tables to `totals` from cell `first` on, and clears them. `cells` is at most `stride`;
 * both, and `first`, are multiples of DOUBLE_LANES. */
KERNEL reduce_tables(global long *tables, uint count, uint stride, uint cells, uint slices,
                     global long *totals, uint first)
{
    const uint vectors = cells / DOUBLE_LANES;
    const share mine = share_of(vectors * slices, ITEM, ITEMS, 1024);
    FOR_SHARE (task, vectors * slices, mine) {
        const uint cell = (CPU_KERNELS ? task : task % vectors) * DOUBLE_LANES;
        counters sum = 0;
        for (uint table = CPU_KERNELS ? 0 : task / vectors; table < count; table += slices) {
            global counters *part = (global counters *)(tables + (size_t)table * stride + cell);
            sum += *part;
            *part = 0;
        }
#if CPU_KERNELS
        *(global counters *)(totals + first + cell) += sum;
#else
        if (sum)
            atom_add(totals + first + cell, sum);
#endif
    }
}
#endif

#if CPU_KERNELS

#define TAKE(type, cell)                                                                           \
    *(global type *)(totals + (cell)) += *(global type *)(table + (cell));                         \
    *(global type *)(table + (cell)) = 0

/* The same for one cluster in whole tables of a fit (see strategies/digits.cl), with `span` cells
 * of sums for each cluster, a multiple of 4. It passes over a table that has counted no visit. */
INLINE void reduce_cluster(global long *tables, uint count, uint stride, uint cluster,
                           uint mass_limbs, uint visits_start, uint sums_start, uint span,
                           global long *totals)
{
    for (uint i = 0; i < count; i++) {
        global long *table = tables + (size_t)i * stride;
        if (visits_start) {
            if (table[visits_start + cluster] == 0)
                continue;
            TAKE(long, visits_start + cluster);
        }
        ROLLED
        for (uint limb = 0; limb < mass_limbs; limb++) {
            TAKE(long, cluster *mass_limbs + limb);
        }
        for (size_t cell = 0; cell < span; cell += 4) {
            TAKE(long4, sums_start + cluster * span + cell);
        }
    }
}

OUT_OF_LINE void reduce_share(global long *tables, uint count, uint stride, uint clusters,
                              share mine, uint mass_limbs, uint visits_start, uint sums_start,
                              uint span, global long *totals)
{
    FOR_SHARE (cluster, clusters, mine)
        reduce_cluster(tables, count, stride, cluster, mass_limbs, visits_start, sums_start, span,
                       totals);
}

#if !LOOPS
KERNEL reduce_visited(global long *tables, uint count, uint stride, uint clusters, uint mass_limbs,
                      uint visits_start, uint sums_start, uint span, global long *totals)
{
    reduce_share(tables, count, stride, clusters, share_of(clusters, ITEM, ITEMS, 1024), mass_limbs,
                 visits_start, sums_start, span, totals);
}
#endif

#endif
