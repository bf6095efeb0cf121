/* Moving the variables of a loop into a checkpoint, or back. One function lists them for both
 * directions, so the two cannot drift apart. */
#ifndef KMCL_ENGINE_ARCHIVE_H
#define KMCL_ENGINE_ARCHIVE_H

#include "model/safetensors.h"
#include "runtime/rows.h"

constexpr int KMCL_MOST_ARCHIVED = 64;

typedef struct kmcl_archive {
    kmcl_job *job;
    const kmcl_rows *rows; /* the fit's */
    const char *section;   /* goes before each name */
    bool loading;
    /* Only the first rank loads, and hands each variable on to the others. */
    const kmcl_safetensors *file;
    /* What is to be saved, in the job's memory. */
    kmcl_tensor tensors[KMCL_MOST_ARCHIVED];
    size_t count;
} kmcl_archive;

/* A count above `most` fails to load. */
void kmcl_archive_count(kmcl_archive *archive, const char *name, size_t *count, size_t most);
void kmcl_archive_flag(kmcl_archive *archive, const char *name, bool *flag);
void kmcl_archive_counts(kmcl_archive *archive, const char *name, uint64_t *counts, size_t length);
void kmcl_archive_doubles(kmcl_archive *archive, const char *name, double *values, size_t length);
/* One that is negative or NaN fails to load. */
void kmcl_archive_amounts(kmcl_archive *archive, const char *name, double *values, size_t length);

/* Rows of the fit's width and precision, on the host or the device. */
void kmcl_archive_centroids(kmcl_archive *archive, const char *name, void *values, size_t count);
void kmcl_archive_buffer(kmcl_archive *archive, const char *name, cl_mem buffer, size_t count);

/* Fails the job, for a loaded value that cannot be. */
void kmcl_archive_refuse(const kmcl_archive *archive, const char *name);

#endif
