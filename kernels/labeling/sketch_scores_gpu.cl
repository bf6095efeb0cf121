/* Scoring sketches (see sketch.cl) on a GPU: by tensor cores, or by plain arithmetic.
 *
 * A warp (32 work-items) scores 16 * ROW_TILES rows against a panel of centroids. A work-item holds
 * MY_ROWS of those rows, 8 apart, and a quarter of the panel's centroids. COLUMN_WARPS warps share
 * their rows and take panels in turn. Operands come straight from the cache, with no barrier. */
#include "labeling/sketch.cl"

#define MY_ROWS (2 * ROW_TILES)
#define MY_COLUMNS (PANEL / 4)
#define GROUP_ROWS (LOCAL_SIZE / 32 / COLUMN_WARPS * 16 * ROW_TILES)

#define QUARTER (LOCAL_ITEM % 4)
#define COLUMN_WARP (LOCAL_ITEM / 32 % COLUMN_WARPS)

/* This work-item's r-th row, among the group's. */
INLINE uint my_row(uint r)
{
    return LOCAL_ITEM / 32 / COLUMN_WARPS * 16 * ROW_TILES + 8 * r + LOCAL_ITEM % 32 / 4;
}

INLINE void start_scores(global const float4 *biases, uint panel, float scores[MY_ROWS][MY_COLUMNS])
{
    UNROLLED
    for (uint i = 0; i < MY_COLUMNS / 4; i++) {
        const float4 bias = biases[(panel * 4 + QUARTER) * (MY_COLUMNS / 4) + i];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++)
            vstore4(bias, i, scores[r]);
    }
}

#if TENSOR_CORES

/* A dot product may take its coordinates in any order, so a work-item simply loads a quarter of
 * each step's, where mma expects them interleaved. */
#if SKETCH_PITCH == 16
typedef uint2 fragment;
#define STEPS 1
#else
typedef uint4 fragment;
#define STEPS (SKETCH_PITCH / 32)
#endif

/* Short sketches stay in registers for all panels. */
typedef struct {
    global const fragment *sketch[MY_ROWS];
    fragment held[MY_ROWS][ROWS_HELD ? STEPS : 1];
} row_operand;

INLINE void take_row(row_operand *rows, uint r, global const half *sketch)
{
    rows->sketch[r] = (global const fragment *)sketch + QUARTER;
    UNROLLED
    for (uint step = 0; ROWS_HELD && step < STEPS; step++)
        rows->held[r][step] = rows->sketch[r][4 * step];
}

INLINE void multiply(float *upper, float *lower, uint2 upper_row, uint2 lower_row, uint2 column)
{
    __asm__("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
            : "r"(upper_row.x), "r"(lower_row.x), "r"(upper_row.y), "r"(lower_row.y), "r"(column.x),
              "r"(column.y));
}

INLINE void add_products(const row_operand *rows, global const uint *panels, uint panel,
                         float scores[MY_ROWS][MY_COLUMNS])
{
    global const fragment *columns =
        (global const fragment *)panels + (size_t)panel * STEPS * PANEL * 4 + LOCAL_ITEM % 32;
#if ROWS_HELD
    UNROLLED
#else
    _Pragma("unroll 2")
#endif
    for (uint step = 0; step < STEPS; step++) {
        fragment x[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++)
            x[r] = ROWS_HELD ? rows->held[r][step] : rows->sketch[r][4 * step];
        UNROLLED
        for (uint i = 0; i < MY_COLUMNS; i += 2) {
            const fragment c = columns[(step * MY_COLUMNS + i) * 16];
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r += 2)
                multiply(scores[r] + i, scores[r + 1] + i, x[r].xy, x[r + 1].xy, c.xy);
#if SKETCH_PITCH > 16
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r += 2)
                multiply(scores[r] + i, scores[r + 1] + i, x[r].zw, x[r + 1].zw, c.zw);
#endif
        }
    }
}

#else

typedef struct {
    global const uint2 *sketch[MY_ROWS];
} row_operand;

INLINE void take_row(row_operand *rows, uint r, global const half *sketch)
{
    rows->sketch[r] = (global const uint2 *)sketch;
}

INLINE void add_products(const row_operand *rows, global const uint *panels, uint panel,
                         float scores[MY_ROWS][MY_COLUMNS])
{
    global const float4 *columns = (global const float4 *)panels +
                                   (size_t)panel * SKETCH_PITCH * (PANEL / 4) +
                                   QUARTER * (MY_COLUMNS / 4);
    ROLLED
    for (uint step = 0; step < DIVIDE_UP(SKETCH_WIDTH, 4); step++) {
        float x[MY_ROWS][4];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            const uint2 halves = rows->sketch[r][step];
            vstore4(vload_half4(0, (const half *)&halves), 0, x[r]);
        }
        UNROLLED
        for (uint j = 0; j < 4; j++) {
            UNROLLED
            for (uint i = 0; i < MY_COLUMNS / 4; i++) {
                const float4 c = columns[(4 * step + j) * (PANEL / 4) + i];
                UNROLLED
                for (uint r = 0; r < MY_ROWS; r++)
                    vstore4(fma((float4)x[r][j], c, vload4(i, scores[r])), i, scores[r]);
            }
        }
    }
}

#endif
