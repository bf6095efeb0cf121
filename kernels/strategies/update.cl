/* The mass update (MASSES) or the centroid update of the three-stage pipeline. A team compares
 * VECTOR_LENGTH labels at a time with the previous ones, and moves the rows that changed. */
#include "strategies/move.cl"

#if MASSES
#define UPDATE update_masses
#else
#define UPDATE update_sums
#endif

KERNEL UPDATE(global const real *rows, uint count, global const label *previous,
              global const label *labels, global const real *weights, TABLE_PARAMETERS)
{
    table counters = TABLE_OF_PARAMETERS;
    table_open(&counters);
    const uint vectors = DIVIDE_UP(count, VECTOR_LENGTH);
    const share mine = share_of(vectors, ITEM / TEAM, ITEMS / TEAM, 1024);
    /* On a GPU, every team takes as many turns, so that a warp can meet after each. */
    const uint turns = CPU_KERNELS ? vectors : DIVIDE_UP(vectors, mine.stride) * mine.stride;
    FOR_SHARE (vector, turns, mine) {
        const uint first = vector * VECTOR_LENGTH;
        uint changed = 0;
        if (vector < vectors)
            changed = differing_labels(load_labels(previous, first), load_labels(labels, first)) &
                      ((1u << min(count - first, (uint)VECTOR_LENGTH)) - 1);
        for (uint ahead = MASSES ? 0 : changed & (changed - 1); ahead; ahead &= ahead - 1)
            PREFETCH(ROW(rows, first + lowest_bit(ahead)) + LOCAL_ITEM % TEAM * (FEATURES / TEAM));
        while (any_in_warp(changed)) {
            if (!changed)
                continue;
            const uint row = first + lowest_bit(changed);
            const real weight = WEIGHT_OF(weights, row);
            changed &= changed - 1;
            if (MASSES)
                move_mass(&counters, format, weight, previous[row], labels[row]);
            else
                move_sums(&counters, format, ROW(rows, row), weight, previous[row], labels[row]);
        }
    }
    table_close(&counters);
}
