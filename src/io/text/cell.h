/* What the text of one cell means. */
#ifndef KMCL_IO_TEXT_CELL_H
#define KMCL_IO_TEXT_CELL_H

#include "io/memory.h"
#include "io/text/lines.h"

typedef struct dialect {
    char delimiter; /* ' ' stands for any run of spaces and tabs */
    char decimal;
    bool decimal_known;  /* if so, the other of point and comma groups thousands */
    bool decimal_chosen; /* by input.decimal */
    strings missing_words;
} dialect;

typedef enum cell_kind {
    CELL_BLANK,
    CELL_MISSING,
    CELL_NUMBER,
    CELL_UNSETTLED, /* a number, but only with a decimal mark that is not known to be the file's */
    CELL_WORD,
} cell_kind;

/* Bits of a set. Higher ones are currencies. */
constexpr unsigned UNIT_NONE = 1U;
constexpr unsigned UNIT_PERCENT = 2U;

typedef struct cell {
    cell_kind kind;
    double value; /* NaN unless it is a number */
    unsigned unit;
} cell;

cell cell_read(const dialect *style, span text);

static inline bool is_numeric(cell_kind kind)
{
    return kind == CELL_NUMBER || kind == CELL_UNSETTLED;
}

/* Nothing, or stray separators. */
bool cell_is_blank(span text);

/* Without spaces at either end, those that do not break included. */
span cell_trim(span text);

/* Whether it is this word, in any letter case. */
bool cell_equals(span text, const char *word);

/* '.' or ',' if the cell is a number with that decimal mark only; else 0. */
char cell_decimal_mark(span text);

#endif
