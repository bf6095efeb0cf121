/* Halves the work of labeling very short rows on a GPU. The centroids are taken in lines of four,
 * and scored by the dot product, which costs half a distance. Only the line of the lowest score
 * gets canonical distances, and they stand if no other line's score comes near.
 *
 * With x and c less a common origin, the score is |c|^2 - 2 x.c, in float32. Rounding moves |x|^2 +
 * score from |x - c|^2 by at most 3 * FEATURES + 5 roundoffs of |x|^2 + |c|^2: 4 for the origin,
 * FEATURES + 1 for the squares and the rest for the product. So shrinking both squares by SHRINK
 * makes it a lower bound.
 *
 * The group keeps MAX_LINES lines in local memory: for each centroid -2c, then the shrunk |c|^2. */
#include "labeling/short_rows.cl"

#define LINE 4
#define ENTRY_FOURS DIVIDE_UP(FEATURES + 1, 4)
#define ROUNDOFF 0x1p-24f
#define SHRINK (1 - (3 * FEATURES + 8) * ROUNDOFF)
/* With few lines, their number can replace a score's last bits, which saves an instruction. */
#define NUMBERED (MAX_LINES <= 32)
/* Below it nothing overflows, and a centroid past 16 times as much is far from every such row. */
#define LARGEST_SQUARE 0x1p100f
/* Covers what underflows. */
#define LEAST_GAP 0x1p-108f

typedef struct {
    local float4 *entries;
    real origin[FEATURES];
} line_table;

/* By the whole group. The origin is the median of three centroids, so that one far off does no
 * harm. */
INLINE void fill_lines(line_table *lines, global const real *centroids, uint clusters)
{
    UNROLLED
    for (uint j = 0; j < FEATURES; j++) {
        const real a = centroids[j], b = ROW(centroids, clusters / 2)[j];
        lines->origin[j] = clamp(ROW(centroids, clusters - 1)[j], fmin(a, b), fmax(a, b));
    }
    for (uint cluster = LOCAL_ITEM; cluster < DIVIDE_UP(clusters, LINE) * LINE;
         cluster += LOCAL_SIZE) {
        local float *entry = (local float *)(lines->entries + cluster * ENTRY_FOURS);
        float square = 0;
        for (uint j = 0; j < FEATURES; j++) {
            const float c =
                (float)(ROW(centroids, min(cluster, clusters - 1))[j] - lines->origin[j]);
            entry[j] = -2 * c;
            square = fma(c, c, square);
        }
        const bool far = cluster >= clusters || square > 16 * LARGEST_SQUARE;
        for (uint j = 0; far && j < FEATURES; j++)
            entry[j] = 0;
        entry[FEATURES] = far ? 4 * LARGEST_SQUARE : square * SHRINK;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#if MAX_LINES
/* Leaves a row open, with an infinite `best`, where the bound does not hold the other lines off. */
INLINE void search_lines(const line_table *lines, const real x[VECTOR_LENGTH][FEATURES],
                         global const real *centroids, uint clusters, real best[VECTOR_LENGTH],
                         uint nearest[VECTOR_LENGTH])
{
    float moved[VECTOR_LENGTH][FEATURES], first[VECTOR_LENGTH], second[VECTOR_LENGTH];
    uint winner[VECTOR_LENGTH];
    UNROLLED
    for (uint i = 0; i < VECTOR_LENGTH * FEATURES; i++) {
        moved[i / FEATURES][i % FEATURES] =
            (float)(x[i / FEATURES][i % FEATURES] - lines->origin[i % FEATURES]);
        first[i / FEATURES] = second[i / FEATURES] = INFINITY;
        winner[i / FEATURES] = 0;
    }
    _Pragma("unroll 2")
    for (uint start = 0; start < clusters; start += LINE) {
        float entries[LINE * ENTRY_FOURS * 4];
        UNROLLED
        for (uint i = 0; i < LINE * ENTRY_FOURS; i++)
            vstore4(lines->entries[start * ENTRY_FOURS + i], i, entries);
        UNROLLED
        for (uint i = 0; i < VECTOR_LENGTH; i++) {
            float least;
            UNROLLED
            for (uint member = 0; member < LINE; member++) {
                const float *entry = entries + member * ENTRY_FOURS * 4;
                float score = entry[FEATURES];
                UNROLLED
                for (uint j = 0; j < FEATURES; j++)
                    score = fma(moved[i][j], entry[j], score);
                least = member ? fmin(least, score) : score;
            }
            if (NUMBERED)
                least = as_float(as_uint(least) / MAX_LINES * MAX_LINES | start / LINE);
            else
                winner[i] = least < first[i] ? start : winner[i];
            second[i] = fmin(second[i], fmax(first[i], least));
            first[i] = fmin(first[i], least);
        }
    }

    UNROLLED
    for (uint i = 0; i < VECTOR_LENGTH; i++) {
        if (NUMBERED) {
            winner[i] = as_uint(first[i]) % MAX_LINES * LINE;
            second[i] = fma(fabs(second[i]), -(2 * MAX_LINES + 4) * ROUNDOFF, second[i]);
        }
        /* The last line overlaps the one before, so that it needs no padding. */
        const uint start = min(winner[i], clusters - LINE);
        UNROLLED
        for (uint member = 0; member < LINE; member++) {
            real c[FEATURES];
            load_row(ROW(centroids, start) + member * FEATURES, c);
            try_centroid(x[i], c, start + member, &best[i], &nearest[i]);
        }
        float square = 0;
        UNROLLED
        for (uint j = 0; j < FEATURES; j++)
            square = fma(moved[i][j], moved[i][j], square);
        const float others = fma(square, SHRINK, second[i]);
        const bool stands =
            others > fma((float)best[i], 1 + 8 * (FEATURES + 4) * ROUNDOFF, LEAST_GAP) &&
            square < LARGEST_SQUARE;
        best[i] = stands ? best[i] : INFINITY;
        nearest[i] = stands ? nearest[i] : 0;
    }
}
#endif
