/* Scores (see scores_gpu.cl) by float arithmetic, for any GPU. A panel is [coordinate][column] of
 * floats, and passes through local memory in slabs of SLAB_STEPS steps. The rows come straight from
 * the cache. */
#include "labeling/scores_gpu.cl"

#define STEP 8
#define STEPS DIVIDE_UP(SKETCH_WIDTH, STEP)
#define MY_FOURS (MY_COLUMNS / 4)
#define STEP_FOURS (STEP * PANEL / 4)

typedef struct {
    global const float4 *panels;
    global const float4 *biases;
    local float4 *slab; /* [coordinate][four][quarter], so that no two quarters share a bank */
    global const uint4 *sketch[MY_ROWS];
} scorer;

#define OPEN_SCORER(name, panels, biases, panel_count, passes)                                     \
    local float4 slab[SLAB_STEPS * STEP_FOURS];                                                    \
    scorer name = {(global const float4 *)panels, biases, slab}

INLINE void take_row(scorer *s, uint r, global const half *sketch)
{
    s->sketch[r] = (global const uint4 *)sketch;
}

INLINE void load_slab(const scorer *s, global const float4 *columns, uint steps)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED
    for (uint first = 0; first < SLAB_STEPS * STEP_FOURS; first += LOCAL_SIZE) {
        const uint i = first + LOCAL_ITEM, place = i % (PANEL / 4);
        if (i < steps * STEP_FOURS)
            s->slab[i - place + place % MY_FOURS * 4 + place / MY_FOURS] = columns[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void multiply_step(const scorer *s, uint step, local const float4 *columns,
                          float scores[MY_ROWS][MY_COLUMNS])
{
    uint4 halves[MY_ROWS];
    UNROLLED
    for (uint r = 0; r < MY_ROWS; r++)
        halves[r] = s->sketch[r][step];
    UNROLLED
    for (uint j = 0; j < STEP; j++) {
        float x[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++)
            x[r] = vload_half(j, (const half *)&halves[r]);
        UNROLLED
        for (uint four = 0; four < MY_FOURS; four++) {
            const float4 c = columns[(j * MY_FOURS + four) * 4];
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r++)
                vstore4(fma((float4)x[r], c, vload4(four, scores[r])), four, scores[r]);
        }
    }
}

INLINE void score_panels(scorer *s, uint panel, panel_scores scores)
{
    UNROLLED
    for (uint i = 0; i < MY_ROWS * MY_FOURS; i++)
        vstore4(s->biases[(panel * 4 + QUARTER) * MY_FOURS + i % MY_FOURS], i % MY_FOURS,
                scores[0][i / MY_FOURS]);
    global const float4 *columns = s->panels + (size_t)panel * SKETCH_PITCH * (PANEL / 4);
    ROLLED
    for (uint first = 0; first < STEPS; first += SLAB_STEPS) {
        const uint steps = STEPS % SLAB_STEPS ? LESSER(STEPS - first, SLAB_STEPS) : SLAB_STEPS;
        load_slab(s, columns + first * STEP_FOURS, steps);
        ROLLED
        for (uint step = 0; step < steps; step++)
            multiply_step(s, first + step, s->slab + step * STEP_FOURS + QUARTER, scores[0]);
    }
}
