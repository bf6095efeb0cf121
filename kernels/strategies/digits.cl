/* Exact sums: cutting weight * value into integer digits.
 *
 * A sum is `limbs` 64-bit counters, and limb i counts units of 2^(base + i * bits). The limbs span
 * every bit that the data has, and `bits` leaves room for every row, so nothing is rounded and
 * nothing carries. Integer addition then makes the order of the rows irrelevant, and subtracting a
 * row undoes adding it.
 *
 * The counters of a fit: mass[cluster][limb], then from `sums_start` on
 * sum[cluster][limb][SUM_PITCH]. Between them, from `visits_start` on unless that is 0, a CPU
 * counts the rows that have entered or left each cluster since the last division, so that it can
 * pass over the others. */
#include "common/real.cl"

/* kmcl_sum_format on the host. */
typedef struct {
    int bits;
    int mass_limbs;
    int mass_base;
    int sum_limbs;
    int sum_base;
    uint visits_start;
    uint sums_start;
} sum_format;

#define SUM_PITCH (DIVIDE_UP(FEATURES, SUM_LANES) * SUM_LANES)

typedef VECTOR(real, SUM_LANES) sum_reals;
typedef VECTOR(double, SUM_LANES) sum_doubles;
typedef VECTOR(long, SUM_LANES) sum_longs;
typedef VECTOR(ulong, SUM_LANES) sum_bits;
#define as_sum_doubles VECTOR(as_double, SUM_LANES)
#define as_sum_longs VECTOR(as_long, SUM_LANES)
#define as_sum_bits VECTOR(as_ulong, SUM_LANES)
#define convert_sum_doubles(value) CONVERT(double, SUM_LANES, value)

DEFINE_FEATURE_LOADER(load_sum_reals, SUM_LANES)

/* The low 64 bits of floor(value * 2^shift). */
INLINE sum_bits shifted(sum_bits value, sum_longs shift)
{
    const sum_bits moved = shift >= 0 ? value << as_sum_bits(shift) : value >> as_sum_bits(-shift);
    return shift > -64 && shift < 64 ? moved : (sum_bits)0;
}

#if DOUBLES_SUFFICE

/* A double holds the scaled product exactly, as it does for float32, and for float64 of ordinary
 * size with no weights. Digits are rounded off it from the top. */
typedef struct {
    sum_doubles rest;
} digit_source;

INLINE digit_source start_digits(sum_reals values, real weight, int limbs, int base, int bits)
{
    const double to_top_limb = weight * power_of_two(-base - (limbs - 1) * bits);
    return (digit_source){convert_sum_doubles(values) * to_top_limb};
}

INLINE sum_longs next_digits(digit_source *source, int bits)
{
    const double rounder = 0x1.8p52;
    const sum_doubles rounded = source->rest + rounder;
    source->rest = (source->rest - (rounded - rounder)) * power_of_two(bits);
    return as_sum_longs(rounded) - as_long(rounder);
}

/* Most values end within the top limb. A CPU gains by looking only where its tables are large. */
#define IS_SPENT(source)                                                                           \
    ((!CPU_KERNELS || FEATURES >= 64) && FOLD(SUM_LANES, OR, (source).rest != 0) == 0)

#else

/* The product's magnitude is (high * 2^64 + low) * 2^shift units of the next limb. */
typedef struct {
    sum_bits high, low;
    sum_longs shift, sign;
} digit_source;

INLINE sum_bits significand_of(sum_doubles values, sum_longs *exponent)
{
    const sum_longs biased = (as_sum_longs(values) >> 52) & 0x7ff;
    *exponent = max(biased, (sum_longs)1) - 1075;
    return (as_sum_bits(values) & ((1UL << 52) - 1)) | as_sum_bits(min(biased, (sum_longs)1) << 52);
}

INLINE digit_source start_digits(sum_reals values, real weight, int limbs, int base, int bits)
{
    digit_source source = {0, 0, 0, as_sum_longs(values) >> 63};
    source.low = significand_of(values, &source.shift);
    source.shift -= base + (limbs - 1) * bits;
    if (WEIGHTED) {
        sum_longs exponent;
        const sum_bits factor = significand_of((sum_doubles)weight, &exponent);
        source.high = mul_hi(source.low, factor);
        source.low *= factor;
        source.shift += exponent;
    }
    return source;
}

INLINE sum_longs next_digits(digit_source *source, int bits)
{
    sum_bits digits = shifted(source->low, source->shift);
    if (WEIGHTED)
        digits |= shifted(source->high, source->shift + 64);
    source->shift += bits;
    return (as_sum_longs(digits & ((1UL << bits) - 1)) ^ source->sign) - source->sign;
}

#define IS_SPENT(source) false

#endif
