/* Writing a set of files so that each appears whole or not at all. They are written in a hidden
 * folder inside their own, and moved out once all are complete. */
#ifndef KMCL_IO_OUTPUT_H
#define KMCL_IO_OUTPUT_H

#include "io/memory.h"

#include <kmeans_cl/common.h>
#include <stdio.h>

/* It has one of the two functions. */
typedef struct output_file {
    const char *name;
    void (*write)(FILE *stream, const void *content);
    kmcl_status (*save)(const char *path, const void *content);
} output_file;

constexpr int MOST_OUTPUT_FILES = 8;

typedef struct output_set {
    const char *folder; /* NULL: nothing is written */
    output_file files[MOST_OUTPUT_FILES];
    size_t count;
} output_set;

static inline void output_add(output_set *outputs, output_file file)
{
    outputs->files[outputs->count++] = file;
}

/* Finds out early whether the files can be written and whether one would replace an input, and
 * leaves no trace. An input may be NULL, or "-" for standard input. */
kmcl_status output_check(const output_set *outputs, const char *const *inputs, size_t input_count);

kmcl_status output_write(const output_set *outputs, const void *content);

#endif
