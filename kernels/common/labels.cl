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
#define NO_LABEL ((label) - 1)

#ifdef VECTOR_LENGTH
#if !CPU_KERNELS && VECTOR_LENGTH == 16 && LABEL_BYTES < 4

/* GPUs take vectors of small elements apart, so labels are compared a word at a time. */
#if LABEL_BYTES == 1
typedef uint4 label_vector;
#else
typedef uint8 label_vector;
#endif

/* A bit for each lane that differs. A sum carries into a label's top bit if any other is set, and a
 * product gathers the top bits. */
INLINE uint differing_labels(label_vector a, label_vector b)
{
    const uint rest = LABEL_BYTES == 1 ? 0x7f7f7f7f : 0x7fff7fff;
    const uint gather = LABEL_BYTES == 1 ? 0x00204081 : 0x00008001;
    const uint per_word = 4 / LABEL_BYTES;
    const label_vector tops = ((((a ^ b) & rest) + rest) | (a ^ b)) & ~rest;
    const label_vector gathered = tops * gather >> (32 - per_word);
    uint bits = 0;
    UNROLLED
    for (uint word = 0; word < 4 * LABEL_BYTES; word++)
        bits |= ((const uint *)&gathered)[word] << word * per_word;
    return bits;
}

#else

typedef VECTOR(label, VECTOR_LENGTH) label_vector;

INLINE uint differing_labels(label_vector a, label_vector b)
{
#if X86 && VECTOR_LENGTH == 16
    return __builtin_ia32_pmovmskb128(CONVERT(char, 16, a != b));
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

INLINE label_vector load_labels(global const label *labels, uint first)
{
    return *(global const label_vector *)(labels + first);
}
#endif
