/* Dense HALVES, SIGNED_BYTES or else unsigned bytes into `real`. Every one is exact there. A
 * work-item takes whole vectors, and the first also the remainder. */
#include "common/real.cl"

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
