/* Copying rows on the device into another layout, precision or scale. */
#ifndef KMCL_PRIMITIVES_CONVERT_H
#define KMCL_PRIMITIVES_CONVERT_H

#include "runtime/rows.h"

/* Fills the target's rows from `first_row` on with those that start `offset` bytes into `source`.
 * `scaling` is NULL, or holds an offset for each feature and then a scale for each, as doubles. */
void kmcl_convert_buffer(kmcl_job *job, cl_mem source, size_t offset, kmcl_layout layout,
                         cl_mem scaling, const kmcl_rows *target, size_t first_row);

/* These replace the rows' values with a derived array in `precision`: from a compact type; or from
 * float32 or float64, scaled. */
void kmcl_widen_rows(kmcl_job *job, kmcl_rows *rows, kmcl_type precision);
void kmcl_convert_rows(kmcl_job *job, kmcl_rows *rows, kmcl_type precision, kmcl_scaling scaling);

#endif
