/* The mass update (MASSES) or the centroid update (SUMS) of the three-stage pipeline, or both. A
 * team compares VECTOR_LENGTH labels at a time with the previous ones, and moves the rows that
 * changed. */
#include "primitives/group.cl"
#include "strategies/move.cl"

#if MASSES && SUMS
#define UPDATE update_both
#elif MASSES
#define UPDATE update_masses
#else
#define UPDATE update_sums
#endif

/* Where few rows have changed, a team that shares out the comparing keeps in step with its warp. */
#define SHARES_LABELS (TENSOR_CORES && TEAM > 1 && LOCAL_SIZE % 32 == 0)
#if TENSOR_CORES
#define TEAM_BARRIER() CONVERGE()
#else
#define TEAM_BARRIER() barrier(CLK_GLOBAL_MEM_FENCE)
#endif
#define MOST_PREFETCHED_ROWS 4

/* Takes a changed row out of `changed`, which has a bit for each from `first` on; UINT_MAX if the
 * team has none left. */
INLINE uint take_row(uint first, uint *changed)
{
    uint row = *changed ? first + lowest_bit(*changed) : UINT_MAX;
#if SHARES_LABELS
    const uint lane = LOCAL_ITEM % 32,
               members = any_in_warp(*changed) & UINT_MAX >> (32 - TEAM) << (lane & -TEAM);
    const uint giver = members ? 31 - clz(members) : lane;
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(row) : "r"(giver));
    if (giver == lane)
#endif
        *changed &= *changed - 1;
    return row;
}

/* On its last tile, the mass update copies the labels over the previous ones, and counts those that
 * differed in counts[count_index] unless that is null. */
KERNEL UPDATE(global const real *rows, uint count, global label *previous,
              global const label *labels, uint is_last_tile, global ulong *counts, uint count_index,
              global const real *weights, TABLE_PARAMETERS)
{
    local uint moved_scratch[2];
    uint moved = 0;
    table counters = TABLE_OF_PARAMETERS;
    table_open(&counters);
    const uint vectors = DIVIDE_UP(count, VECTOR_LENGTH), member = LOCAL_ITEM % TEAM;
    /* The members that compare a vector each, as long as that leaves every team a turn. */
    const uint readers = SHARES_LABELS ? clamp(vectors / (ITEMS / TEAM), 1u, (uint)TEAM) : 1;
    const uint tasks = DIVIDE_UP(vectors, readers);
    const share mine = share_of(tasks, ITEM / TEAM, ITEMS / TEAM, 1024);
    /* On a GPU, every team takes as many turns, so that a warp can meet after each. */
    const uint turns = CPU_KERNELS ? tasks : DIVIDE_UP(tasks, mine.stride) * mine.stride;
    FOR_SHARE (task, turns, mine) {
        const uint vector = SHARES_LABELS ? task * readers + member : task;
        const uint first = vector * VECTOR_LENGTH;
        uint changed = 0;
        if (vector < vectors && (!SHARES_LABELS || member < readers))
            changed = differing_labels(load_labels(previous, first), load_labels(labels, first)) &
                      ((1u << min(count - first, (uint)VECTOR_LENGTH)) - 1);
        const bool to_copy = MASSES && is_last_tile && changed && (SHARES_LABELS || member == 0);
        moved += to_copy ? popcount(changed) : 0;
        const bool too_many =
            SHARES_LABELS && readers * popcount(changed) > MOST_PREFETCHED_ROWS * TEAM;
        for (uint ahead = !SUMS || too_many ? 0 : changed; ahead; ahead &= ahead - 1) {
            global const char *row = (global const char *)ROW(rows, first + lowest_bit(ahead));
            if (!SHARES_LABELS)
                PREFETCH(row + member * (FEATURES / TEAM) * REAL_BYTES);
            for (uint byte = 0; SHARES_LABELS && byte < LESSER(FEATURES * REAL_BYTES, 1024);
                 byte += 128)
                PREFETCH(row + byte);
        }
        for (uint next = take_row(first, &changed); any_in_warp(~next);) {
            const uint row = next;
            next = take_row(first, &changed);
            for (uint byte = 128 * member;
                 SHARES_LABELS && SUMS && next != UINT_MAX && byte < FEATURES * REAL_BYTES;
                 byte += 128 * TEAM)
                PREFETCH((global const char *)ROW(rows, next) + byte);
            if (row == UINT_MAX)
                continue;
            const real weight = WEIGHT_OF(weights, row);
            const uint from = previous[row], to = labels[row];
            if (SUMS)
                move_sums(&counters, format, ROW(rows, row), weight, from, to);
            if (MASSES && member == 0)
                move_mass(&counters, format, weight, from, to);
        }
        /* The team has to be done with the previous labels. */
        if (MASSES && TEAM > 1)
            TEAM_BARRIER();
        if (to_copy)
            *(global label_vector *)(previous + first) = load_labels(labels, first);
    }
    table_close(&counters);
#if MASSES
    group_add(counts + count_index, counts ? moved : 0, moved_scratch);
#endif
}
