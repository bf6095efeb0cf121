/* Copies strided values of SOURCE_BYTES into dense rows of `real`. A team of `team` owns a row. */
#include "common/real.cl"

#if SOURCE_BYTES == 4
typedef float source_real;
#else
typedef double source_real;
#endif

/* Offsets and strides count elements. `scaling` holds the offsets, then the scales, or is null. */
KERNEL convert_rows(global const source_real *source, long source_first, long row_stride,
                    long column_stride, uint count, uint features, uint team,
                    global const double *scaling, global real *target, ulong target_first)
{
    const share mine = share_of(count, ITEM / team, ITEMS / team, 4096);
    FOR_SHARE (row, count, mine)
        for (uint j = ITEM % team; j < features; j += team) {
            double value = source[source_first + row * row_stride + j * column_stride];
            if (scaling)
                value = (value - scaling[j]) / scaling[features + j];
            target[target_first + (size_t)row * features + j] = (real)value;
        }
}
