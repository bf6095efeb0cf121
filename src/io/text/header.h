/* Telling titles, the header and the rows apart. */
#ifndef KMCL_IO_TEXT_HEADER_H
#define KMCL_IO_TEXT_HEADER_H

#include "io/source.h"
#include "io/text/cell.h"

#include <kmeans_cl/options.h>

typedef struct table_shape {
    span body;
    size_t width;
    size_t least_cells; /* a row may leave off the columns after the last numeric one */
    bool *numeric;      /* per column, as far as the first rows tell */
} table_shape;

/* `names` stays empty if there is no header. */
kmcl_status header_find(const source *input, const kmcl_options *options, const dialect *style,
                        span text, table_shape *shape, strings *names);

#endif
