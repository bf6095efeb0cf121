/* Arithmetic on sizes. */
#ifndef KMCL_BASE_SIZES_H
#define KMCL_BASE_SIZES_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

#define KMCL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
constexpr size_t KMCL_MIB = (size_t)1 << 20;

static inline size_t kmcl_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t kmcl_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t kmcl_clamp(size_t value, size_t low, size_t high)
{
    return kmcl_max(low, kmcl_min(value, high));
}

static inline size_t kmcl_divide_up(size_t value, size_t step)
{
    return value / step + (value % step != 0);
}

static inline size_t kmcl_round_up(size_t value, size_t step)
{
    return kmcl_divide_up(value, step) * step;
}

/* Saturates, so that an overflow becomes an allocation that fails. */
static inline size_t kmcl_times(size_t a, size_t b)
{
    size_t product = 0;
    return ckd_mul(&product, a, b) ? SIZE_MAX : product;
}

static inline int kmcl_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The largest power of two not above a positive value. */
static inline size_t kmcl_floor_power_of_two(size_t value)
{
    return (size_t)1 << (kmcl_bit_length(value | 1) - 1);
}

#endif
