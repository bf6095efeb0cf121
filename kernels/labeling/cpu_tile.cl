/* The CPU methods label TILE_ROWS rows at a time, and hand them to the sink together. */
#include "labeling/sink.cl"

#define TILE_ROWS 64
#define LONGEST_TILE_RUN 256

INLINE void commit_tile(sink *out, global const real *rows, uint first, uint count,
                        const label nearest[TILE_ROWS])
{
#if FUSED
    ulong changed = 0;
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += VECTOR_LENGTH)
        changed |= (ulong)differing_labels(load_labels(out->labels, first + i),
                                           LOAD(VECTOR_LENGTH, nearest + i))
                   << i;
    for (changed &= ULONG_MAX >> (TILE_ROWS - count); changed; changed &= changed - 1) {
        const uint i = lowest_bit(changed);
        relabel(out, rows, first + i, nearest[i]);
    }
#else
    UNROLLED
    for (uint i = 0; i < TILE_ROWS; i += 16)
        vstore16(vload16(0, nearest + i), 0, out->labels + first + i);
#endif
}
