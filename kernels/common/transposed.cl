/* The canonical distance for REAL_LANES rows of one chain at once, on a CPU: the rows are
 * transposed, so that each lane runs its own row's chain. */
#include "common/distance.cl"

#define TRANSPOSED (CPU_KERNELS && FEATURES <= CHAIN)

#if TRANSPOSED

#define PREFETCH_BYTES 2048

typedef VECTOR(real, REAL_LANES) reals;
typedef VECTOR(real_int, REAL_LANES) indices;

/* Each perfect shuffle doubles every position, modulo the number of values less one. After
 * log2(REAL_LANES) of them, feature j of row r has gone from r * FEATURES + j to j * REAL_LANES +
 * r. */
INLINE void transpose(reals x[FEATURES])
{
    UNROLLED
    for (uint done = 1; done < REAL_LANES; done *= 2) {
        reals zipped[FEATURES];
        UNROLLED
        for (uint j = 0; j < FEATURES; j++) {
            const uint later = j + FEATURES;
            zipped[j].even = j % 2 ? x[j / 2].hi : x[j / 2].lo;
            zipped[j].odd = later % 2 ? x[later / 2].hi : x[later / 2].lo;
        }
        UNROLLED
        for (uint j = 0; j < FEATURES; j++)
            x[j] = zipped[j];
    }
}

INLINE void load_flat(global const real *rows, reals x[FEATURES])
{
    UNROLLED
    for (uint j = 0; j < FEATURES; j++) {
        x[j] = LOAD(REAL_LANES, rows + j * REAL_LANES);
        PREFETCH((global const char *)(rows + j * REAL_LANES) + PREFETCH_BYTES);
    }
}

INLINE void load_transposed(global const real *rows, reals x[FEATURES])
{
    load_flat(rows, x);
    transpose(x);
}

/* From transposed rows to one centroid. */
DEFINE_CHAIN(plain_distances, reals, global const real)

INLINE indices extreme_lanes(reals plain)
{
    return plain < TINY | plain == INFINITY;
}

#endif
