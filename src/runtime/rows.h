/* Rows on the device, in chunks that each fit one buffer. */
#ifndef KMCL_RUNTIME_ROWS_H
#define KMCL_RUNTIME_ROWS_H

#include "runtime/job.h"

enum {
    /* Every chunk starts at a multiple of this, and kernels may touch a per-row array up to the
     * next multiple past its end. */
    KMCL_ROW_BLOCK = 128
};

/* Where rows lie among those of all ranks; zero if they are not shared. See runtime/ranks.h. */
typedef struct kmcl_share {
    struct kmcl_link *link;
    size_t first;
    size_t total;
} kmcl_share;

/* Dense and row-major. The buffers belong to whoever made them. */
typedef struct kmcl_rows {
    kmcl_type precision;
    size_t count;
    size_t features;
    size_t chunk_rows; /* in every chunk but the last */
    size_t chunks;
    cl_mem *values;  /* per chunk */
    cl_mem *weights; /* per chunk; NULL if every weight is 1 */
    kmcl_share share;
} kmcl_rows;

/* The shape alone, with no buffers yet. */
kmcl_rows kmcl_rows_shaped(const kmcl_context *context, kmcl_type precision, size_t count,
                           size_t features);

size_t kmcl_rows_in(const kmcl_rows *rows, size_t chunk);
size_t kmcl_row_bytes(const kmcl_rows *rows);

/* NULL if unweighted. */
cl_mem kmcl_weights_in(const kmcl_rows *rows, size_t chunk);

/* A buffer per chunk with `size` bytes for each row. */
cl_mem *kmcl_per_row_array(kmcl_job *job, const kmcl_rows *rows, size_t size);

/* A recipe for kernels that read these rows; and for those that read their weights too. */
kmcl_recipe kmcl_recipe_for_rows(const kmcl_rows *rows);
kmcl_recipe kmcl_recipe_for_weighted_rows(const kmcl_rows *rows);

/* The narrowest label that leaves all ones free to mean "none yet". */
size_t kmcl_label_bytes(size_t clusters);

#endif
