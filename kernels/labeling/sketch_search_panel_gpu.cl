/* A search (see search_gpu.cl) in a single panel, whose scores stay in registers. The
 * lowest gives a row its limit, and the scores within that are then tallied: each adds HIT and its
 * centroid's index. That takes multiply-adds, which a GPU has twice as many of as comparisons. */
#include "labeling/search_gpu.cl"

#define HIT 1024

DEFINE_JOINING(join_minima, ranked, min)
DEFINE_JOINING(join_tallies, float, ADD)

#if TENSOR_CORES
/* Below a limit of the cap, any score counts; below another, scores are at least 1. So a difference
 * that is positive is at least 2^-23, and saturates. */
#define STEEP 0x1p24f

INLINE float threshold_of(float limit)
{
    return as_float(as_int(limit) + 1) * STEEP;
}

INLINE float is_within(float score, float threshold)
{
    float within;
    __asm__("fma.rn.sat.f32 %0, %1, %2, %3;"
            : "=f"(within)
            : "f"(score), "f"(-STEEP), "f"(threshold));
    return within;
}
#else
#define threshold_of(limit) (limit)
#define is_within(score, threshold) ((score) <= (threshold) ? 1.0f : 0.0f)
#endif

INLINE void take_extents(global const float2 *extents, uint start, uint count, float2 own[OWN_ROWS])
{
    UNROLLED
    for (uint i = 0; i < OWN_ROWS; i++)
        own[i] = extents[min(own_row(start, i), sub_sat(count, 1u))];
}

KERNEL search_sketches(SEARCH_PARAMETERS)
{
    local uint counter[COUNTER_WORDS];
    local waiting_list waiting;
    start_list(&waiting);
    count = may_run(records, slot) ? count : 0;
    OPEN_SCORER(scoring, panels, biases, 1, passes_over(count));
    const centroid_limits limits = limits_of(largest);
    take_rows(&scoring, sketches, extents, get_group_id(0) * GROUP_ROWS, count);
    float2 extent[OWN_ROWS];
    take_extents(extents, get_group_id(0) * GROUP_ROWS, count, extent);
    FOR_GROUP_ROWS(start, count)
    {
        panel_scores scores;
        score_panels(&scoring, 0, scores);
        /* They arrive while these rows are decided. */
        take_rows(&scoring, sketches, extents, start + GROUPS_STRIDE, count);
        ranked lowest[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            lowest[r] = UNRANKED;
            UNROLLED
            for (uint i = 0; i < MY_COLUMNS; i++)
                lowest[r] = min(lowest[r], as_ranked(scores[0][r][i]));
        }
        join_minima(lowest, counter);
        float limit[OWN_ROWS];
        UNROLLED
        for (uint i = 0; i < OWN_ROWS; i++)
            limit[i] = limit_of_lowest(extent[i], limits, as_float(lowest[i]));
        take_extents(extents, start + GROUPS_STRIDE, count, extent);
        CONVERGE();

        float tallies[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            const float threshold =
                as_float(word_of_quarter(as_uint(threshold_of(limit[r / 4])), r % 4, counter));
            float tally = 0;
            UNROLLED
            for (uint i = 0; i < MY_COLUMNS; i++)
                tally = fma(is_within(scores[0][r][i], threshold), (float)(HIT + i), tally);
            tallies[r] = fma(min(tally, 1.0f), (float)(QUARTER * MY_COLUMNS), tally);
        }
        join_tallies(tallies, counter);
        UNROLLED
        for (uint i = 0; i < OWN_ROWS; i++) {
            const uint row = own_row(start, i), only_hit = (uint)tallies[i] - HIT;
            if (!decides(row, count))
                continue;
            /* For a row that stays open any guess will do, but its last label is a good one. */
            if (only_hit < cluster_count || !has_guesses)
                labels[row] = min(only_hit, cluster_count - 1);
            if (only_hit >= cluster_count)
                leave_open(&waiting, undecided, (open_row){row, limit[i]});
        }
        CONVERGE();
    }
    finish_list(&waiting, undecided);
}
