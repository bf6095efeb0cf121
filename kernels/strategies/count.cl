/* The mass update of a caller's labels, each an `element`: every row enters its cluster from none.
 * A work-item takes VECTOR_LENGTH labels at a time. If ALL_VALID, every `element` is a cluster. */
#include "primitives/element.cl"
#include "primitives/position.cl"
#include "strategies/move.cl"

/* A cache line. With a pack's alignment alone, the rows before it can be seen to be one at most,
 * and PoCL then has every work-item count that one. */
#define ALIGNMENT 128

typedef struct {
    table counters;
    sum_format format;
    global const real *weights;
    uint clusters;
    uint first_bad;
} tally;

#if WEIGHTED

#define FRACTION_BITS (REAL_BYTES == 4 ? 23 : 52)
#define EXPONENT_BIAS (REAL_BYTES == 4 ? 127 : 1023)

/* Touches only the few limbs that the weight has bits in, since they may span its whole type. */
INLINE void add_row(tally *t, uint cluster, uint row)
{
    const real weight = t->weights[row];
    if (!(weight >= 0 && weight < INFINITY)) {
        t->first_bad = LESSER(t->first_bad, row);
        return;
    }
    const ulong magnitude = JOIN(as_, real_uint)(fabs(weight));
    const int biased = max((int)(magnitude >> FRACTION_BITS), 1);
    const uint bits = t->format.bits;
    const uint place = biased - EXPONENT_BIAS - FRACTION_BITS - t->format.mass_base;
    uint cell = cluster * t->format.mass_limbs + place / bits - t->counters.first;
    ulong rest = magnitude - ((ulong)(biased - 1) << FRACTION_BITS);
    for (uint shift = place % bits; rest; rest >>= bits - shift, shift = 0, cell++)
        if (IN_TILE(&t->counters, cell))
            table_add(&t->counters, cell, rest << shift & ((1UL << bits) - 1));
}

#else
#define add_row(t, cluster, row) move_mass(&(t)->counters, (t)->format, 1, NO_LABEL, cluster)
#endif

INLINE void count_label(tally *t, element cluster, uint row)
{
    if (cluster < t->clusters)
        add_row(t, cluster, row);
    else
        t->first_bad = LESSER(t->first_bad, row);
}

#if CPU_KERNELS

/* Returns the first row that is left over. */
INLINE uint count_vectors(tally *t, global const element *labels, uint first, uint count)
{
    const uint vectors = count / VECTOR_LENGTH;
    const share mine = share_of(vectors, ITEM, ITEMS, 65536);
    FOR_SHARE (vector, vectors, mine) {
        global const element *next = labels + (size_t)vector * VECTOR_LENGTH;
        element highest = 0;
        UNROLLED
        for (uint i = 0; i < VECTOR_LENGTH; i++)
            highest = GREATER(highest, next[i]);
        if (!WEIGHTED && (ALL_VALID || highest < t->clusters)) {
            UNROLLED
            for (uint i = 0; i < VECTOR_LENGTH; i++) {
                t->counters.turn = i;
                add_row(t, next[i], vector * VECTOR_LENGTH + i);
            }
        } else {
            ROLLED
            for (uint i = 0; i < VECTOR_LENGTH; i++)
                count_label(t, next[i], vector * VECTOR_LENGTH + i);
        }
    }
    return vectors * VECTOR_LENGTH;
}

#else

/* A GPU loads packs of up to 16 aligned bytes, and takes small labels out of whole words. */
#if VECTOR_LENGTH * ELEMENT_BYTES >= 16 && ELEMENT_BYTES < 8
typedef uint pack_word;
typedef uint4 pack;
#elif VECTOR_LENGTH * ELEMENT_BYTES >= 16
typedef ulong pack_word;
typedef ulong2 pack;
#else
typedef element pack_word;
typedef VECTOR(element, VECTOR_LENGTH) pack;
#endif
#define PACK_LABELS ((uint)sizeof(pack) / ELEMENT_BYTES)
#define WORD_LABELS ((uint)sizeof(pack_word) / ELEMENT_BYTES)
/* Several vectors of small labels, to keep as many bytes in flight as for large ones. */
#define HELD_LABELS (VECTOR_LENGTH * (ELEMENT_BYTES < 4 ? 4 / ELEMENT_BYTES : 1))
#define PACKS (HELD_LABELS / PACK_LABELS)

