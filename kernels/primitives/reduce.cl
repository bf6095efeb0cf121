/* Sums tables of counters. A task is DOUBLE_LANES cells of every `slices`-th table. */
#include "common/base.cl"

typedef VECTOR(long, DOUBLE_LANES) counters;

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
