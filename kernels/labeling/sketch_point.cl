/* Rounds a point to its sketch (see sketch.cl) and measures its extent. A team owns a point. */
#include "common/distance.cl"
#include "labeling/sketch.cl"

#define member_floats VECTOR(float, MEMBER_LANES)
#define MY_FEATURE(first) ((first) + DISTANCE_MEMBER * MEMBER_LANES)

#if MEMBER_LANES == 4
typedef uint2 member_halves;
#else
typedef uint8 member_halves;
#endif

typedef struct {
    float exact_square, rounded_square, error_square;
} squares;

INLINE float sum_of_floats(member_floats v)
{
    return (float)team_sum((real)FOLD(MEMBER_LANES, ADD, v));
}

/* Stores the rounded values, and returns them. */
INLINE member_floats round_and_store(member_floats exact, global ushort *sketch, uint first)
{
    sketch += first;
#if CPU_KERNELS
    const float rounder = 0x1.8p23f;
    const member_floats shifted = exact + rounder;
    const ushort16 integers = CONVERT(ushort, 16, as_uint16(shifted));
    if (SKETCH_PITCH % 16 == 0 || first + 16 <= SKETCH_PITCH) {
        STORE(16, integers, sketch);
    } else {
        UNROLLED
        for (uint i = 0; i < SKETCH_PITCH % 16; i++)
            sketch[i] = ((const ushort *)&integers)[i];
    }
    return shifted - rounder;
#else
    member_halves halves;
    JOIN(vstore_half, MEMBER_LANES)(exact, 0, (half *)&halves);
    *(global member_halves *)sketch = halves;
    return JOIN(vload_half, MEMBER_LANES)(0, (const half *)&halves);
#endif
}

INLINE squares round_point(global const real *x, global const real *origin, real scale,
                           float shrink, global ushort *sketch)
{
    member_floats exact_square = 0, rounded_square = 0, error_square = 0;
#if TENSOR_CORES
    _Pragma("unroll 4")
#else
    ROLLED
#endif
    for (uint first = 0; first < SKETCH_PITCH; first += 16) {
        member_lanes mapped = load_member_lanes(x, MY_FEATURE(first));
        if (!PROJECTED)
            mapped =
                INTO_BOX(member_lanes, mapped, load_member_lanes(origin, MY_FEATURE(first)), scale);
        const member_floats exact = CONVERT(float, MEMBER_LANES, mapped) * shrink;
        const member_floats rounded = round_and_store(exact, sketch, MY_FEATURE(first));
        exact_square = fma(exact, exact, exact_square);
        rounded_square = fma(rounded, rounded, rounded_square);
        error_square = fma(exact - rounded, exact - rounded, error_square);
    }
    return (squares){sum_of_floats(exact_square), sum_of_floats(rounded_square),
                     sum_of_floats(error_square)};
}

typedef struct {
    global const real *origin;
    real scale;
    float input_error; /* how far the input may be off, relative to its length */
} sketch_map;

/* Stores the sketch of the point times `factor`, a signed power of two, and returns its extent. */
INLINE float2 sketch_point(global const real *x, sketch_map map, float factor,
                           global ushort *sketch)
{
    squares found = round_point(x, map.origin, map.scale, factor, sketch);
    const float length = sqrt(found.exact_square);
    float drift = map.input_error + 5 * FLOAT_ROUNDOFF;
    if (length * (1 + LENGTH_ERROR) > SKETCH_BALL) {
        found =
            round_point(x, map.origin, map.scale, factor * fmin(SKETCH_BALL / length, 1), sketch);
        drift += LENGTH_ERROR;
    }
    const float radius = sqrt(found.error_square) + LESSER(length, SKETCH_BALL) * drift;
    return (float2)(found.rounded_square, radius * (1 + LENGTH_ERROR) + 0x1p-30f);
}
