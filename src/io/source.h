/* The bytes of an input: a mapped file, or what a pipe or gzip gave. */
#ifndef KMCL_IO_SOURCE_H
#define KMCL_IO_SOURCE_H

#include <kmeans_cl/common.h>

typedef struct source {
    const char *name; /* for messages */
    const char *bytes;
    size_t size;
    bool mapped;
} source;

/* "-" is standard input. The path must outlive the source. */
kmcl_status source_open(const char *path, source *input);
void source_close(source *input);

/* Replaces the content with memory from malloc, which the source takes over. */
void source_replace(source *input, char *bytes, size_t size);

/* Gives back the memory of a part of a mapped file. It can still be read. */
void source_release(const source *input, const char *begin, const char *end);

/* Ignores letter case and a further ".gz". */
bool source_has_extension(const source *input, const char *extension);
bool source_starts_with(const source *input, const char *magic);

#endif
