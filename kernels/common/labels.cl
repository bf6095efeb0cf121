/* Labels of LABEL_BYTES each. */
#include "common/base.cl"

#if LABEL_BYTES == 1
#define label uchar
#elif LABEL_BYTES == 2
#define label ushort
#else
#define label uint
#endif

/* A row that belongs to no cluster yet. */
#define NO_LABEL ((label)-1)

#ifdef VECTOR_LENGTH
typedef VECTOR(label, VECTOR_LENGTH) label_vector;

INLINE label_vector load_labels(global const label *labels, uint first)
{
    return *(global const label_vector *)(labels + first);
}

/* A bit for each lane that differs. */
INLINE uint differing_labels(label_vector a, label_vector b)
{
#if X86 && VECTOR_LENGTH == 16
    return __builtin_ia32_pmovmskb128(convert_char16(a != b));
#else
    label differences[VECTOR_LENGTH];
    STORE(VECTOR_LENGTH, (label_vector)(a ^ b), differences);
    uint bits = 0;
    UNROLLED
    for (uint i = 0; i < VECTOR_LENGTH; i++)
        bits |= (uint)(differences[i] != 0) << i;
    return bits;
#endif
}
#endif
