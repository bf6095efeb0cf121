/* The first rows of a text, from which its dialect and its header are told. */
#ifndef KMCL_IO_TEXT_SAMPLE_H
#define KMCL_IO_TEXT_SAMPLE_H

#include "io/text/records.h"

constexpr int SAMPLE_ROWS = 256;

typedef struct sample_row {
    record cells;
    cell *values;
    size_t numbers;
    bool after_blank;
} sample_row;

typedef struct text_sample {
    sample_row rows[SAMPLE_ROWS]; /* no blank ones; of a run of comments, the last */
    size_t count;
    size_t usual_cells; /* the commonest count among the rows with numbers, or else among all */
} text_sample;

text_sample *sample_take(const dialect *style, span text);
void sample_free(text_sample *sample);

static inline cell_kind sample_kind(const sample_row *row, size_t column)
{
    return column < row->cells.count ? row->values[column].kind : CELL_BLANK;
}

static inline bool sample_is_usual(const text_sample *sample, const sample_row *row)
{
    return row->cells.kind == RECORD_CELLS && row->cells.count == sample->usual_cells;
}

#endif
