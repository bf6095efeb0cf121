/* Choosing the columns of a sheet. */
#ifndef KMCL_IO_SELECTION_H
#define KMCL_IO_SELECTION_H

#include "io/table.h"

typedef struct selection {
    size_t *columns; /* the features, then the weights if a column holds them */
    size_t features;
    size_t count;
    const char *weights_file; /* or NULL */
} selection;

/* Also fills in the table's names and skipped columns, and leaves the sheet with a name for every
 * column. The caller frees `chosen->columns`, after a failure too. */
kmcl_status select_columns(table *data, const kmcl_options *options, const column_demand *demand,
                           selection *chosen);

#endif
