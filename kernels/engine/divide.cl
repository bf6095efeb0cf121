/* Divides the exact sums by the exact masses, as docs/guarantees.md defines it. A team of TEAM
 * work-items owns a cluster, and each takes SUM_LANES features at a time. Unlike float32's,
 * float64's division is correctly rounded on every device. */
#include "common/record.cl"
#include "primitives/group.cl"
#include "strategies/digits.cl"

#define SIGNIFICAND ((1UL << 53) - 1)

/* The magnitude is (high + low) * 2^(length - 1) units, cut to 106 bits; length is 0 for zero. */
typedef struct {
    sum_doubles high, low;
    sum_longs length, sign;
} leading_bits;

typedef struct {
    global const long *first;
    uint stride;
    int count;
    int bits;
    bool scalar; /* one number, for all lanes */
} limbs;

/* The next digit from the bottom of the number times (1 | sign). The top one keeps the carry. */
INLINE sum_longs carried_digit(limbs number, int limb, sum_longs sign, sum_longs *carry)
{
    global const long *at = number.first + limb * number.stride;
    const sum_longs stored = number.scalar ? (sum_longs)*at : *(global const sum_longs *)at;
    const sum_longs value = *carry + ((stored ^ sign) - sign);
    *carry = value >> number.bits;
    return limb == number.count - 1 ? value : value & ((1L << number.bits) - 1);
}

INLINE leading_bits leading_bits_of(limbs number)
{
    sum_longs carry = 0;
    for (int limb = 0; limb < number.count; limb++)
        carried_digit(number, limb, 0, &carry);
    /* A mass has no sign. With one, it would compile to an abs, which Oclgrind lacks. */
    const sum_longs sign = number.scalar ? (sum_longs)0 : carry >> 63;

    sum_longs length = 0;
    carry = 0;
    for (int limb = 0; limb < number.count; limb++) {
        const sum_longs digit = carried_digit(number, limb, sign, &carry);
        length = digit != 0 ? limb * number.bits + 64 - clz(digit) : length;
    }

    sum_bits high = 0, low = 0;
    carry = 0;
    for (int limb = 0; limb < number.count; limb++) {
        const sum_bits digit = as_sum_bits(carried_digit(number, limb, sign, &carry));
        high |= shifted(digit, limb * number.bits + 53 - length);
        low |= shifted(digit, limb * number.bits + 106 - length);
    }
    return (leading_bits){convert_sum_doubles(as_sum_longs(high)) * 0x1p-52,
                          convert_sum_doubles(as_sum_longs(low & SIGNIFICAND)) * 0x1p-105, length,
                          sign};
}

/* In two steps, of which only the second can round. */
INLINE sum_doubles times_power_of_two(sum_doubles value, sum_longs exponent)
{
    exponent = max(exponent, (sum_longs)-2000);
    const sum_longs first = exponent >> 1;
    return value * as_sum_doubles((first + 1023) << 52) *
           as_sum_doubles((exponent - first + 1023) << 52);
}

INLINE sum_reals mean_of(leading_bits sum, leading_bits mass, sum_format format)
{
    const sum_doubles quotient = sum.high / mass.high;
    const sum_doubles rest =
        fma(-quotient, mass.low, fma(-quotient, mass.high, sum.high) + sum.low);
    const sum_doubles mean = times_power_of_two(
        quotient + rest / mass.high, sum.length - mass.length + format.sum_base - format.mass_base);
    return CONVERT(real, SUM_LANES,
                   sum.length == 0 ? (sum_doubles)0
                   : sum.sign != 0 ? -mean
                                   : mean);
}

/* mean_of() is slow on a CPU, above all without AVX-512. */
#define HAS_SHORT_WAY (CPU_KERNELS && REAL_BYTES == 4 && !WEIGHTED)

/* Returns whether this gives mean_of()'s result. It does if the sum fits a double, since both then
 * round the true quotient. Otherwise they differ by a few units of a double's last place, which
 * matters only beside a tie between two floats. Such a sum is at least 2^-97, so its mean is a
 * normal float if there are fewer than 2^28 rows. */
