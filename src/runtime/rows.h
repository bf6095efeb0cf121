/* Rows on the device, in chunks that each fit one buffer. */
#ifndef KMCL_RUNTIME_ROWS_H
#define KMCL_RUNTIME_ROWS_H

#include "runtime/job.h"

/* Every chunk starts at a multiple of this, and kernels may touch a per-row array up to the
 * next multiple past its end. */
constexpr int KMCL_ROW_BLOCK = 128;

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
    bool paged; /* so are its per-row arrays; see runtime/pager.h */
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

/* Whether a further such array, which only saves time, would stay on the device. */
bool kmcl_has_room_per_row(const kmcl_job *job, const kmcl_rows *rows, size_t size);

/* What keeping a derived array saves, where memory is short. */
typedef enum kmcl_worth {
    KMCL_WORTH_NOTHING, /* it is made again for each use */
    KMCL_WORTH_LITTLE,  /* about a read of its source */
    KMCL_WORTH_MUCH,    /* more than bringing the rows to the device */
} kmcl_worth;

constexpr int KMCL_MAX_PARTS = 2;

/* A read-only array whose every row is a function of that row of `source` alone. */
typedef struct kmcl_derivation {
    const cl_mem *source;         /* per chunk */
    size_t sizes[KMCL_MAX_PARTS]; /* of a row in each part; 0 after the last */
    /* Enqueues the work. It may be called at any time while the array lives, for any rows. */
    void (*make)(kmcl_job *job, const void *user, cl_mem source, size_t count, const cl_mem *parts);
    const void *user;
    kmcl_worth worth;
} kmcl_derivation;

/* For each chunk in turn, a buffer per part. */
cl_mem *kmcl_derived_array(kmcl_job *job, const kmcl_rows *rows, const kmcl_derivation *derivation);

/* A recipe for kernels that read these rows; and for those that read their weights too. */
kmcl_recipe kmcl_recipe_for_rows(const kmcl_rows *rows);
kmcl_recipe kmcl_recipe_for_weighted_rows(const kmcl_rows *rows);

/* The narrowest label that leaves all ones free to mean "none yet". */
size_t kmcl_label_bytes(size_t clusters);

#endif
