/* The canonical distance of docs/guarantees.md: the only arithmetic that decides a label.
 *
 * A team of DISTANCE_TEAM neighbouring work-items computes one distance, and all of them get it.
 * Teams of four, each member with four of the 16 lanes, need shuffles; elsewhere a team is one. */
#include "common/real.cl"

#define CHAIN 16

#if TENSOR_CORES && FEATURES > CHAIN
#define DISTANCE_TEAM 4
#define MEMBER_LANES 4
#else
#define DISTANCE_TEAM 1
#define MEMBER_LANES 16
#endif
#define DISTANCE_MEMBER (LOCAL_ITEM % DISTANCE_TEAM)

#if REAL_BYTES == 4
#define TINY 0x1p-108f
#define TINY_SHIFT 100
#define HUGE_SHIFT 80
#else
#define TINY 0x1p-900
#define TINY_SHIFT 600
#define HUGE_SHIFT 600
#endif

/* The squared distance is value * 2^exponent. The exponent is 0 unless it is tiny or infinite. */
typedef struct {
    real value;
    int exponent;
} distance_value;

INLINE bool is_closer(distance_value a, distance_value b)
{
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.value < b.value;
}

/* Whether centroid `a_index` at distance `a` comes before `b_index` at `b`. */
INLINE bool comes_first(distance_value a, uint a_index, distance_value b, uint b_index)
{
    return a_index < b_index ? !is_closer(b, a) : is_closer(a, b);
}

#if DISTANCE_TEAM > 1
/* The value of the team's member `member`. */
INLINE uint team_read(uint value, uint member)
{
    uint result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 0x1c1f, %3;"
                     : "=r"(result)
                     : "r"(value), "r"(member), "r"(0xfu << (LOCAL_ITEM & 28)));
    return result;
}

INLINE real team_read_real(real value, uint member)
{
#if REAL_BYTES == 4
    return as_float(team_read(as_uint(value), member));
#else
    const uint2 halves = as_uint2(value);
    return as_double((uint2)(team_read(halves.x, member), team_read(halves.y, member)));
#endif
}

INLINE real team_sum(real value)
{
    value += team_read_real(value, DISTANCE_MEMBER ^ 1);
    return value + team_read_real(value, DISTANCE_MEMBER ^ 2);
}
#else
#define team_read(value, member) (value)
#define team_sum(value) (value)
#endif

typedef VECTOR(real, MEMBER_LANES) member_lanes;
DEFINE_FEATURE_LOADER(load_member_lanes, MEMBER_LANES)

/* The sum over all the team's lanes, as a tree of neighbours. */
INLINE real sum_of_lanes(member_lanes v)
{
#if MEMBER_LANES == 16
    v += v.s1032547698badcfe;
    v += v.s23016745ab89efcd;
    const VECTOR(real, 8) halves = (VECTOR(real, 8))(v.s0123 + v.s4567, v.s89ab + v.scdef);
    return halves.s0 + halves.s4;
#else
    return team_sum((v.s0 + v.s1) + (v.s2 + v.s3));
#endif
}

typedef struct {
    bool applies; /* known when compiling: not every compiler drops a product with 1 */
    real before, after;
} rescaling;

#define DIFFERENCE(x, c) (by.applies ? ((x) * by.before - (c) * by.before) * by.after : (x) - (c))

/* Defines name(x, c): the plain distance of rows of one chain that are in registers. */
#define DEFINE_CHAIN(name, type, centroid_type)                                                    \
    INLINE type name(const type x[FEATURES], centroid_type *c)                                     \
    {                                                                                              \
        type sum = 0;                                                                              \
        UNROLLED                                                                                   \
        for (uint j = 0; j < FEATURES; j++)                                                        \
            sum = fma(x[j] - c[j], x[j] - c[j], sum);                                              \
        return sum;                                                                                \
    }

