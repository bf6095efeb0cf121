/* Reading the wide integers that exact sums are kept in. */
#ifndef KMCL_BASE_LIMBS_H
#define KMCL_BASE_LIMBS_H

#include <stddef.h>

__extension__ typedef __int128 kmcl_int128;

/* The sum of limbs[i] * 2^(base + i * bits), which must not be negative, rounded to nearest.
 * Overwrites the limbs. `bits` is at most 60. */
double kmcl_limbs_to_double(kmcl_int128 *limbs, size_t count, int bits, int base);

#endif
