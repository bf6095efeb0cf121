/* Scores (see scores_gpu.cl) by float arithmetic, for any GPU. Operands come straight from the
 * cache, with no barrier. A panel is [coordinate][column] of floats. */
#include "labeling/scores_gpu.cl"

typedef struct {
    global const float4 *panels;
    global const float4 *biases;
    global const uint2 *sketch[MY_ROWS];
} scorer;

#define OPEN_SCORER(name, panels, biases, panel_count, passes)                                     \
    scorer name = {(global const float4 *)panels, biases}

INLINE void take_row(scorer *s, uint r, global const half *sketch)
{
    s->sketch[r] = (global const uint2 *)sketch;
}

INLINE void score_panels(scorer *s, uint panel, panel_scores scores)
{
    global const float4 *columns =
        s->panels + (size_t)panel * SKETCH_PITCH * (PANEL / 4) + QUARTER * (MY_COLUMNS / 4);
    uint2 halves[MY_ROWS];
    UNROLLED
    for (uint r = 0; r < MY_ROWS; r++) {
        halves[r] = s->sketch[r][0];
        UNROLLED
        for (uint four = 0; four < MY_COLUMNS / 4; four++)
            vstore4(s->biases[(panel * 4 + QUARTER) * (MY_COLUMNS / 4) + four], four, scores[0][r]);
    }
    const uint steps = DIVIDE_UP(SKETCH_WIDTH, 4);
    _Pragma("unroll 2")
    for (uint step = 0; step < steps; step++, columns += PANEL) {
        float x[MY_ROWS][4];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            const uint2 current = halves[r];
            vstore4(vload_half4(0, (const half *)&current), 0, x[r]);
            halves[r] = s->sketch[r][min(step + 1, steps - 1)];
        }
        UNROLLED
        for (uint i = 0; i < MY_COLUMNS; i++) {
            const uint j = i / (MY_COLUMNS / 4), four = i % (MY_COLUMNS / 4);
            const float4 c = columns[j * (PANEL / 4) + four];
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r++)
                vstore4(fma((float4)x[r][j], c, vload4(four, scores[0][r])), four, scores[0][r]);
        }
    }
}
