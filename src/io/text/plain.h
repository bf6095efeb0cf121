/* A shortcut past the tokenizer for the usual line: a bare number in every
 * numeric column, and no escaped quote or line end in the others. */
#ifndef KMCL_IO_TEXT_PLAIN_H
#define KMCL_IO_TEXT_PLAIN_H

#include "io/text/header.h"

typedef struct plain_text {
    size_t column;
    span content;
} plain_text;

typedef struct plain_reader {
    const dialect *style;
    size_t width;
    bool usable;
    plain_text *texts;   /* the columns that are not numeric, then one at `width`; free it */
    const char **bounds; /* if set, gets where each column's number begins and ends */
} plain_reader;

plain_reader plain_start(const dialect *style, const table_shape *shape);

/* If the next line is plain, takes it off `rest` and fills in its numbers and texts. */
bool plain_next(plain_reader *reader, span *rest, double *values);

#endif
