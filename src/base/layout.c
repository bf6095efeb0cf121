#include "base/layout.h"

#include "base/sizes.h"
#include "base/status.h"
#include "base/vectorised.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Rows converted together, so that a column-major source is read in whole cache lines. */
constexpr int TILE_ROWS = 64;
/* A processor follows only a few columns by itself. */
constexpr int COLUMNS_AHEAD = 8;
constexpr int LINE_BYTES = 64;
/* Shorter rows are not worth a run each. */
constexpr int LONG_ROW = 16;

size_t kmcl_type_size(kmcl_type type)
{
    static const size_t sizes[] = {
        [KMCL_FLOAT32] = 4, [KMCL_FLOAT64] = 8, [KMCL_FLOAT16] = 2, [KMCL_INT8] = 1,
        [KMCL_UINT8] = 1,   [KMCL_INT16] = 2,   [KMCL_UINT16] = 2,  [KMCL_INT32] = 4,
        [KMCL_UINT32] = 4,  [KMCL_INT64] = 8,   [KMCL_UINT64] = 8,
    };
    return (size_t)type < KMCL_COUNT(sizes) ? sizes[type] : 0;
}

kmcl_layout kmcl_row_major(kmcl_type type, size_t rows, size_t columns)
{
    const size_t size = kmcl_type_size(type);
    return (kmcl_layout){type, rows, columns, (ptrdiff_t)(columns * size), (ptrdiff_t)size};
}

kmcl_layout kmcl_column_major(kmcl_type type, size_t rows, size_t columns)
{
    const size_t size = kmcl_type_size(type);
    return (kmcl_layout){type, rows, columns, (ptrdiff_t)size, (ptrdiff_t)(rows * size)};
}

kmcl_status kmcl_layout_check(kmcl_layout layout, const char *what)
{
    if (kmcl_type_size(layout.type) == 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "%s: unknown element type %d", what, (int)layout.type);
    if (layout.rows == 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "%s: there are no rows", what);
    if (layout.columns == 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "%s: there are no columns", what);
    if (layout.columns > KMCL_MAX_FEATURES)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "%s: %zu columns, but the limit is %d", what,
                         layout.columns, KMCL_MAX_FEATURES);
    if (kmcl_times(layout.rows, layout.columns * sizeof(double)) > PTRDIFF_MAX)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "%s: %zu x %zu values do not fit in an address space",
                         what, layout.rows, layout.columns);
    return KMCL_OK;
}

kmcl_type kmcl_natural_precision(kmcl_type type)
{
    return type == KMCL_FLOAT32 || kmcl_type_size(type) <= 2 ? KMCL_FLOAT32 : KMCL_FLOAT64;
}

bool kmcl_layout_is_dense(kmcl_layout layout)
{
    const kmcl_layout dense = kmcl_row_major(layout.type, layout.rows, layout.columns);
    return (layout.rows == 1 || layout.row_stride == dense.row_stride) &&
           (layout.columns == 1 || layout.column_stride == dense.column_stride);
}

static float from_half(uint16_t half)
{
    const uint32_t shifted = (uint32_t)(half & 0x7fff) << 13;
    float value = 0;
    memcpy(&value, &shifted, sizeof value);
    value *= 0x1p112F;
    if (value >= 0x1p16F)
        value = half & 0x3ff ? NAN : INFINITY;
    return copysignf(value, (int16_t)half);
}

/* A run of values: `count` of them, `from_step` bytes apart, to elements `to_step` apart. */
typedef struct run {
    const char *from;
    ptrdiff_t from_step;
    size_t count;
    void *to;
    size_t to_step;
} run;

#define CONVERT_RUN(source_type, decode)                                                           \
    for (size_t i = 0; i < r.count; i++) {                                                         \
        source_type value;                                                                         \
        memcpy(&value, r.from + (ptrdiff_t)i * r.from_step, sizeof value);                         \
        if (precision == KMCL_FLOAT32)                                                             \
            ((float *)r.to)[i * r.to_step] = (float)decode(value);                                 \
        else                                                                                       \
            ((double *)r.to)[i * r.to_step] = (double)decode(value);                               \
    }                                                                                              \
    break

