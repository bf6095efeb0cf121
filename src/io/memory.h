/* Allocation for the command, which ends with status 1 when memory runs out. */
#ifndef KMCL_IO_MEMORY_H
#define KMCL_IO_MEMORY_H

#include <stdlib.h>

/* Returns what an allocating function gave, unless that is NULL. */
[[gnu::returns_nonnull]] void *allocated(void *pointer);

/* Zeroed. */
[[gnu::returns_nonnull]] void *allocate(size_t count, size_t size);

/* Makes room for `count` items in an array that has room for `*capacity`. */
void *grow(void *items, size_t *capacity, size_t count, size_t size);

[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *formatted(const char *format, ...);

/* A list that owns its strings. Zero is the empty list. */
typedef struct strings {
    char **items;
    size_t count, capacity;
} strings;

/* Takes over `item`. */
void strings_add(strings *list, char *item);
void strings_free(strings *list);

/* "a, b, c and 7 more", for a message. The caller frees it. */
char *strings_join(const strings *list);

#endif
