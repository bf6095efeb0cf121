/* Repeatable random numbers, for samples and generated data. */
#ifndef KMCL_IO_RANDOM_H
#define KMCL_IO_RANDOM_H

#include <stdint.h>

/* Output number `counter` of SplitMix64. */
static inline uint64_t scramble(uint64_t counter)
{
    uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Strictly between 0 and 1. */
static inline double uniform(uint64_t counter)
{
    return ((double)(scramble(counter) >> 12) + 0.5) * 0x1p-52;
}

#endif
