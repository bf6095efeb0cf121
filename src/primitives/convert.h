/* Copying rows on the device into another layout, precision or scale. */
#ifndef KMCL_PRIMITIVES_CONVERT_H
#define KMCL_PRIMITIVES_CONVERT_H

#include "runtime/rows.h"

/* Fills the target's rows from `first_row` on with those that start `offset` bytes into `source`.
 * `scaling` is NULL, or holds an offset for each feature and then a scale for each, as doubles. */
void kmcl_convert_buffer(kmcl_job *job, cl_mem source, size_t offset, kmcl_layout layout,
                         cl_mem scaling, const kmcl_rows *target, size_t first_row);

/* Gives `target`, which has a shape, new buffers of the job's with the source's rows. */
void kmcl_convert_rows(kmcl_job *job, const kmcl_rows *source, kmcl_scaling scaling,
                       kmcl_rows *target);

#endif