INLINE element label_in(const pack *labels, uint i)
{
    return ((const pack_word *)labels)[i / WORD_LABELS] >> i % WORD_LABELS * 8 * ELEMENT_BYTES;
}

/* Small labels are tested a word at a time. When -`clusters` is added to each, the lowest that is
 * out of range carries out of its place, and none below it does. */
INLINE bool are_valid(const pack labels[PACKS], uint clusters)
{
#if ELEMENT_BYTES < 4 && VECTOR_LENGTH * ELEMENT_BYTES >= 16
    const uint top = 1u << (8 * ELEMENT_BYTES - 1), ones = UINT_MAX / (2 * top - 1);
    const uint bias = (2 * top - clusters) * ones;
    uint carries = 0;
    UNROLLED
    for (uint i = 0; i < PACKS * 4; i++) {
        const uint word = ((const uint *)labels)[i];
        carries |= (word & bias) | ((word | bias) & ~(word + bias));
    }
    return clusters > 0 && (carries & top * ones) == 0;
#else
    element highest = 0;
    UNROLLED
    for (uint i = 0; i < HELD_LABELS; i++)
        highest = GREATER(highest, label_in(&labels[i / PACK_LABELS], i % PACK_LABELS));
    return highest < clusters;
#endif
}

INLINE uint count_vectors(tally *t, global const element *labels, uint first, uint count)
{
    global const pack *packs = (global const pack *)(labels + first);
    const uint tiles = (count - first) / (HELD_LABELS * LOCAL_SIZE);
    for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        const uint next = tile * PACKS * LOCAL_SIZE + LOCAL_ITEM;
        pack loaded[PACKS];
        UNROLLED
        for (uint i = 0; i < PACKS; i++)
            loaded[i] = (packs + next)[i * LOCAL_SIZE];
#define ROW_OF(i)                                                                                  \
    (first + (next + (i) / PACK_LABELS * LOCAL_SIZE) * PACK_LABELS + (i) % PACK_LABELS)
        if (!WEIGHTED && (ALL_VALID || are_valid(loaded, t->clusters))) {
            UNROLLED
            for (uint i = 0; i < HELD_LABELS; i++)
                add_row(t, label_in(&loaded[i / PACK_LABELS], i % PACK_LABELS), ROW_OF(i));
        } else {
            ROLLED
            for (uint i = 0; i < HELD_LABELS; i++)
                count_label(t, labels[ROW_OF(i)], ROW_OF(i));
        }
        CONVERGE();
    }
    return first + tiles * HELD_LABELS * LOCAL_SIZE;
}

#endif

/* The labels are rows `first_row` on of those that `first_bad` counts. */
KERNEL count_labels(global const element *labels, ulong first, uint count, uint clusters,
                    ulong first_row, global ulong *first_bad, ulong first_bad_at,
                    global const real *weights, TABLE_PARAMETERS)
{
    tally t = {TABLE_OF_PARAMETERS, format, weights, clusters, UINT_MAX};
    labels += first;
    table_open(&t.counters);
    const uint unaligned =
        LESSER(count, CPU_KERNELS ? 0 : (uint)(-(size_t)labels % ALIGNMENT / ELEMENT_BYTES));
    const uint rest = count_vectors(&t, labels, unaligned, count);
    for (uint row = ITEM; row < unaligned; row += ITEMS)
        count_label(&t, labels[row], row);
    for (uint row = rest + ITEM; row < count; row += ITEMS)
        count_label(&t, labels[row], row);
    table_close(&t.counters);
    report_position(first_bad + first_bad_at,
                    t.first_bad < count ? first_row + t.first_bad : NOWHERE);
}
