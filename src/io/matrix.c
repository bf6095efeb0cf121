#include "io/matrix.h"

#include "base/layout.h"
#include "base/sizes.h"
#include "io/memory.h"
#include "io/random.h"

#include <string.h>

constexpr int MOST_SLICES = 64;
constexpr int LEAST_SLICE_VALUES = 65536;
constexpr int LEAST_SLICE_ROWS = 64;

double matrix_at(const matrix *array, size_t row, size_t column)
{
    double value = 0;
    kmcl_read_doubles(matrix_address(array, row, column), array->layout.type, 0, 1, &value);
    return value;
}

void matrix_row(const matrix *array, size_t row, double *values)
{
    const kmcl_layout *layout = &array->layout;
    kmcl_read_doubles(matrix_address(array, row, 0), layout->type, layout->column_stride,
                      layout->columns, values);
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
