#include "common/real.cl"
#ifdef HALVES
/* Dense HALVES, SIGNED_BYTES or else unsigned bytes into `real`. Every one is exact there. A
 * work-item takes whole vectors, and the first also the remainder. */

#if CPU_KERNELS
#define LANES 16
#else
#define LANES 4
#endif

#if HALVES
#define compact ushort
#elif SIGNED_BYTES
#define compact char
#else
#define compact uchar
#endif

typedef VECTOR(compact, LANES) compact_vector;
typedef VECTOR(real, LANES) real_vector;

INLINE real_vector widen(compact_vector values)
{
    typedef VECTOR(int, LANES) bits_vector;
    const bits_vector bits = CONVERT(int, LANES, values);
#if HALVES
    /* Subnormal halves go by their integer value, since CPUs are slow on subnormal floats. */
    const bits_vector magnitude = bits & 0x7fff;
    const bits_vector small = VECTOR(as_int, LANES)(CONVERT(float, LANES, magnitude) * 0x1p-24f);
    const bits_vector rebias = (112 << 23) + ((magnitude >= 0x7c00) & (112 << 23));
    const bits_vector wide = magnitude < 0x400 ? small : (magnitude << 13) + rebias;
    return CONVERT(real, LANES, VECTOR(as_float, LANES)(wide | (bits & 0x8000) << 16));
#else
    return CONVERT(real, LANES, bits);
#endif
}

KERNEL widen_compact(global const compact *source, ulong count, global real *target)
{
    const ulong vectors = count / LANES;
    const ulong each = DIVIDE_UP(vectors, ITEMS);
    const ulong end = CPU_KERNELS ? min((ITEM + 1) * each, vectors) : vectors;
    for (ulong i = CPU_KERNELS ? ITEM * each : ITEM; i < end; i += CPU_KERNELS ? 1 : ITEMS)
        ((global real_vector *)target)[i] =
            widen(CPU_KERNELS ? LOAD(LANES, source + i * LANES)
                              : ((global const compact_vector *)source)[i]);
    for (ulong i = vectors * LANES; ITEM == 0 && i < count; i++)
        target[i] = widen((compact_vector)source[i]).s0;
}
#else
/* Copies strided values of SOURCE_BYTES into dense rows of `real`. A team of `team` owns a row. */

#if SOURCE_BYTES == 4
typedef float source_real;
#else
typedef double source_real;
#endif

/* Offsets and strides count elements. `scaling` holds the offsets, then the scales, or is null. */
KERNEL convert_rows(global const source_real *source, long source_first, long row_stride,
                    long column_stride, uint count, uint features, uint team,
                    global const double *scaling, global real *target, ulong target_first)
{
    const share mine = share_of(count, ITEM / team, ITEMS / team, 4096);
    FOR_SHARE (row, count, mine)
        for (uint j = ITEM % team; j < features; j += team) {
            double value = source[source_first + row * row_stride + j * column_stride];
            if (scaling)
                value = (value - scaling[j]) / scaling[features + j];
            target[target_first + (size_t)row * features + j] = (real)value;
        }
}
#endif
