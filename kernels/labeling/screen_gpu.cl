/* Screening (see src/labeling/screen.h) on a GPU. A work-group owns GROUP_ROWS rows at a time, and
 * each work-item writes the bits of its own scores. */
#define BOUND_LANES 1
#include "labeling/sketch_bounds.cl"
#include "labeling/take_rows_gpu.cl"

#if MY_COLUMNS == 16
typedef ushort my_bits;
#else
typedef uchar my_bits;
#endif

KERNEL screen_rows(uint count, uint panel_count, global const half *restrict sketches,
                   global const float2 *restrict extents, global const uint *restrict panels,
                   global const float4 *restrict biases, global const centroid_extents *largest,
                   double scale, global const real *restrict weights,
                   global const double *restrict potentials, global my_bits *restrict near)
{
    OPEN_SCORER(scoring, panels, biases, panel_count, passes_over(count));
    const centroid_limits limits = limits_of(largest);
    FOR_GROUP_ROWS(start, count)
    {
        take_rows(&scoring, sketches, extents, start, count);
        float limit[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            const uint row = min(start + my_row(r), count - 1);
            limit[r] = score_limit(extent_of(extents[row].x, extents[row].y), limits,
                                   reach_of_potential(potentials[row], weights, row, scale));
        }
        CONVERGE();
        ROLLED
        for (uint panel = 0; panel < panel_count; panel++) {
            panel_scores scores;
            score_panels(&scoring, panel, scores);
            UNROLLED
            for (uint r = 0; r < MY_ROWS; r++) {
                uint bits = 0;
                UNROLLED
                for (uint i = 0; i < MY_COLUMNS; i++)
                    bits |= (uint)(scores[0][r][i] <= limit[r]) << i;
                if (start + my_row(r) < count)
                    near[((size_t)(start + my_row(r)) * panel_count + panel) * 4 + QUARTER] = bits;
            }
            CONVERGE();
        }
    }
}
