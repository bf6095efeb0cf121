#include "base/limbs.h"

#include <math.h>

double kmcl_limbs_to_double(kmcl_int128 *limbs, size_t count, int bits, int base)
{
    const kmcl_int128 mask = ((kmcl_int128)1 << bits) - 1;
    kmcl_int128 leading = 0;
    for (size_t i = 0; i < count; i++) {
        leading += limbs[i];
        limbs[i] = leading & mask;
        leading >>= bits;
    }
    size_t left = count;
    while (left > 0 && leading >> 64 == 0)
        leading = leading << bits | limbs[--left];
    /* What is left lies far below the rounding position, and only breaks a tie. */
    for (size_t i = 0; i < left; i++)
        leading |= limbs[i] != 0;
    return ldexp((double)leading, base + (int)left * bits);
}
