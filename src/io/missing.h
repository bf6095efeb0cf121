/* Finding the rows that lack a value. */
#ifndef KMCL_IO_MISSING_H
#define KMCL_IO_MISSING_H

#include "io/selection.h"

/* Sets `data->skipped` and counts the rows that remain, or refuses the table. */
kmcl_status skip_incomplete_rows(table *data, const kmcl_options *options, const selection *chosen,
                                 size_t *kept);

/* "FILE, line 7, column 2 (x)", or the row where there are no lines. The caller frees it. */
char *describe_cell(const sheet *file, size_t row, size_t column);

#endif
