#include "exact.h"

#include <float.h>
#include <math.h>

typedef unsigned __int128 wide;

void exact_add(exact *sum, double a, double b, int shift)
{
    int a_exponent = 0;
    int b_exponent = 0;
    const uint64_t a_bits = (uint64_t)(frexp(fabs(a), &a_exponent) * 0x1p53);
    const uint64_t b_bits = (uint64_t)(frexp(fabs(b), &b_exponent) * 0x1p53);
    const int64_t sign = (a < 0) == (b < 0) ? 1 : -1;
    const int position = a_exponent + b_exponent - 106 + shift - EXACT_LOWEST_EXPONENT;

    int64_t *digit = &sum->digits[position / 32];
    for (wide product = (wide)a_bits * b_bits; product; product >>= 32, digit++) {
        const uint64_t piece = (uint64_t)(uint32_t)product << (position % 32);
        digit[0] += sign * (int64_t)(piece & UINT32_MAX);
        digit[1] += sign * (int64_t)(piece >> 32);
    }
}

/* Multiplies by ±1 and carries. Returns whether the result is negative. */
static bool carry(exact *sum, int sign)
{
    int64_t carried = 0;
    for (int i = 0; i < EXACT_DIGITS; i++) {
        carried += sign * sum->digits[i];
        sum->digits[i] = carried & UINT32_MAX;
        carried >>= 32;
    }
    return carried < 0;
}

/* Leaves the magnitude. Returns the sign, and where the leading bit is. */
static int normalize(exact *sum, int *top)
{
    const int sign = carry(sum, 1) ? -1 : 1;
    if (sign < 0)
        carry(sum, -1);
    for (int i = EXACT_DIGITS - 1; i >= 0; i--) {
        if (sum->digits[i]) {
            *top = 32 * i + ilogb((double)sum->digits[i]);
            return sign;
        }
    }
    return 0;
}

/* The 53 bits from `position` up. */
static uint64_t bits_from(const exact *sum, int position)
{
    const int64_t *digit = &sum->digits[position / 32];
    const wide window = (wide)digit[0] | (wide)digit[1] << 32 | (wide)digit[2] << 64;
    return (uint64_t)(window >> (position % 32)) & ((UINT64_C(1) << 53) - 1);
}

static bool any_bit_below(const exact *sum, int position)
{
    int64_t any = sum->digits[position / 32] & ((INT64_C(1) << (position % 32)) - 1);
    for (int i = 0; i < position / 32; i++)
        any |= sum->digits[i];
    return any != 0;
}

leading_bits exact_leading_bits(exact sum)
{
    int top = 0;
    leading_bits result = {.sign = normalize(&sum, &top)};
    if (result.sign) {
        result.high = (double)bits_from(&sum, top - 52) * 0x1p-52;
        result.low = (double)bits_from(&sum, top - 105) * 0x1p-105;
        result.exponent = top + EXACT_LOWEST_EXPONENT;
    }
    return result;
}

double exact_rounded(exact sum)
{
    const int last_subnormal_bit = DBL_MIN_EXP - DBL_MANT_DIG - EXACT_LOWEST_EXPONENT;
    int top = 0;
    const int sign = normalize(&sum, &top);
    const int last = top - 52 > last_subnormal_bit ? top - 52 : last_subnormal_bit;
    uint64_t kept = bits_from(&sum, last);
    if ((bits_from(&sum, last - 1) & 1) && ((kept & 1) || any_bit_below(&sum, last - 1)))
        kept++;
    return sign * ldexp((double)kept, last + EXACT_LOWEST_EXPONENT);
}
