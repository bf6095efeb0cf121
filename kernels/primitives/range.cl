/* The range of exponents in an array. A work-item reads whole vectors, and the first also the
 * remainder. */
#include "common/real.cl"
#include "primitives/group.cl"

#if CPU_KERNELS
#define LANES 16
#else
#define LANES 4
#endif
#define FRACTION_BITS (REAL_BYTES == 4 ? 23 : 52)
#define MAGNITUDE ((real_uint) - 1 >> 1)

typedef VECTOR(real_uint, LANES) bits_vector;

/* Adding 1 to `least` undoes the subtraction that keeps zeros out of it. */
typedef struct {
    bits_vector most, least, most_signed;
} extremes;

INLINE void include(extremes *seen, bits_vector bits)
{
    seen->most = max(seen->most, bits & MAGNITUDE);
    seen->least = min(seen->least, (bits & MAGNITUDE) - 1);
    seen->most_signed = max(seen->most_signed, bits);
}

/* Raises range[0] to the highest biased exponent plus 1, range[1] to the complement of the lowest,
 * and range[2] to 1 if a value is negative. Zeros count for nothing. */
KERNEL find_range(global const real_uint *values, ulong count, global uint *range)
{
    local uint scratch[3];
    extremes seen = {0, (real_uint)-1, 0};
    const ulong vectors = count / LANES;
    const ulong each = DIVIDE_UP(vectors, ITEMS);
    const ulong end = CPU_KERNELS ? min((ITEM + 1) * each, vectors) : vectors;
    for (ulong i = CPU_KERNELS ? ITEM * each : ITEM; i < end; i += CPU_KERNELS ? 1 : ITEMS)
        include(&seen, CPU_KERNELS ? LOAD(LANES, values + i * LANES)
                                   : ((global const bits_vector *)values)[i]);
    for (ulong i = vectors * LANES; ITEM == 0 && i < count; i++)
        include(&seen, (bits_vector)values[i]);

    const real_uint most = FOLD(LANES, max, seen.most);
    const real_uint least = FOLD(LANES, min, seen.least) + 1;
    group_max(range, most ? (uint)(most >> FRACTION_BITS) + 1 : 0, scratch);
    group_max(range + 1, most ? ~(uint)(least >> FRACTION_BITS) : 0, scratch + 1);
    group_max(range + 2, FOLD(LANES, max, seen.most_signed) > MAGNITUDE + 1, scratch + 2);
}
