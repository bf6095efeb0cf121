/* Arrays with an entry for each row of a file, which may be larger than memory. */
#ifndef KMCL_IO_BULK_H
#define KMCL_IO_BULK_H

#include <kmeans_cl/options.h>

/* Zeroed. A large one is a temporary file, if memory is short or `memory_limit` is set. Like
 * allocate(), it ends the command where it fails. */
[[gnu::returns_nonnull]] void *allocate_bulk(const kmcl_options *options, size_t count,
                                             size_t size);

/* `array` may be NULL. */
void free_bulk(void *array);

#endif
