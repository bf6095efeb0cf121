/* Counter-based random numbers, so that a draw depends on its row and not on who makes it. */
#include "common/base.cl"

/* Number `counter` of the SplitMix64 stream that starts at `key`; kmcl_random() on the host. */
INLINE ulong random_bits(ulong key, ulong counter)
{
    ulong z = key + (counter + 1) * 0x9e3779b97f4a7c15UL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebUL;
    return z ^ z >> 31;
}
