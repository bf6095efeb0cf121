/* Hashing, and the counter-based random numbers built on it. */
#ifndef KMCL_BASE_HASH_H
#define KMCL_BASE_HASH_H

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

/* Number `counter` of the SplitMix64 stream that starts at `key`. */
static inline uint64_t kmcl_random(uint64_t key, uint64_t counter)
{
    uint64_t z = key + (counter + 1) * 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return z ^ z >> 31;
}

/* FNV-1a, continued from `hash`. It detects accidents, not tampering. */
static inline uint64_t kmcl_hash(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3ULL;
    return hash;
}

constexpr uint64_t KMCL_HASH_START = 0xcbf29ce484222325ULL;

typedef struct kmcl_hex_text {
    char digits[17];
} kmcl_hex_text;

static inline kmcl_hex_text kmcl_hex(uint64_t hash)
{
    kmcl_hex_text text;
    snprintf(text.digits, sizeof text.digits, "%016" PRIx64, hash);
    return text;
}

#endif
