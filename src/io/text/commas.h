/* A file's decimal comma does not vouch for every column: 1,360 beside 980 may well be grouped. */
#ifndef KMCL_IO_TEXT_COMMAS_H
#define KMCL_IO_TEXT_COMMAS_H

#include "io/text/cell.h"

/* How the numbers of a column are written. */
typedef struct comma_evidence {
    const char *first_doubt; /* the first record with a number like 1,360 */
    bool short_wholes;       /* 980 */
    bool ungrouped;          /* 0,360, 1,36, 1360: nothing that groups with commas writes these */
} comma_evidence;

/* Whether more numbers could change the verdict on the column. */
static inline bool commas_undecided(const dialect *style, const comma_evidence *seen)
{
    return style->decimal == ',' && !style->decimal_chosen &&
           !(style->decimal_known && seen->ungrouped);
}

/* `number` is a cell of `row` that was read with a decimal comma. */
void commas_observe(comma_evidence *seen, span number, const char *row);

void commas_merge(comma_evidence *total, const comma_evidence *part);

bool commas_ambiguous(const dialect *style, const comma_evidence *seen);

#endif
