/* The data's type, from REAL_BYTES, and its weights, if WEIGHTED. */
#include "common/base.cl"

#if REAL_BYTES == 4
#define real float
#define real_int int
#define real_uint uint
#define REAL_LANES FLOAT_LANES
#else
#define real double
#define real_int long
#define real_uint ulong
#if FLOAT_LANES == 16
#define REAL_LANES 8
#elif FLOAT_LANES == 8
#define REAL_LANES 4
#else
#define REAL_LANES 2
#endif
#endif

#if defined(WEIGHTED) && WEIGHTED
#define WEIGHT_OF(weights, row) (weights)[row]
#else
#define WEIGHT_OF(weights, row) ((real)1)
#endif

#define ROW(rows, index) ((rows) + (size_t)(index) * FEATURES)

#ifdef FEATURES
INLINE bool is_blank(global const real *row)
{
    uint j = 0;
    while (j < FEATURES && row[j] == 0)
        j++;
    return j == FEATURES;
}
#endif

/* Defines name(row, first): `lanes` features from a multiple of `lanes` on, with zeros past the
 * row's end. Only in the GPU kernels are the rows known to start on a vector's alignment. */
#define DEFINE_FEATURE_LOADER(name, lanes)                                                         \
    INLINE VECTOR(real, lanes) name(global const real *row, uint first)                            \
    {                                                                                              \
        if (first + lanes <= FEATURES) {                                                           \
            if (!CPU_KERNELS && FEATURES % lanes == 0)                                             \
                return *(global const VECTOR(real, lanes) *)(row + first);                         \
            if (!CPU_KERNELS && FEATURES % 2 == 0 && lanes == 4) {                                 \
                global const VECTOR(real, 2) *pairs = (global const void *)(row + first);          \
                const VECTOR(real, 4) both = (VECTOR(real, 4))(pairs[0], pairs[1]);                \
                return *(const VECTOR(real, lanes) *)&both;                                        \
            }                                                                                      \
            return LOAD(lanes, row + first);                                                       \
        }                                                                                          \
        real tail[lanes];                                                                          \
        UNROLLED                                                                                   \
        for (uint i = 0; i < lanes; i++)                                                           \
            tail[i] = i < FEATURES % lanes && first < FEATURES ? row[first + i] : 0;               \
        return LOAD(lanes, tail);                                                                  \
    }
