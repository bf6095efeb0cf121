/* Sketches: short copies of rows and centroids that rule centroids out.
 *
 * The map f shifts a point to an origin, scales it, and pulls it into a box and then a ball of
 * radius SKETCH_BALL. If PROJECTED, it keeps only a few principal coordinates and the length of the
 * rest, in between. No step but the scaling lengthens a distance. A point's sketch p is f(x)
 * rounded to 16 bits (integers on a CPU, halves on a GPU), within a measured radius r of it. So
 *
 *     scale * |x - c|  >=  |px - pc| - rx - rc,
 *
 * and where f did nothing but shift and scale, also  <=  |px - pc| + rx + rc.
 *
 * Kernels compute the score |pc|^2 / 2 - px.pc, which is (|px - pc|^2 - |px|^2) / 2. Together with
 * the error of the stored |px|^2 / 2, it is off by at most SCORE_ERROR * (|px| + |pc|)^2 / 2, plus
 * 1 for integers.
 *
 * A sketch has SKETCH_WIDTH coordinates, padded with zero bits to SKETCH_PITCH. Its extent is the
 * pair (|p|^2, r). */
#include "common/base.cl"

/* See boxes.cl. */
#ifndef BOXES
#define BOXES 0
#endif

#define SKETCH_BALL 30000.0f
/* The first steps of f, on vectors of the data's type. A difference that overflows lies outside the
 * box anyway. */
#define INTO_BOX(type, x, origin, scale)                                                           \
    max(min(((x) - (origin)) * (scale), (type)SKETCH_BALL), (type) - SKETCH_BALL)
#define FLOAT_ROUNDOFF 0x1p-24f

/* A squared length is summed in 16 lanes; the rest covers the few operations on it. */
#define LENGTH_ERROR ((DIVIDE_UP(SKETCH_PITCH, 16) + 24) * FLOAT_ROUNDOFF)

/* Of SCORE_ERROR, SUM_ERROR is relative only to the terms that a product's accumulator takes. */
#if CPU_KERNELS
/* Within the ball, integer products neither round nor overflow. */
#define SUM_ERROR 0
#define OTHER_ERROR LENGTH_ERROR
#else
/* Tensor cores may truncate each addend at 2^-23 of the largest: under 3 roundoffs a coordinate.
 * 32 are lost where an index replaces a score's last four bits, and 4 in a bias of two halves. */
#define SUM_ERROR (3 * SKETCH_PITCH * FLOAT_ROUNDOFF)
#define OTHER_ERROR (LENGTH_ERROR + 36 * FLOAT_ROUNDOFF)
#endif
#define SCORE_ERROR (SUM_ERROR + OTHER_ERROR)

/* KMCL_HELD_PITCH on the host. */
#define ROWS_HELD (SKETCH_PITCH <= 128)

/* A centroid's bias, |pc|^2 / 2 + SCORE_OFFSET, usually starts the accumulator. Loading it takes
 * longer than a short product does, so on tensor cores two spare coordinates carry it, in these
 * units. After a long product it comes last, and so stays out of SUM_ERROR. */
#define BIAS_CARRIED (TENSOR_CORES && ROWS_HELD && SKETCH_WIDTH + 2 <= SKETCH_PITCH)
#define BIAS_UNITS ((float2)(0x1p15f, 0x1p4f))
#define BIAS_LAST (TENSOR_CORES && !ROWS_HELD)

/* Added to every score on tensor cores, so that those of all but outlying rows are positive. They
 * can then be ranked as integers, of which Hopper takes the least of three at once. */
#define SCORE_OFFSET (TENSOR_CORES ? 0x1.8p15f : 0.0f)

/* No real score reaches it, and that of a padding centroid lies above it. */
#define SCORE_CAP 2e9f
#define PADDING_SCORE (1.05f * SCORE_CAP)

/* A CPU may keep a lower bound on each scaled distance, in 16 bits of this unit. So that a pass
 * need not write them all, a centroid's travel, the sum of its drifts, is added to its bounds, and
 * taken off when they are read. Both wrap around, but their difference fits a short: a drift is cut
 * to SHRT_MAX, and a bound that is not positive is renewed. */
#define PAIR_UNIT 2

/* Maxima over the centroids. */
typedef struct {
    float length, radius;
    float relative_radius; /* r / (|p| + 1) */
} centroid_limits;

INLINE centroid_limits widest_limits(centroid_limits a, centroid_limits b)
{
    return (centroid_limits){GREATER(a.length, b.length), GREATER(a.radius, b.radius),
                             GREATER(a.relative_radius, b.relative_radius)};
}

INLINE void include_extent(centroid_limits *limits, float2 extent)
{
    const float length = sqrt(extent.x);
    const centroid_limits own = {length * (1 + LENGTH_ERROR), extent.y,
                                 extent.y / (length + 1) * (1 + LENGTH_ERROR)};
    *limits = widest_limits(*limits, own);
}

/* On a CPU, each of `count` work-items leaves its own. */
typedef struct {
    centroid_limits limits;
    uint count;
} shared_limits;

/* On a GPU, they are raised atomically, as the bits of floats. */
typedef struct {
    uint length;
    uint radius;
    uint relative_radius;
} centroid_extents;
