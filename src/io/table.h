/* The points of an input: its chosen columns, less the rows that lack a value. */
#ifndef KMCL_IO_TABLE_H
#define KMCL_IO_TABLE_H

#include "io/format.h"

/* The columns that something else dictates, such as a model. */
typedef struct column_demand {
    const char *owner;    /* for messages: "the model" */
    const strings *names; /* may be empty: the columns then go by their order */
    size_t count;
    bool other_names_pass; /* a header with none of the names also goes by order */
} column_demand;

typedef struct table {
    matrix points;
    bool shared; /* among ranks: only the points within own_reach() may be there */
    strings columns;
    bool named;      /* by the file, rather than by position */
    double *weights; /* per point, or NULL */

    size_t input_rows;
    uint8_t *skipped; /* per input row; NULL if none is */
    strings skipped_columns;

    sheet file;
} table;

/* Follows the `input.*` options; with a demand, all but the weights. `demand` may be NULL. Free the
 * table after a failure too. */
kmcl_status table_read(const char *path, const kmcl_options *options, const column_demand *demand,
                       table *data);

/* For the weights and the starting centroids. The `input.*` options describe the data, not these:
 * the defaults apply, but no value may be missing. */
kmcl_status table_read_whole(const char *path, const column_demand *demand, table *data);

void table_free(table *data);

/* Spreads the points' labels, at the front of an array of `input_rows`, over the input's rows. */
void table_spread_labels(const table *data, int32_t *labels);

#endif
