/* The type that a primitive works on, from ELEMENT_BYTES, FLOATING and SIGNED. A caller's
 * expression follows this file, and may use what it defines. */
#include "common/base.cl"

#define UNSIGNED_OF(bytes) JOIN(UNSIGNED_, bytes)
#define UNSIGNED_1 uchar
#define UNSIGNED_2 ushort
#define UNSIGNED_4 uint
#define UNSIGNED_8 ulong

#if FLOATING && ELEMENT_BYTES == 4
#define element float
#elif FLOATING
#define element double
#elif SIGNED && ELEMENT_BYTES == 4
#define element int
#elif SIGNED
#define element long
#else
#define element UNSIGNED_OF(ELEMENT_BYTES)
#endif

#define element_bits UNSIGNED_OF(ELEMENT_BYTES)
#define BITS_OF(value) JOIN(as_, element_bits)(value)

/* Equal floats differ at most in the sign of zero. Settling that, and passing over NaN, makes the
 * order of the operands irrelevant. */
INLINE element lesser(element a, element b)
{
    const element chosen = (b < a) | (a != a) ? b : a;
    return FLOATING && a == b ? JOIN(as_, element)((element_bits)(BITS_OF(a) | BITS_OF(b)))
                              : chosen;
}

INLINE element greater(element a, element b)
{
    const element chosen = (b > a) | (a != a) ? b : a;
    return FLOATING && a == b ? JOIN(as_, element)((element_bits)(BITS_OF(a) & BITS_OF(b)))
                              : chosen;
}

/* A GPU's group takes a tile at a time, and each work-item issues its loads before using any. */
#define LOADS_PER_ITEM 8
#define GROUP_TILE (LOADS_PER_ITEM * LOCAL_SIZE)

/* A CPU tests this many elements without a branch, which lets its compiler use vectors. */
#define TESTED_AT_ONCE 256
