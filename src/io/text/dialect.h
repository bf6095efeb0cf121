/* Telling the delimiter and the decimal mark. */
#ifndef KMCL_IO_TEXT_DIALECT_H
#define KMCL_IO_TEXT_DIALECT_H

#include "io/text/header.h"

/* From the options, Excel's "sep=;" line (which it takes off the text) or the first rows. The
 * decimal mark is a guess unless the options give it. */
kmcl_status dialect_find(const kmcl_options *options, span *text, dialect *style);

/* Lets the numbers that can be read only one way settle the decimal mark: those of the first rows
 * or, if there are none and `search_on` is set, the first one further down. */
void dialect_settle_decimal(dialect *style, const table_shape *shape, bool search_on);

#endif
