/* The CPU methods label TILE_ROWS rows at a time, and hand them to the sink together. */
#include "labeling/sieve.cl"
#include "labeling/sink.cl"

/* A method may prefetch for this many rows past those that it searches. */
#define ROWS_AHEAD 32

/* Up to TILE_ROWS rows. The list goes on, with rows of the chunk, for TILE_ROWS + ROWS_AHEAD. */
typedef struct {
    const uint *list;
    uint count;
    bool consecutive;
    bool wants_bounds;
    /* If not 0, the findings hold the rows' bounds among all but this many centroids. */
    uint movers;
} request;

typedef struct {
    label nearest[TILE_ROWS];
    tile_bounds bounds;
} findings;

#define LANE_NUMBERS ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define FIRST_BITS(count) (ULONG_MAX >> (64 - (count)))

INLINE ulong true_of_16(int16 comparison)
{
#if X86
    return __builtin_ia32_pmovmskb128(CONVERT(char, 16, comparison));
#else
    const int16 set = comparison & as_int16((uint16)1 << LANE_NUMBERS);
    return FOLD(16, OR, set);
#endif
}

/* The start of an array whose size is a constant; the hardware follows on. */
INLINE void prefetch_start(global const void *start, uint bytes)
{
    bytes = min(bytes, 1024u);
    UNROLLED
    for (uint byte = 0; byte < bytes + 63; byte += 64)
        PREFETCH((global const char *)start + min(byte, bytes - 1));
}

INLINE void prefetch_row(global const real *rows, uint row)
{
    prefetch_start(ROW(rows, row), FEATURES * REAL_BYTES);
}

/* Rows that have changed cluster are moved one tile late, by when they are in the cache. */
typedef struct {
    label nearest[TILE_ROWS];
    uint first;
    ulong changed;
} late_tile;

INLINE void finish_tile(sink *out, global const real *rows, late_tile *late)
{
    FOR_BITS (i, late->changed)
        relabel(out, rows, late->first + i, late->nearest[i]);
}

/* `cached` says that labeling has just read the rows themselves. */
INLINE void commit_tile(sink *out, global const real *rows, uint first, uint count,
                        const label nearest[TILE_ROWS], bool cached, late_tile *late)
{
#if FUSED
    ulong changed = 0;
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += VECTOR_LENGTH)
        changed |= (ulong)differing_labels(load_labels(out->labels, first + i),
                                           LOAD(VECTOR_LENGTH, nearest + i))
                   << i;
    changed &= FIRST_BITS(count);
    FOR_BITS (i, cached ? 0 : changed)
        prefetch_row(rows, first + i);
    finish_tile(out, rows, late);
    late->first = first;
    late->changed = changed;
#endif
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += 16)
#if FUSED
        STORE(16, LOAD(16, nearest + i), late->nearest + i);
#else
        STORE(16, LOAD(16, nearest + i), out->labels + first + i);
#endif
}
