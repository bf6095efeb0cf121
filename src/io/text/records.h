/* Splitting text into records of cells, with libcsv. */
#ifndef KMCL_IO_TEXT_RECORDS_H
#define KMCL_IO_TEXT_RECORDS_H

#include "io/text/cell.h"

#include <csv.h>

typedef enum record_kind {
    RECORD_CELLS,
    RECORD_BLANK,
    RECORD_COMMENT,
    RECORD_BAD_QUOTE,
    RECORD_OPEN_QUOTE, /* the text ends within quotes */
} record_kind;

/* One line, or several if a quoted cell holds line ends. Zero is a record ready to be read into. */
typedef struct record {
    record_kind kind;
    span lines;
    size_t count;
    size_t extent; /* the cells up to the last that is not blank */
    char *text;    /* the cells without their quotes, one after another */
    size_t *ends;
    size_t text_capacity, ends_capacity;
} record;

/* Empty past the last. */
static inline span record_cell(const record *row, size_t column)
{
    static const char nothing[] = "";
    if (column >= row->count)
        return (span){nothing, nothing};
    return (span){row->text + (column ? row->ends[column - 1] : 0), row->text + row->ends[column]};
}

void record_free(record *row);

typedef struct tokenizer {
    const dialect *style;
    span rest;
    struct csv_parser parser;
    record *row;
    bool row_ended;
} tokenizer;

tokenizer tokenizer_start(const dialect *style, span text);
void tokenizer_free(tokenizer *reader);

/* False at the end of the text. After a bad quote it goes on with the next line. */
bool tokenizer_next(tokenizer *reader, record *row);

/* The first record of the text. */
record record_at(const dialect *style, span text);

#endif
