/* Repeatable random numbers, for samples and generated data. */
#ifndef KMCL_IO_RANDOM_H
#define KMCL_IO_RANDOM_H

#include "base/hash.h"

static inline uint64_t scramble(uint64_t counter)
{
    return kmcl_random(0, counter);
}

/* Strictly between 0 and 1. */
static inline double uniform(uint64_t counter)
{
    return ((double)(scramble(counter) >> 12) + 0.5) * 0x1p-52;
}

#endif
