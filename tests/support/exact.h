/* Sums of products of doubles, with no rounding at all. Simple before fast. */
#ifndef TESTS_EXACT_H
#define TESTS_EXACT_H

#include <stdint.h>

/* Room for any product of two doubles, rescaled by 2^±1200. */
constexpr int EXACT_DIGITS = 220;
constexpr int EXACT_LOWEST_EXPONENT = -3520;

/* Zeroed, it is 0. Digits are in base 2^32 and carry only when read, so 2^30 terms fit. */
typedef struct exact {
    int64_t digits[EXACT_DIGITS];
} exact;

/* The leading 106 bits: sign * (high + low) * 2^exponent, with `high` in [1, 2). */
typedef struct leading_bits {
    int sign; /* 0 for zero */
    double high;
    double low;
    int exponent;
} leading_bits;

/* sum += a * b * 2^shift */
void exact_add(exact *sum, double a, double b, int shift);

leading_bits exact_leading_bits(exact sum);

/* To the nearest double, ties to even. */
double exact_rounded(exact sum);

#endif
