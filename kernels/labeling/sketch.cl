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
 * A sketch has SKETCH_WIDTH coordinates, padded with zeros to SKETCH_PITCH. Its extent is the pair
 * (|p|^2, r). */
#include "common/base.cl"

#define SKETCH_BALL 30000.0f
/* The first steps of f, on vectors of the data's type. A difference that overflows lies outside the
 * box anyway. */
#define INTO_BOX(type, x, origin, scale)                                                           \
    max(min(((x) - (origin)) * (scale), (type)SKETCH_BALL), (type) - SKETCH_BALL)
#define FLOAT_ROUNDOFF 0x1p-24f

/* A squared length is summed in 16 lanes; the rest covers the few operations on it. */
#define LENGTH_ERROR ((SKETCH_PITCH / 16 + 24) * FLOAT_ROUNDOFF)

#if CPU_KERNELS
/* Within the ball, integer products neither round nor overflow. */
#define SCORE_ERROR LENGTH_ERROR
#else
/* Tensor cores may truncate each addend at 2^-23 of the largest: under 3 roundoffs a coordinate.
 * Another 32 are lost where an index replaces a score's last four bits. */
#define SCORE_ERROR (LENGTH_ERROR + (3 * SKETCH_PITCH + 32) * FLOAT_ROUNDOFF)
#endif

/* Added to every score on tensor cores, so that those of all but outlying rows are positive. They
 * can then be ranked as integers, of which Hopper takes the least of three at once. */
#define SCORE_OFFSET (TENSOR_CORES ? 0x1.8p15f : 0.0f)

/* No real score reaches it, and that of a padding centroid lies above it. */
#define SCORE_CAP 2e9f
#define PADDING_SCORE (1.05f * SCORE_CAP)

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