INLINE bool take_short_way(limbs sum, long rows, sum_format format, sum_reals *mean)
{
    sum_longs carry = 0, is_rounded = 0;
    sum_doubles total = 0;
    for (int limb = 0; limb <= sum.count; limb++) {
        const sum_longs value =
            limb < sum.count ? carry + *(global const sum_longs *)(sum.first + limb * sum.stride)
                             : carry;
        /* Digits of either sign cannot cancel what lies below them. */
        carry = (value + (1L << (sum.bits - 1))) >> sum.bits;
        const sum_longs balanced = limb < sum.count ? value - (carry << sum.bits) : value;
        const sum_doubles digit = as_sum_doubles(balanced + as_long(0x1.8p52)) - 0x1.8p52;
        const sum_doubles below = total * power_of_two(-sum.bits);
        total = digit + below;
        is_rounded |= total - digit != below;
    }
    const sum_doubles quotient =
        total / (double)rows * power_of_two(format.sum_base + sum.count * sum.bits);
    const sum_longs is_near_tie = ((as_sum_longs(quotient) + 16) & 0x1fffffe0) == 0x10000000;
    *mean = CONVERT(real, SUM_LANES, quotient);
    return rows < 1 << 28 && FOLD(SUM_LANES, OR, is_rounded & is_near_tie) == 0;
}

DEFINE_SHIFT_ADDER(with_shift, SUM_LANES)

typedef struct {
    ulong shift;
    uint empty;
} division;

INLINE void store_means(sum_reals values, global real *mean, uint first)
{
    if (first + SUM_LANES <= FEATURES) {
        STORE(SUM_LANES, values, mean + first);
        return;
    }
    real lanes[SUM_LANES];
    STORE(SUM_LANES, values, lanes);
    UNROLLED
    for (uint lane = 0; lane < FEATURES % SUM_LANES; lane++)
        mean[first + lane] = lanes[lane];
}

/* If `were_means`, the centroids are the means that the last division left. */
CPU_OUT_OF_LINE division divide_clusters(global long *totals, sum_format format, uint clusters,
                                         share mine, global const real *centroids, bool were_means,
                                         global real *means, double shift_scale)
{
    if (CPU_KERNELS && TWO_LIMBS)
        format.sum_limbs = 2;
    if (!WEIGHTED)
        format.mass_limbs = 1;
    const uint member = TEAM == 1 ? 0 : ITEM % TEAM;
    sum_longs shift = 0;
    uint empty = 0;
    FOR_SHARE (cluster, clusters, mine) {
        global const long *masses = totals + cluster * format.mass_limbs;
        bool has_mass = false;
        for (int limb = 0; limb < format.mass_limbs; limb++)
            has_mass |= masses[limb] != 0;
        empty += !has_mass && member == 0;
        bool stays = !has_mass;
        if (CPU_KERNELS && format.visits_start) {
            stays |= were_means && totals[format.visits_start + cluster] == 0;
            totals[format.visits_start + cluster] = 0;
        }
        if (stays) {
            for (uint j = member * SUM_LANES; j < FEATURES; j += TEAM * SUM_LANES)
                store_means(load_sum_reals(ROW(centroids, cluster), j), ROW(means, cluster), j);
            continue;
        }
        const leading_bits mass =
            leading_bits_of((limbs){masses, 1, format.mass_limbs, format.bits, true});
        global const long *sums =
            totals + format.sums_start + cluster * format.sum_limbs * SUM_PITCH;
        for (uint j = member * SUM_LANES; j < FEATURES; j += TEAM * SUM_LANES) {
            const sum_reals before = load_sum_reals(ROW(centroids, cluster), j);
            const limbs sum = {sums + j, SUM_PITCH, format.sum_limbs, format.bits, false};
            sum_reals after;
            if (!HAS_SHORT_WAY || !take_short_way(sum, *masses, format, &after))
                after = mean_of(leading_bits_of(sum), mass, format);
            shift = with_shift(shift, convert_sum_doubles(after) - convert_sum_doubles(before),
                               shift_scale);
            store_means(after, ROW(means, cluster), j);
        }
    }
    return (division){FOLD(SUM_LANES, ADD, shift), empty};
}

#if !LOOPS
KERNEL divide_sums(global long *totals, sum_format format, uint clusters,
                   global const real *centroids, uint were_means, global real *means,
                   double shift_scale, global record *records, uint slot)
{
    local uint scratch[4];
    clusters = may_run(records, slot) ? clusters : 0;
    const division mine =
        divide_clusters(totals, format, clusters, share_of(clusters, ITEM / TEAM, ITEMS / TEAM, 64),
                        centroids, were_means, means, shift_scale);
    group_add(&records[slot].shift, mine.shift, scratch);
    group_add(&records[slot].empty, mine.empty, scratch + 2);
}
#endif
