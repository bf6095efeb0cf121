#include "io/matrix.h"

#include "base/sizes.h"
#include "io/memory.h"
#include "io/random.h"

#include <math.h>
#include <string.h>

#define MOST_SLICES 64
#define LEAST_SLICE_VALUES 65536
#define LEAST_SLICE_ROWS 64

static double from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    const double magnitude = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                             : exponent == 0  ? fraction * 0x1p-24
                                              : (fraction + 0x400) * 0x1p-25 * (1 << exponent);
    return copysign(magnitude, (int16_t)bits);
}

#define CONVERT(element, to_double)                                                                \
    for (size_t i = 0; i < count; i++, at += array->layout.column_stride) {                        \
        element stored;                                                                            \
        memcpy(&stored, at, sizeof stored);                                                        \
        values[i] = to_double(stored);                                                             \
    }                                                                                              \
    return

static void convert(const matrix *array, const char *at, size_t count, double *values)
{
    switch (array->layout.type) {
    case KMCL_FLOAT32:
        CONVERT(float, (double));
    case KMCL_FLOAT64:
        CONVERT(double, (double));
    case KMCL_FLOAT16:
        CONVERT(uint16_t, from_half);
    case KMCL_INT8:
        CONVERT(int8_t, (double));
    case KMCL_UINT8:
        CONVERT(uint8_t, (double));
    case KMCL_INT16:
        CONVERT(int16_t, (double));
    case KMCL_UINT16:
        CONVERT(uint16_t, (double));
    case KMCL_INT32:
        CONVERT(int32_t, (double));
    case KMCL_UINT32:
        CONVERT(uint32_t, (double));
    case KMCL_INT64:
        CONVERT(int64_t, (double));
    case KMCL_UINT64:
        CONVERT(uint64_t, (double));
    }
}

double matrix_at(const matrix *array, size_t row, size_t column)
{
    double value = 0;
    convert(array, matrix_address(array, row, column), 1, &value);
    return value;
}

void matrix_row(const matrix *array, size_t row, double *values)
{
    convert(array, matrix_address(array, row, 0), array->layout.columns, values);
}

void matrix_copy_cells(const matrix *array, size_t row, const size_t *columns, size_t count,
                       char *cells)
{
    const matrix from = *array;
    const size_t size = kmcl_type_size(from.layout.type);
    for (size_t j = 0; j < count; j++, cells += size) {
        const char *cell = matrix_address(&from, row, columns[j]);
        /* A constant size needs no call. */
        if (size == sizeof(double))
            memcpy(cells, cell, sizeof(double));
        else if (size == sizeof(float))
            memcpy(cells, cell, sizeof(float));
        else
            memcpy(cells, cell, size);
    }
}

matrix model_centroids(const kmcl_model *model)
{
    return (matrix){kmcl_model_centroids(model),
                    kmcl_row_major(kmcl_model_precision(model), kmcl_model_clusters(model),
                                   kmcl_model_features(model))};
}

size_t matrix_slices(const matrix *array)
{
    const size_t rows = array->layout.rows;
    return kmcl_clamp(
        kmcl_min(rows * array->layout.columns / LEAST_SLICE_VALUES, rows / LEAST_SLICE_ROWS), 1,
        MOST_SLICES);
}

size_t matrix_slice_start(const matrix *array, size_t slice)
{
    return array->layout.rows * slice / matrix_slices(array);
}

/* A random row of each stretch: a fixed step could fall in with a period of the data. */
size_t sampled_row(size_t rows, size_t count, size_t index)
{
    const size_t first = rows * index / count, end = rows * (index + 1) / count;
    return first + scramble(index) % (end - first);
}

matrix matrix_sample(const matrix *array, size_t count)
{
    const size_t rows = array->layout.rows, columns = array->layout.columns;
    count = kmcl_min(count, rows);
    double *values = allocate(count * columns, sizeof(double));
    for (size_t i = 0; i < count; i++)
        matrix_row(array, sampled_row(rows, count, i), values + i * columns);
    return (matrix){(const char *)values, kmcl_row_major(KMCL_FLOAT64, count, columns)};
}
