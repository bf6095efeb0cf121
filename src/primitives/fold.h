/* Reducing a span to a value or a position. These only enqueue, but for the last. */
#ifndef KMCL_PRIMITIVES_FOLD_H
#define KMCL_PRIMITIVES_FOLD_H

#include "primitives/span.h"

/* In any order. `initial` may be NULL. */
void kmcl_reduce(kmcl_job *job, kmcl_span values, const void *initial, const char *operation,
                 kmcl_span result);

/* A new buffer of the job's with the reduction of each `length` values. */
cl_mem kmcl_reduce_blocks(kmcl_job *job, kmcl_span values, const char *operation, size_t length);

void kmcl_accumulate(kmcl_job *job, kmcl_span values, const void *initial, const char *operation,
                     kmcl_span result);

/* On one work-item for up to `serial_limit` values. */
void kmcl_find_extremum(kmcl_job *job, kmcl_span values, const char *comparison,
                        size_t serial_limit, kmcl_span position);

/* The best such limit here. It waits, and takes some milliseconds. */
size_t kmcl_measure_serial_limit(kmcl_job *job);

#endif
