/* How much memory the host has left, and blocks that may be larger than that. */
#ifndef KMCL_BASE_HOST_MEMORY_H
#define KMCL_BASE_HOST_MEMORY_H

#include <stddef.h>

/* Less than this is not worth asking about. */
constexpr size_t KMCL_SURELY_AVAILABLE_BYTES = (size_t)64 << 20;

/* The private memory that this process can still take: the least of what the system, its control
 * group and `ulimit -d` leave. It reads several files, so it is not for small calls. */
size_t kmcl_available_memory(void);

/* Fresh pages can cost more than all that is done with them, so a large allocation asks for huge
 * ones. Returns `memory`, which may be NULL. */
void *kmcl_with_huge_pages(void *memory, size_t bytes);

/* Where blocks on disk go: $TMPDIR, or /var/tmp, since /tmp is often in memory. */
const char *kmcl_spill_folder(void);

/* A format for the bytes, the folder and the reason. */
#define KMCL_SPILL_FAILURE                                                                         \
    "%zu bytes that do not fit in memory cannot be kept in %s either: %s; TMPDIR names another "   \
    "folder"

/* A zeroed block, aligned for any vector. One on disk is a mapped file with no name, whose space is
 * reserved at once. NULL, with errno set, on failure. */
void *kmcl_map_block(size_t bytes, bool on_disk);
void kmcl_unmap_block(void *block);

#endif
