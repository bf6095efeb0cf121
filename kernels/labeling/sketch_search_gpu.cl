/* The first half of labeling by sketches on a GPU. Each row gets the centroid of its lowest score.
 * If the bound does not rule out the second lowest, the row is listed for sketch_settle_gpu.cl. A
 * work-group owns GROUP_ROWS rows at a time. */
#define BOUND_LANES 1
#include "common/labels.cl"
#include "labeling/sketch_bounds.cl"
#include "labeling/sketch_scores_gpu.cl"

#define PARTS (4 * COLUMN_WARPS)
/* The padding spreads a warp's quarters over the banks. */
#define PART_PITCH (GROUP_ROWS + 8)

typedef struct {
    float first, second;
    uint panel; /* of the first; its last bits say which column */
} lowest_two;

INLINE float with_column(float score, uint column)
{
    return as_float((as_uint(score) & ~(MY_COLUMNS - 1u)) | column);
}

INLINE void keep_lowest(lowest_two *lowest, const float scores[MY_COLUMNS], uint panel)
{
    const float before = lowest->first;
    UNROLLED
    for (uint i = 0; i < MY_COLUMNS; i += 2) {
        const float a = with_column(scores[i], i), b = with_column(scores[i + 1], i + 1);
        const float low = fmin(a, b);
        lowest->second = fmin(fmin(lowest->second, fmax(a, b)), fmax(lowest->first, low));
        lowest->first = fmin(lowest->first, low);
    }
    lowest->panel = lowest->first < before ? panel : lowest->panel;
}

/* undecided[0] counts the listed rows, which follow it. */
KERNEL search_sketches(uint count, uint panel_count, global const half *restrict sketches,
                       global const float2 *restrict extents, global const uint *restrict panels,
                       global const float4 *restrict biases, global const centroid_extents *largest,
                       global label *restrict labels, global uint *restrict undecided)
{
    local float firsts[PARTS * PART_PITCH], seconds[PARTS * PART_PITCH];
    local uint clusters[PARTS * PART_PITCH];
    const centroid_limits limits = limits_of(largest);
    for (uint start = get_group_id(0) * GROUP_ROWS; start < count;
         start += get_num_groups(0) * GROUP_ROWS) {
        row_operand rows;
        lowest_two lowest[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            take_row(&rows, r, sketches + (size_t)min(start + my_row(r), count - 1) * SKETCH_PITCH);
            lowest[r] = (lowest_two){INFINITY, INFINITY, 0};
        }
        /* Loaded this early so that it has arrived when it is needed. */
        const float2 first_extent = extents[min(start + LOCAL_ITEM, count - 1)];
        ROLLED
        for (uint panel = COLUMN_WARP; panel < panel_count; panel += COLUMN_WARPS) {
            float scores[MY_ROWS][MY_COLUMNS];
            start_scores(biases, panel, scores);
            add_products(&rows, panels, panel, scores);
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r++)
                keep_lowest(&lowest[r], scores[r], panel);
        }

        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            const uint place = (COLUMN_WARP * 4 + QUARTER) * PART_PITCH + my_row(r);
            firsts[place] = lowest[r].first;
            seconds[place] = lowest[r].second;
            clusters[place] = lowest[r].panel * PANEL + QUARTER * MY_COLUMNS +
                              as_uint(lowest[r].first) % MY_COLUMNS;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint row = LOCAL_ITEM; row < min((uint)GROUP_ROWS, count - start); row += LOCAL_SIZE) {
            float first = INFINITY, second = INFINITY;
            uint winner = row;
            UNROLLED
            for (uint place = row, part = 0; part < PARTS; part++, place += PART_PITCH) {
                second = fmin(fmin(second, seconds[place]), fmax(first, firsts[place]));
                winner = firsts[place] < first ? place : winner;
                first = fmin(first, firsts[place]);
            }
            labels[start + row] = clusters[winner];
            if (PROJECTED)
                continue;
            const float2 stored = row == LOCAL_ITEM ? first_extent : extents[start + row];
            const row_extent extent = extent_of(stored.x, stored.y);
            if (second <= score_limit(extent, limits, reach_of_score(extent, limits, first)))
                undecided[1 + atomic_inc(undecided)] = start + row;
        }
    }
}
