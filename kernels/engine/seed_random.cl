/* Keys for drawing rows by weight without replacement: those with the largest weight over an
 * exponential variate win (Efraimidis and Spirakis). A work-item owns a row. */
#include "common/random.cl"
#include "common/real.cl"

/* -log of a uniform variate, to seven digits. A device's own log is not the same everywhere. */
INLINE double exponential_variate(ulong bits)
{
    const ulong uniform = as_ulong((double)(long)(bits >> 11 | 1) * 0x1p-53);
    /* The variate is fraction * 2^-halvings, with the fraction in [1/2, 1). */
    const double halvings = 1022 - (int)(uniform >> 52);
    const double fraction = as_double((uniform & ((1UL << 52) - 1)) | 1022UL << 52);
    const double ratio = (1 - fraction) / (1 + fraction);
    double series = 0;
    UNROLLED
    for (int power = 13; power >= 1; power -= 2)
        series = fma(series, ratio * ratio, 2.0 / power);
    return fma(halvings, M_LN2, ratio * series);
}

KERNEL draw_keys(global const real *weights, uint count, ulong first_row, ulong key,
                 double weight_scale, global double *keys)
{
    const share mine = share_of(count, ITEM, ITEMS, 16384);
    FOR_SHARE (row, count, mine) {
        const double weight = WEIGHT_OF(weights, row);
        keys[row] = weight > 0 ? GREATER(weight * weight_scale, 0x1p-900) /
                                     exponential_variate(random_bits(key, first_row + row))
                               : 0;
    }
}
