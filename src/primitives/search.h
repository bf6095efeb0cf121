/* Finding the first value that passes a test. */
#ifndef KMCL_PRIMITIVES_SEARCH_H
#define KMCL_PRIMITIVES_SEARCH_H

#include "primitives/span.h"

/* The first i for which the test holds of a = values[i] and b = values[i + gap], or the count. Only
 * enqueues. */
void kmcl_find_first(kmcl_job *job, kmcl_span values, const char *test, size_t gap,
                     kmcl_span position);

#endif
