/* Scoring sketches (see sketch.cl) on a GPU: what the three ways of doing it have in common.
 *
 * A warp (32 work-items) scores 16 * ROW_TILES rows against PANELS_AT_ONCE panels of centroids. A
 * work-item holds MY_ROWS of those rows, 8 apart, and a quarter of each panel. The file that the
 * host puts first, scores_plain.cl, scores_mma.cl or scores_wgmma.cl, defines:
 *
 *   OPEN_SCORER(name, panels, biases, panel_count, passes)
 *       by the whole group, which will go through the panels `passes` times
 *   take_row(scorer, r, sketch)
 *       for each of MY_ROWS, before a pass
 *   score_panels(scorer, first, scores)
 *       by the whole group, for every panel in order */
#include "labeling/sketch.cl"

#define MY_ROWS (2 * ROW_TILES)
#define MY_COLUMNS (PANEL / 4)
#define WARP_ROWS (16 * ROW_TILES)
#define GROUP_ROWS (LOCAL_SIZE / 32 * WARP_ROWS)

#define LANE (LOCAL_ITEM % 32)
#define QUARTER (LOCAL_ITEM % 4)
#define WARP_START (LOCAL_ITEM / 32 * WARP_ROWS)

/* A row that the search leaves open: its nearest centroid has a score of at most `limit`. A list of
 * them starts with an entry whose `row` is their count. */
typedef struct {
    uint row;
    float limit;
} open_row;

typedef float panel_scores[PANELS_AT_ONCE][MY_ROWS][MY_COLUMNS];

/* The lower of two scores, or else, if both are negative, either. */
INLINE float lower_score(float a, float b)
{
    return TENSOR_CORES ? as_float(min(as_int(a), as_int(b))) : fmin(a, b);
}

/* This work-item's r-th row, among the group's. */
INLINE uint my_row(uint r)
{
    return WARP_START + 8 * r + LANE / 4;
}

/* How many times this group takes GROUP_ROWS of `count` rows. */
INLINE uint passes_over(uint count)
{
    const uint groups = get_num_groups(0);
    return (DIVIDE_UP(count, GROUP_ROWS) + groups - 1 - (uint)get_group_id(0)) / groups;
}

#if TENSOR_CORES

/* A dot product may take its coordinates in any order, so a work-item simply loads a quarter of
 * each step's, where the instructions expect them interleaved. */
#if SKETCH_PITCH == 16
typedef uint2 fragment;
#define STEPS 1
#define LAST_WORD y
#else
typedef uint4 fragment;
#define STEPS (SKETCH_PITCH / 32)
#define LAST_WORD w
#endif

/* The rows are negated, not the centroids, which also moves them to the registers that the
 * instructions want. */
INLINE fragment negated(fragment halves, uint step)
{
    fragment flips = 0x80008000;
    /* BIAS_UNITS, in place of the last two zeros. */
    if (BIAS_CARRIED && step == STEPS - 1 && QUARTER == 3)
        flips.LAST_WORD = 0x4c007800;
    return halves ^ flips;
}

/* Biases are stored as the instructions hold them: two columns, and the same two again. */
#define BIAS(biases, panel, pair) (biases)[(panel) * (PANEL / 2) + QUARTER + 4 * (pair)]

INLINE void start_pair(float4 bias, uint pair, float scores[MY_ROWS][MY_COLUMNS])
{
    if (BIAS_CARRIED || BIAS_LAST)
        bias = 0;
    UNROLLED
    for (uint r = 0; r < MY_ROWS; r += 2) {
        scores[r][2 * pair] = bias.x;
        scores[r][2 * pair + 1] = bias.y;
        scores[r + 1][2 * pair] = bias.z;
        scores[r + 1][2 * pair + 1] = bias.w;
    }
}

INLINE void finish_scores(global const float4 *biases, uint first, panel_scores scores)
{
    UNROLLED
    for (uint i = 0; BIAS_LAST && i < PANELS_AT_ONCE * MY_COLUMNS / 2; i++) {
        const uint p = i / (MY_COLUMNS / 2), pair = i % (MY_COLUMNS / 2);
        const float2 bias = *(global const float2 *)&BIAS(biases, first + p, pair);
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            scores[p][r][2 * pair] += bias.x;
            scores[p][r][2 * pair + 1] += bias.y;
        }
    }
}

#endif
