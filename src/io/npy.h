/* Writing NumPy's .npy format. */
#ifndef KMCL_IO_NPY_H
#define KMCL_IO_NPY_H

#include <kmeans_cl/common.h>
#include <stdio.h>

/* Of a row-major array in the host's byte order; one-dimensional if `columns` is 0. */
void npy_write_header(FILE *stream, kmcl_type type, size_t rows, size_t columns);

#endif
