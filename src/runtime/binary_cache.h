/* Program binaries on disk. The cache only saves time, so none of its failures is an error. */
#ifndef KMCL_RUNTIME_BINARY_CACHE_H
#define KMCL_RUNTIME_BINARY_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* From the environment, for the caller to free; NULL if it names none, or KMEANS_CL_CACHE_DIR is
 * empty. */
char *kmcl_cache_folder(void);

/* For the caller to free; NULL if the entry is missing or damaged. */
unsigned char *kmcl_cache_load(const char *folder, uint64_t key, size_t *size);

void kmcl_cache_store(const char *folder, uint64_t key, const unsigned char *binary, size_t size);

/* For the other files in such a folder. A file is written in two parts, and appears whole or not at
 * all; after a failure, errno says why. */
bool kmcl_replace_file(const char *path, const void *head, size_t head_size, const void *body,
                       size_t body_size);

#endif
