/* Reading the rows of a table, on all cores. */
#ifndef KMCL_IO_TEXT_BODY_H
#define KMCL_IO_TEXT_BODY_H

#include "io/text/commas.h"
#include "io/text/header.h"

/* What a column was found to hold. */
typedef struct column_census {
    size_t numbers, unsettled, words;
    const char *first_stray; /* the first record with anything but a number or a missing value */
    uint64_t word_hash;      /* of one of the words */
    bool words_differ;
    unsigned units;
    comma_evidence commas;
} column_census;

typedef struct table_body {
    double *values; /* rows x width; NaN for whatever is no number */
    size_t rows;
    const char *last_row;
    const char *first_empty_row; /* ignored, but could be a row that lacks every value; or NULL */
    column_census *columns;
} table_body;

/* Free the body after a failure too. */
kmcl_status body_read(const source *input, const dialect *style, const table_shape *shape,
                      table_body *body);
void body_free(table_body *body);

#endif
