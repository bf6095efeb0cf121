/* Scatter and gather. */
#ifndef KMCL_PRIMITIVES_SCATTER_H
#define KMCL_PRIMITIVES_SCATTER_H

#include "primitives/span.h"
#include "runtime/rows.h"

/* Items that go between indexed[map[i] - first_index] and plain[i]. */
typedef struct kmcl_movement {
    bool scatter; /* to `indexed` */
    kmcl_span indexed;
    uint64_t first_index;
    kmcl_span map;
    kmcl_span plain;
    size_t width; /* of an item that is a row of elements; 0 for single elements */
    /* Receives the first i whose index lies outside `indexed`, if it has a buffer. */
    kmcl_span first_bad;
} kmcl_movement;

/* Only enqueues. */
void kmcl_move_items(kmcl_job *job, const kmcl_movement *movement);

/* The rest take indices that count rows over all chunks and all ranks. If the rows are shared,
 * every rank makes the same call, and gets all that is gathered. */

/* A new buffer of the job's with the rows of these indices. */
cl_mem kmcl_gather(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices, size_t count);

/* The same into host memory; waits for it. */
void kmcl_gather_to_host(kmcl_job *job, const kmcl_rows *rows, const uint64_t *indices,
                         size_t count, void *values);

/* A new per-row array of one chunk, with the values of `size` bytes at these indices of another. */
cl_mem kmcl_gather_values(kmcl_job *job, const kmcl_rows *rows, const cl_mem *source, size_t size,
                          const uint64_t *indices, size_t count);

/* Writes values, narrowed to `size` bytes, into a per-row array at distinct indices. */
void kmcl_scatter(kmcl_job *job, const kmcl_rows *rows, const cl_mem *target, size_t size,
                  const uint64_t *indices, const uint32_t *values, size_t count);

#endif
