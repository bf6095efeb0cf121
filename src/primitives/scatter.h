/* Scatter and gather, through indices that count rows over all chunks. */
#ifndef KMCL_PRIMITIVES_SCATTER_H
#define KMCL_PRIMITIVES_SCATTER_H

#include "runtime/rows.h"

/* A new buffer of the job's with the rows of these indices. */
cl_mem kmcl_gather(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices, size_t count);

/* The same into host memory; waits for it. */
void kmcl_gather_to_host(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices,
                         size_t count, void *values);

/* Writes values, narrowed to `size` bytes, into a per-row array at distinct indices. */
void kmcl_scatter(kmcl_job *job, const kmcl_rows *rows, const cl_mem *target, size_t size,
                  const uint64_t *indices, const uint32_t *values, size_t count);

#endif
