/* A shortcut past the tokenizer for the usual row: one that has every column, and quotes only
 * around whole cells. Bare numbers in numeric columns are parsed in passing. */
#ifndef KMCL_IO_TEXT_PLAIN_H
#define KMCL_IO_TEXT_PLAIN_H

#include "io/text/header.h"

typedef struct plain_text {
    size_t column;
    span content; /* a quote in it is still doubled */
} plain_text;

typedef struct plain_reader {
    const dialect *style;
    size_t width;
    size_t *runs;      /* for each column, how many numeric ones in a row start there */
    plain_text *texts; /* the last row's other cells */
    size_t text_count;
    const char **bounds; /* if set, gets where each bare number begins and ends; NULL for a text */
} plain_reader;

plain_reader plain_start(const dialect *style, const table_shape *shape);
void plain_free(plain_reader *reader);

/* If the next row is plain and not blank, takes it off `rest` and fills in its numbers and texts.
 */
bool plain_next(plain_reader *reader, span *rest, double *values);

#endif
