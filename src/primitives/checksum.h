#ifndef KMCL_PRIMITIVES_CHECKSUM_H
#define KMCL_PRIMITIVES_CHECKSUM_H

#include "runtime/rows.h"

/* Of the values and weights, in their order. It is the same for any chunks, ranks and device, and
 * detects accidents, not tampering. Waits for the result. */
uint64_t kmcl_checksum_rows(kmcl_job *job, const kmcl_rows *rows);

#endif
