/* Which columns and rows of a table are measurements. */
#ifndef KMCL_IO_TEXT_COLUMNS_H
#define KMCL_IO_TEXT_COLUMNS_H

#include "io/text/body.h"
#include "io/text/records.h"

/* Per column, why it is not used by default, or NULL. `names` are as the header has them, or
 * empty. The caller frees the array. */
const char **columns_unwanted(const table_body *body, size_t width, const strings *names);

/* Whether the last row, given as `row`, says "total" and holds the sum of a column. */
bool is_total_row(const table_body *body, size_t width, const record *row);

#endif
