/* From scores to distances and back, by the inequalities of sketch.cl, for BOUND_LANES rows. */
#include "common/distance.cl"
#include "labeling/sketch.cl"

typedef VECTOR(float, BOUND_LANES) floats;

/* Covers the canonical distance's own error, twice 67 roundoffs in the square, and all rounding in
 * this file that is relative to a distance. */
#define MARGIN (1 + 0x1p-15f)

INLINE centroid_limits limits_of(global const centroid_extents *extents)
{
    return (centroid_limits){as_float(extents->length), as_float(extents->radius),
                             as_float(extents->relative_radius)};
}

typedef struct {
    floats square, length, radius;
    bool coarse; /* whether to bound all centroids alike, which takes fewer steps */
} row_extent;

INLINE row_extent extent_of(floats square, floats radius)
{
    return (row_extent){square, sqrt(square) * (MARGIN + LENGTH_ERROR), radius};
}

/* For any centroid whose sketch lies within `gap` of the row's: its greatest length. */
INLINE floats centroid_length(row_extent row, centroid_limits limits, floats gap)
{
    return row.coarse ? (floats)limits.length : LESSER(row.length + gap, (floats)limits.length);
}

INLINE floats score_slack(row_extent row, floats centroid_length)
{
    const floats both = row.length + centroid_length;
    const float bias_error = BIAS_LAST ? OTHER_ERROR : SCORE_ERROR;
    const floats slack = both * both * (bias_error / 2 * MARGIN) +
                         (CPU_KERNELS ? 2 : 0x1p-20f + SCORE_OFFSET * bias_error);
    return BIAS_LAST ? slack + row.length * centroid_length * (SUM_ERROR * MARGIN) : slack;
}

INLINE floats centroid_radius(row_extent row, centroid_limits limits, floats length)
{
    return row.coarse ? (floats)limits.radius
                      : LESSER(limits.relative_radius * (length + 1), (floats)limits.radius);
}

/* An upper bound on the scaled distance to a centroid of this score, or infinity if the sketches
 * may be closer than the points. */
INLINE floats reach_of_score(row_extent row, centroid_limits limits, floats score)
{
    if (PROJECTED)
        return INFINITY;
    const floats square = GREATER(row.square + 2 * (score - SCORE_OFFSET), (floats)0);
    /* gap <= sqrt(square + the fixed slack) + sqrt(SCORE_ERROR) * (2 |px| + gap), solved for gap.
     */
    const float root = sqrt(SCORE_ERROR) * MARGIN;
    const floats rough_gap =
        (sqrt(square + (2 + 2 * SCORE_OFFSET * SCORE_ERROR)) + 2 * root * row.length) *
        (MARGIN / (1 - root));
    const floats length = centroid_length(row, limits, rough_gap);
    const floats reach = sqrt(square + 2 * score_slack(row, length)) + row.radius +
                         centroid_radius(row, limits, length);
    /* A point that was pulled in lies on the ball. */
    return GREATER(row.length, length) < 0.9f * SKETCH_BALL ? reach : (floats)INFINITY;
}

INLINE float reach_of_distance(distance_value distance, double scale)
{
    return (float)(sqrt((double)distance.value) * power_of_two(distance.exponent / 2) * scale);
}

/* The same from a row's weight times its distance. Each root is taken alone, so that nothing
 * underflows. */
INLINE float reach_of_potential(double potential, global const real *weights, size_t row,
                                double scale)
{
    const double distance =
        weights ? sqrt(potential) / sqrt((double)weights[row]) : sqrt(potential);
    return potential > 0 ? (float)(distance * scale) : 0;
}

/* A centroid of a higher score is farther than `reach`, by the canonical distance too. */
INLINE floats score_limit(row_extent row, centroid_limits limits, floats reach)
{
    const floats near = reach * MARGIN + row.radius;
    /* rc <= relative_radius * (|px| + near + rc + 1), so rc is at most twice the rest. */
    const floats rough_radius =
        limits.relative_radius < 0.5f
            ? LESSER(2 * limits.relative_radius * (row.length + near + 1), (floats)limits.radius)
            : (floats)limits.radius;
    const floats length = centroid_length(row, limits, near + rough_radius);
    const floats gap = (near + centroid_radius(row, limits, length)) * MARGIN;
    return LESSER((gap * gap - row.square) / 2 + score_slack(row, length) + SCORE_OFFSET,
                  (floats)SCORE_CAP);
}

/* A lower bound on the scaled distance to any centroid of this score or a higher one. */
INLINE floats gap_of_score(row_extent row, centroid_limits limits, floats score)
{
    const floats square =
        row.square + 2 * (score - SCORE_OFFSET - 2 * score_slack(row, (floats)limits.length));
    return sqrt(GREATER(square, (floats)0)) / MARGIN - (row.radius + limits.radius) * MARGIN;
}

/* A centroid of a higher score than this is farther than one of `score`. Most of a row's rounding
 * shifts all its distances alike: with `span` at least |px| + |pc| + rx + rc, the score of the
 * points themselves lies within span * rc + rx * |pc| of that of their sketches. So this is the
 * tighter limit where the centroids are short. The last term is for the canonical distance. */
INLINE floats rival_limit(row_extent row, centroid_limits limits, floats score)
{
    const floats span = row.length + row.radius + (limits.length + limits.radius);
    const floats error =
        span * limits.radius + row.radius * limits.length + score_slack(row, (floats)limits.length);
    const floats limit = score + 2 * MARGIN * error + span * span * 0x1p-17f;
    return GREATER(row.length, (floats)limits.length) < 0.9f * SKETCH_BALL ? limit
                                                                           : (floats)SCORE_CAP;
}
