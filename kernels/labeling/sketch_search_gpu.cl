/* The first half of labeling by sketches on a GPU. Each row gets the centroid of its lowest score.
 * If the bound does not rule out the second lowest, the row is listed for sketch_settle_gpu.cl. A
 * work-group owns GROUP_ROWS rows at a time.
 *
 * Tracking the lowest two of all scores takes four operations a score. Instead, scores are dealt
 * into lines of SLOTS, and only the minima of each line and of each slot are ranked. The lowest
 * score is where the lowest line and slot cross, and any other lies in another line or slot. */
#define BOUND_LANES 1
#include "common/labels.cl"
#include "common/record.cl"
#include "labeling/sketch_bounds.cl"

#define LINES (MY_COLUMNS / SLOTS)
/* The padding spreads a warp's quarters over the banks. */
#define QUARTER_PITCH (GROUP_ROWS + 8)

/* The last bits of `first` say which one it is. */
typedef struct {
    float first, second;
} lowest_two;

INLINE void rank(lowest_two *lowest, float score, uint index, uint indices)
{
    score = as_float((as_uint(score) & ~(indices - 1)) | index);
    lowest->second = fmin(lowest->second, fmax(lowest->first, score));
    lowest->first = fmin(lowest->first, score);
}

typedef struct {
    lowest_two lines;
    uint panel; /* of the lowest line */
    float slots[SLOTS];
} ranking;

INLINE void start_ranking(ranking *row)
{
    row->lines.first = row->lines.second = INFINITY;
    row->panel = 0;
    UNROLLED
    for (uint slot = 0; slot < SLOTS; slot++)
        row->slots[slot] = FLT_MAX;
}

INLINE void rank_panel(ranking *row, const float scores[MY_COLUMNS], uint panel)
{
    const float before = row->lines.first;
    float least;
    UNROLLED
    for (uint i = 0; i < MY_COLUMNS; i++) {
        row->slots[i % SLOTS] = lower_score(row->slots[i % SLOTS], scores[i]);
        least = i % SLOTS ? lower_score(least, scores[i]) : scores[i];
        if (i % SLOTS == SLOTS - 1)
            rank(&row->lines, least, i / SLOTS, LINES);
    }
    row->panel = row->lines.first < before ? panel : row->panel;
}

/* Returns the cluster. If line and slot do not cross at one score, two are too close to tell apart.
 */
INLINE uint finish_ranking(ranking *row)
{
    lowest_two slots = {INFINITY, INFINITY};
    UNROLLED
    for (uint slot = 0; slot < SLOTS; slot++)
        rank(&slots, row->slots[slot], slot, SLOTS);
    if (SLOTS > 1)
        row->lines.second = fmin(row->lines.second, slots.second);
    return row->panel * PANEL + QUARTER * MY_COLUMNS + as_uint(row->lines.first) % LINES * SLOTS +
           as_uint(slots.first) % SLOTS;
}

/* If `undecided` is null, all rows are left open. */
KERNEL search_sketches(uint count, uint cluster_count, uint panel_count,
                       global const half *restrict sketches, global const float2 *restrict extents,
                       global const uint *restrict panels, global const float4 *restrict biases,
                       global const centroid_extents *largest, global open_row *restrict undecided,
                       global label *restrict labels, global const record *records, uint slot)
{
    local float firsts[4 * QUARTER_PITCH], seconds[4 * QUARTER_PITCH];
    local uint clusters[4 * QUARTER_PITCH];
    count = may_run(records, slot) ? count : 0;
    OPEN_SCORER(scoring, panels, biases, panel_count, passes_over(count));
    const centroid_limits limits = limits_of(largest);
    const uint stride = get_num_groups(0) * GROUP_ROWS;
    for (uint start = get_group_id(0) * GROUP_ROWS; start < count; start += stride) {
        ranking rows[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            take_row(&scoring, r,
                     sketches + (size_t)min(start + my_row(r), count - 1) * SKETCH_PITCH);
            start_ranking(&rows[r]);
        }
        /* Loaded this early so that it has arrived when it is needed. */
        const float2 first_extent = extents[min(start + WARP_START + LANE % WARP_ROWS, count - 1)];
        if (SKETCH_PITCH <= 128 && start + stride + GROUP_ROWS <= count) {
            PREFETCH_FOR_GROUP(sketches + (size_t)(start + stride) * SKETCH_PITCH,
                               GROUP_ROWS * SKETCH_PITCH * 2);
            PREFETCH_FOR_GROUP(extents + start + stride, GROUP_ROWS * 8);
        }
        ROLLED
        for (uint panel = 0; panel < panel_count; panel += PANELS_AT_ONCE) {
            panel_scores scores;
            score_panels(&scoring, panel, scores);
            UNROLLED
            for (uint i = 0; i < PANELS_AT_ONCE * MY_ROWS; i++)
                rank_panel(&rows[i % MY_ROWS], scores[i / MY_ROWS][i % MY_ROWS],
                           panel + i / MY_ROWS);
        }

        WARP_BARRIER();
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            const uint place = QUARTER * QUARTER_PITCH + my_row(r);
            clusters[place] = finish_ranking(&rows[r]);
            firsts[place] = rows[r].lines.first;
            seconds[place] = rows[r].lines.second;
        }
        WARP_BARRIER();

        for (uint i = LANE; i < WARP_ROWS && start + WARP_START + i < count; i += 32) {
            const uint row = start + WARP_START + i;
            uint winner = WARP_START + i;
            float first = firsts[winner], second = seconds[winner];
            UNROLLED
            for (uint quarter = 1; quarter < 4; quarter++) {
                const uint place = quarter * QUARTER_PITCH + WARP_START + i;
                second = fmin(fmin(second, seconds[place]), fmax(first, firsts[place]));
                winner = firsts[place] < first ? place : winner;
                first = fmin(first, firsts[place]);
            }
            labels[row] = min(clusters[winner], cluster_count - 1);
            if (!undecided)
                continue;
            const float2 stored = i < 32 ? first_extent : extents[row];
            const row_extent extent = extent_of(stored.x, stored.y);
            const float limit =
                TENSOR_CORES && first <= 0
                    ? SCORE_CAP
                    : score_limit(extent, limits, reach_of_score(extent, limits, first));
            if (second <= limit)
                undecided[1 + atomic_inc(&undecided->row)] = (open_row){row, limit};
        }
        CONVERGE();
    }
}
