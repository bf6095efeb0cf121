/* Scores (see scores_gpu.cl) by NVIDIA's mma instruction. Operands come straight from the cache,
 * with no barrier. A panel is [step][8 columns][lane] of fragments. If ROWS_HELD, the rows'
 * sketches stay in registers for all panels. */
#include "labeling/scores_gpu.cl"

/* A single short panel stays there too, for all rows. */
#define PANEL_HELD (HOLDS_PANEL && STEPS == 1)

typedef struct {
    global const fragment *panels;
    global const float4 *biases;
    global const fragment *sketch[MY_ROWS];
    fragment held[MY_ROWS][ROWS_HELD ? STEPS : 1];
    fragment columns[MY_COLUMNS / 2];
    float4 column_biases[MY_COLUMNS / 2];
} scorer;

INLINE void hold_panel(scorer *s)
{
    UNROLLED
    for (uint pair = 0; PANEL_HELD && pair < MY_COLUMNS / 2; pair++) {
        s->columns[pair] = s->panels[pair * 32];
        s->column_biases[pair] = BIAS(s->biases, 0, pair);
    }
}

#define OPEN_SCORER(name, panels, biases, panel_count, passes)                                     \
    scorer name = {(global const fragment *)panels + LANE, biases};                                \
    hold_panel(&name)

/* If HOLDS_PANEL, rows are taken a turn early, and negating them now would wait for them. */
INLINE void take_row(scorer *s, uint r, global const half *sketch)
{
    s->sketch[r] = (global const fragment *)sketch + QUARTER;
#if ROWS_HELD
    UNROLLED
    for (uint step = 0; step < STEPS; step++)
        s->held[r][step] =
            HOLDS_PANEL ? s->sketch[r][4 * step] : negated(s->sketch[r][4 * step], step);
#endif
}

INLINE void multiply(float *upper, float *lower, uint2 upper_row, uint2 lower_row, uint2 column)
{
    const float4 before = (float4)(upper[0], upper[1], lower[0], lower[1]);
    __asm__("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
            : "=f"(upper[0]), "=f"(upper[1]), "=f"(lower[0]), "=f"(lower[1])
            : "r"(upper_row.x), "r"(lower_row.x), "r"(upper_row.y), "r"(lower_row.y), "r"(column.x),
              "r"(column.y), "f"(before.x), "f"(before.y), "f"(before.z), "f"(before.w));
}

INLINE void score_panels(scorer *s, uint panel, panel_scores scores)
{
    global const fragment *columns = s->panels + (size_t)panel * STEPS * PANEL * 4;
    UNROLLED
    for (uint pair = 0; pair < MY_COLUMNS / 2; pair++)
        start_pair(PANEL_HELD ? s->column_biases[pair] : BIAS(s->biases, panel, pair), pair,
                   scores[0]);
#if ROWS_HELD
    UNROLLED
#else
    _Pragma("unroll 2")
#endif
    for (uint step = 0; step < STEPS; step++) {
        fragment x[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++)
            x[r] = !ROWS_HELD    ? negated(s->sketch[r][4 * step], step)
                   : HOLDS_PANEL ? negated(s->held[r][step], step)
                                 : s->held[r][step];
        UNROLLED
        for (uint i = 0; i < MY_COLUMNS; i += 2) {
            const fragment c =
                PANEL_HELD ? s->columns[i / 2] : columns[(step * MY_COLUMNS + i) * 16];
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r += 2) {
                float *upper = scores[0][r] + i, *lower = scores[0][r + 1] + i;
                multiply(upper, lower, x[r].xy, x[r + 1].xy, c.xy);
#if SKETCH_PITCH > 16
                multiply(upper, lower, x[r].zw, x[r + 1].zw, c.zw);
#endif
            }
        }
    }
    finish_scores(s->biases, panel, scores);
}
