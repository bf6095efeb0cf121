/* File formats. Each turns a source into a sheet: every column, before any is chosen. */
#ifndef KMCL_IO_FORMAT_H
#define KMCL_IO_FORMAT_H

#include "io/matrix.h"
#include "io/memory.h"
#include "io/source.h"

#include <kmeans_cl/options.h>

typedef struct sheet {
    const struct format *kind;
    source input;
    matrix cells; /* NaN where a value is missing */
    /* What `cells` points to, unless that is the source: parsed text, or a bulk copy. */
    char *storage;
    char *copy;
    bool foreign_byte_order;
    bool complete; /* known to hold only finite values */

    strings names;         /* one per column; none without a header */
    const char **unwanted; /* per column, why it is not used by default; any may be NULL */
    void *state;           /* the format's own */
} sheet;

typedef struct format {
    const char *extension;
    kmcl_type type; /* of the values, where the file does not say */

    /* Whether the content is of this format, for a file whose name does not tell. May be NULL. */
    bool (*probe)(const struct format *self, const source *input);

    /* Checks the header against the size, and describes the cells. Allocates nothing large. */
    kmcl_status (*open)(const struct format *self, const kmcl_options *options, sheet *file);

    /* Makes the cells readable as host numbers. */
    kmcl_status (*read)(const kmcl_options *options, sheet *file);

    /* The rest may be NULL. */

    /* Refuses a column that holds something other than numbers. */
    kmcl_status (*check_column)(const sheet *file, size_t column, const char *name);
    size_t (*line_of_row)(const sheet *file, size_t row);
    void (*close)(sheet *file);
} format;

extern const format npy_format, idx_format, text_format;
extern const format fvecs_format, bvecs_format, ivecs_format, fbin_format, cl_kmeans_format;

/* Free the sheet after a failure too. */
kmcl_status sheet_load(const char *path, const kmcl_options *options, sheet *file);
void sheet_free(sheet *file);

/* For the binary formats. */

uint64_t little_endian(const char *bytes, size_t size);

/* Points the sheet at cells that fill the source from `offset` on, or refuses them. */
kmcl_status sheet_place(sheet *file, size_t offset, kmcl_layout layout);

/* Their `read`: swaps the bytes where the order is not the host's. */
kmcl_status read_binary(const kmcl_options *options, sheet *file);

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#endif
