/* The CPU methods label TILE_ROWS rows at a time, and hand them to the sink together. */
#include "labeling/sink.cl"

#define TILE_ROWS 64
#define LONGEST_TILE_RUN 256

#define PREFETCHED_BYTES LESSER(FEATURES *REAL_BYTES, 1024)

INLINE void prefetch_rows(global const real *rows, ulong which)
{
    for (; which; which &= which - 1) {
        global const char *row = (global const char *)ROW(rows, lowest_bit(which));
        UNROLLED
        for (uint byte = 0; byte < PREFETCHED_BYTES + 63; byte += 64)
            PREFETCH(row + min(byte, PREFETCHED_BYTES - 1u));
    }
}

/* Rows that have changed cluster are moved one tile late, by when they are in the cache. */
typedef struct {
    label nearest[TILE_ROWS];
    uint first;
    ulong changed;
} late_tile;

INLINE void finish_tile(sink *out, global const real *rows, late_tile *late)
{
    for (ulong changed = late->changed; changed; changed &= changed - 1) {
        const uint i = lowest_bit(changed);
        relabel(out, rows, late->first + i, late->nearest[i]);
    }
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
    changed &= ULONG_MAX >> (TILE_ROWS - count);
    if (!cached)
        prefetch_rows(ROW(rows, first), changed);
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
