/* Allocation for the command, which ends with status 1 when memory runs out. */
#ifndef KMCL_IO_MEMORY_H
#define KMCL_IO_MEMORY_H

#include <stdlib.h>

/* Returns what an allocating function gave, unless that is NULL. */
void *allocated(void *pointer) __attribute__((returns_nonnull));

/* Zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for `count` items in an array that has room for `*capacity`. */
void *grow(void *items, size_t *capacity, size_t count, size_t size);

char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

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