/* One chain in each lane, over at most CHAIN * 16 features from `first`. */
INLINE member_lanes lane_chains(global const real *x, global const real *c, uint first, uint steps,
                                rescaling by)
{
    member_lanes sum = 0;
    UNROLLED
    for (uint step = 0; step < steps; step++) {
        const uint feature = first + step * 16 + DISTANCE_MEMBER * MEMBER_LANES;
        const member_lanes difference =
            DIFFERENCE(load_member_lanes(x, feature), load_member_lanes(c, feature));
        sum = fma(difference, difference, sum);
    }
    return sum;
}

INLINE real scaled_distance(global const real *x, global const real *c, rescaling by)
{
#if FEATURES <= CHAIN
    real sum = 0;
    UNROLLED
    for (uint j = 0; j < FEATURES; j++) {
        const real difference = DIFFERENCE(x[j], c[j]);
        sum = fma(difference, difference, sum);
    }
    return sum;
#else
    const uint span = CHAIN * 16;
    const uint whole = FEATURES / span;
    member_lanes low = 0, middle = 0, high = 0;
    ROLLED
    for (uint chain = 0; chain < whole; chain++) {
        low += lane_chains(x, c, chain * span, CHAIN, by);
        if (whole >= 16 && chain % 16 == 15) {
            middle += low;
            low = 0;
        }
        if (whole >= 256 && chain % 256 == 255) {
            high += middle;
            middle = 0;
        }
    }
    if (FEATURES % span) {
        const member_lanes last =
            lane_chains(x, c, whole * span, DIVIDE_UP(FEATURES % span, 16), by);
        low = whole ? low + last : last;
    }
    return sum_of_lanes(whole >= 16 ? high + (middle + low) : low);
#endif
}

INLINE real plain_distance(global const real *x, global const real *c)
{
    return scaled_distance(x, c, (rescaling){false});
}

INLINE bool is_ordinary(real plain)
{
    return plain >= TINY && plain < INFINITY;
}

OUT_OF_LINE real rescaled_distance(global const real *x, global const real *c, bool tiny)
{
    return scaled_distance(x, c,
                           (rescaling){true, tiny ? 1 : (real)power_of_two(-HUGE_SHIFT),
                                       tiny ? (real)power_of_two(TINY_SHIFT) : 1});
}

INLINE distance_value canonical_distance(global const real *x, global const real *c)
{
    const real plain = plain_distance(x, c);
    if (is_ordinary(plain))
        return (distance_value){plain, 0};
    const bool tiny = plain < TINY;
    return (distance_value){rescaled_distance(x, c, tiny), tiny ? -2 * TINY_SHIFT : 2 * HUGE_SHIFT};
}

/* weight * distance * 2^exponent, rounded to a double. */
INLINE double weigh_distance(distance_value distance, real weight, int exponent)
{
    exponent += distance.exponent;
#if REAL_BYTES == 4
    return (double)weight * distance.value * power_of_two(exponent);
#else
    if (exponent == 0 || distance.value == 0)
        return weight * distance.value;
    int weight_exponent, value_exponent;
    const double a = frexp(weight, &weight_exponent), b = frexp(distance.value, &value_exponent);
    /* Both factors are exact, so that a subnormal product is rounded only once. */
    exponent = clamp(exponent + weight_exponent + value_exponent, -2000, 2000);
    return (a * power_of_two(exponent / 2)) * (b * power_of_two(exponent - exponent / 2));
#endif
}

#define LEAST_POTENTIAL 0x1p-900
#define MOST_POTENTIAL 0x1p900

/* The same for ranking and drawing rows: finite, and 0 only if the weight or the distance is. */
INLINE double potential_of(distance_value distance, real weight, int exponent)
{
    const double potential = weigh_distance(distance, weight, exponent);
    if (REAL_BYTES == 4 || weight == 0 || distance.value == 0)
        return potential;
    return clamp(potential, LEAST_POTENTIAL, MOST_POTENTIAL);
}

INLINE uint nearest_centroid(global const real *x, global const real *centroids, uint clusters)
{
    distance_value best = {INFINITY, INT_MAX};
    uint nearest = 0;
    for (uint cluster = 0; cluster < clusters; cluster++) {
        const distance_value distance = canonical_distance(x, ROW(centroids, cluster));
        if (is_closer(distance, best)) {
            best = distance;
            nearest = cluster;
        }
    }
    return nearest;
}
