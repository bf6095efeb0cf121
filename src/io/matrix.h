/* Reading a host array of any element type. */
#ifndef KMCL_IO_MATRIX_H
#define KMCL_IO_MATRIX_H

#include <kmeans_cl/model.h>

typedef struct matrix {
    const char *values;
    kmcl_layout layout;
} matrix;

static inline const char *matrix_address(const matrix *array, size_t row, size_t column)
{
    return array->values + (ptrdiff_t)row * array->layout.row_stride +
           (ptrdiff_t)column * array->layout.column_stride;
}

double matrix_at(const matrix *array, size_t row, size_t column);
void matrix_row(const matrix *array, size_t row, double *values);

/* Some cells of a row, in their own type. */
void matrix_copy_cells(const matrix *array, size_t row, const size_t *columns, size_t count,
                       char *cells);

matrix model_centroids(const kmcl_model *model);

/* Large arrays are worked on in slices of rows. The slices depend on the shape alone, so that no
 * result depends on the number of cores. */
size_t matrix_slices(const matrix *array);
size_t matrix_slice_start(const matrix *array, size_t slice);

/* Up to `count` rows, spread over the array, as dense float64. The caller frees the values. */
matrix matrix_sample(const matrix *array, size_t count);

/* Which of `rows` rows is number `index` of a sample of `count`. */
size_t sampled_row(size_t rows, size_t count, size_t index);

#endif
