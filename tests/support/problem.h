/* What goes into a fit and what comes out, as plain host arrays. All memory is scoped. */
#ifndef TESTS_PROBLEM_H
#define TESTS_PROBLEM_H

#include <kmeans_cl/fit.h>
#include <string.h>

/* Dense rows of float32 or float64. Zeroed, it is absent. */
typedef struct matrix {
    kmcl_type type;
    size_t rows;
    size_t columns;
    void *values;
} matrix;

typedef struct problem {
    matrix data;
    matrix start;
    matrix weights;
    kmcl_scaling scaling; /* the reference ignores it */
} problem;

typedef struct outcome {
    size_t rows;
    int32_t *labels;
    matrix centroids;
    double *masses;
    size_t clusters_in_use;
    double inertia;
    size_t iterations;
    bool converged;
    /* From the engine only. */
    const kmcl_summary *summary;
    const kmcl_model *model;
} outcome;

static inline size_t matrix_value_size(matrix m)
{
    return m.type == KMCL_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline size_t matrix_bytes(matrix m)
{
    return m.rows * m.columns * matrix_value_size(m);
}

/* Copies the values to where the layout puts them, from `first` on. */
static inline void matrix_spread(matrix m, kmcl_layout layout, char *first)
{
    const size_t size = matrix_value_size(m);
    for (size_t i = 0; i < m.rows * m.columns; i++)
        memcpy(first + (ptrdiff_t)(i / m.columns) * layout.row_stride +
                   (ptrdiff_t)(i % m.columns) * layout.column_stride,
               (const char *)m.values + i * size, size);
}

/* A view. */
static inline matrix matrix_rows(matrix m, size_t first, size_t count)
{
    char *values = (char *)m.values + first * m.columns * matrix_value_size(m);
    return (matrix){m.type, count, m.columns, values};
}

static inline double matrix_at(matrix m, size_t row, size_t column)
{
    const size_t index = row * m.columns + column;
    return m.type == KMCL_FLOAT32 ? ((float *)m.values)[index] : ((double *)m.values)[index];
}

static inline void matrix_set(matrix m, size_t row, size_t column, double value)
{
    if (m.type == KMCL_FLOAT32)
        ((float *)m.values)[row * m.columns + column] = (float)value;
    else
        ((double *)m.values)[row * m.columns + column] = value;
}

static inline double weight_of(problem task, size_t row)
{
    return task.weights.values ? matrix_at(task.weights, row, 0) : 1;
}

matrix matrix_zeros(kmcl_type type, size_t rows, size_t columns);

/* Always a copy. */
matrix matrix_convert(matrix m, kmcl_type type);

/* One feature, from the listed values. */
#define COLUMN(type, ...)                                                                          \
    matrix_convert((matrix){KMCL_FLOAT64, sizeof((double[]){__VA_ARGS__}) / sizeof(double), 1,     \
                            (double[]){__VA_ARGS__}},                                              \
                   type)

/* With room for labels and masses. */
outcome outcome_create(size_t rows, matrix centroids);

/* The first place where the bytes that the contract covers differ; NULL if there is none. */
const char *outcome_difference(outcome expected, outcome found);

/* A hash of those bytes. */
uint64_t outcome_digest(outcome result);

#endif
