/* Copies counters into a caller's buffer: counts as they are, and sums of weights rounded. */
#include "primitives/element.cl"

#if !FLOATING

KERNEL store_counts(global const ulong *counters, uint count, global element *counts, ulong first)
{
    const share mine = share_of(count, ITEM, ITEMS, 65536);
    FOR_SHARE (i, count, mine)
        counts[first + i] = (element)counters[i];
}

#else

/* The next digit from the bottom. The top one keeps the carry. */
INLINE ulong carried_digit(global const ulong *limbs, int limb, int count, int bits, ulong *carry)
{
    const ulong value = *carry + limbs[limb];
    *carry = value >> bits;
    return limb == count - 1 ? value : value & ((1UL << bits) - 1);
}

/* Limb i counts units of 2^(base + i * bits). Bits below the leading 63 only break a tie. */
INLINE double rounded(global const ulong *limbs, int count, int bits, int base)
{
    ulong carry = 0;
    int length = 0;
    for (int limb = 0; limb < count; limb++) {
        const ulong digit = carried_digit(limbs, limb, count, bits, &carry);
        length = digit ? limb * bits + 64 - (int)clz(digit) : length;
    }
    ulong leading = carry = 0;
    for (int limb = 0; limb < count; limb++) {
        const ulong digit = carried_digit(limbs, limb, count, bits, &carry);
        const int shift = limb * bits + 63 - length, down = min(-shift, 63);
        leading |= shift >= 0 ? digit << shift : digit >> down | (digit << (64 - down) != 0);
    }
    return ldexp(convert_double_rte((long)leading), base + length - 63);
}

KERNEL store_weights(global const ulong *counters, uint count, global double *masses, ulong first,
                     int limbs, int bits, int base)
{
    const share mine = share_of(count, ITEM, ITEMS, 65536);
    FOR_SHARE (i, count, mine)
        masses[first + i] = rounded(counters + (size_t)i * limbs, limbs, bits, base);
}

#endif