static void convert_run(run r, kmcl_type type, kmcl_type precision)
{
    if (kmcl_is_compact(precision)) {
        const size_t size = kmcl_type_size(precision);
        for (size_t byte = 0; byte < size; byte++)
            for (size_t i = 0; i < r.count; i++)
                ((char *)r.to)[i * r.to_step * size + byte] =
                    r.from[(ptrdiff_t)i * r.from_step + (ptrdiff_t)byte];
        return;
    }
    switch (type) {
    case KMCL_FLOAT32:
        CONVERT_RUN(float, +);
    case KMCL_FLOAT64:
        CONVERT_RUN(double, +);
    case KMCL_FLOAT16:
        CONVERT_RUN(uint16_t, from_half);
    case KMCL_INT8:
        CONVERT_RUN(int8_t, +);
    case KMCL_UINT8:
        CONVERT_RUN(uint8_t, +);
    case KMCL_INT16:
        CONVERT_RUN(int16_t, +);
    case KMCL_UINT16:
        CONVERT_RUN(uint16_t, +);
    case KMCL_INT32:
        CONVERT_RUN(int32_t, +);
    case KMCL_UINT32:
        CONVERT_RUN(uint32_t, +);
    case KMCL_INT64:
        CONVERT_RUN(int64_t, +);
    case KMCL_UINT64:
        CONVERT_RUN(uint64_t, +);
    }
}

void kmcl_read_doubles(const void *values, kmcl_type type, ptrdiff_t stride, size_t count,
                       double *doubles)
{
    convert_run((run){values, stride, count, doubles, 1}, type, KMCL_FLOAT64);
}

KMCL_VECTORISED static int any_not_finite(const void *values, kmcl_type precision, size_t count)
{
    int found = 0;
    if (precision == KMCL_FLOAT32)
        for (size_t i = 0; i < count; i++)
            found |= !isfinite(((const float *)values)[i]);
    else
        for (size_t i = 0; i < count; i++)
            found |= !isfinite(((const double *)values)[i]);
    return found;
}

bool kmcl_all_finite(const void *values, kmcl_type precision, size_t count)
{
    return !any_not_finite(values, precision, count);
}

KMCL_VECTORISED static void widen(const float *restrict values, size_t count, double *restrict wide)
{
    for (size_t i = 0; i < count; i++)
        wide[i] = values[i];
}

static const char *address_in(const char *values, kmcl_layout layout, size_t row, size_t column)
{
    return values + (ptrdiff_t)row * layout.row_stride + (ptrdiff_t)column * layout.column_stride;
}

static void pack_by_tiles(const char *values, kmcl_layout layout, kmcl_type precision, char *packed)
{
    const size_t columns = layout.columns, size = kmcl_type_size(precision);
    const size_t line_rows = LINE_BYTES / kmcl_max(kmcl_type_size(layout.type), 1);
    for (size_t row = 0; row < layout.rows; row += TILE_ROWS)
        for (size_t column = 0, ahead = COLUMNS_AHEAD; column < columns; column++, ahead++) {
            const size_t count = kmcl_min(TILE_ROWS, layout.rows - row);
            for (size_t i = 0; ahead < columns && i < count; i += line_rows)
                __builtin_prefetch(address_in(values, layout, row + i, ahead));
            convert_run((run){address_in(values, layout, row, column), layout.row_stride, count,
                              packed + (row * columns + column) * size, columns},
                        layout.type, precision);
        }
}

void kmcl_pack_rows(const void *values, kmcl_layout layout, size_t first, size_t count,
                    kmcl_type precision, void *packed)
{
    const char *from = (const char *)values + (ptrdiff_t)first * layout.row_stride;
    const size_t columns = layout.columns;
    const size_t size = kmcl_type_size(precision);
    if (kmcl_layout_is_dense(layout)) {
        const ptrdiff_t step = (ptrdiff_t)kmcl_type_size(layout.type);
        if (layout.type == precision)
            memcpy(packed, from, count * columns * size);
        else if (layout.type == KMCL_FLOAT32 && (uintptr_t)from % sizeof(float) == 0)
            widen((const float *)from, count * columns, packed);
        else
            convert_run((run){from, step, count * columns, packed, 1}, layout.type, precision);
        return;
    }
    if (layout.type == precision && layout.column_stride == (ptrdiff_t)size) {
        for (size_t row = 0; row < count; row++)
            memcpy((char *)packed + row * columns * size, from + (ptrdiff_t)row * layout.row_stride,
                   columns * size);
        return;
    }
    if (columns >= LONG_ROW && labs(layout.column_stride) < labs(layout.row_stride)) {
        for (size_t row = 0; row < count; row++)
            convert_run((run){from + (ptrdiff_t)row * layout.row_stride, layout.column_stride,
                              columns, (char *)packed + row * columns * size, 1},
                        layout.type, precision);
        return;
    }
    layout.rows = count;
    pack_by_tiles(from, layout, precision, packed);
}
