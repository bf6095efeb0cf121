/* Pinned host memory, through which large transfers reach a device with memory of its own. */
#ifndef KMCL_RUNTIME_STAGING_H
#define KMCL_RUNTIME_STAGING_H

#include "base/parallel.h"
#include "runtime/transfer.h"

/* Transfers on `queue`, with the threads of `crew` or, if that is NULL, new ones. An upload has
 * taken its bytes on return, but may still be under way. */
cl_int kmcl_stage_transfer(kmcl_context *context, cl_command_queue queue, kmcl_crew *crew,
                           const kmcl_transfer *transfer);

void kmcl_release_staging(kmcl_context *context);

#endif
