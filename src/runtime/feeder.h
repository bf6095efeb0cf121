/* Uploads from ordinary host memory at nearly the rate of pinned memory. */
#ifndef KMCL_RUNTIME_FEEDER_H
#define KMCL_RUNTIME_FEEDER_H

#include "runtime/transfer.h"

typedef struct kmcl_feeder kmcl_feeder;

/* `bytes` is about how much it will upload. Close it after a failure too. */
cl_int kmcl_feeder_open(kmcl_context *context, size_t bytes, kmcl_feeder **feeder);

/* Waits for its uploads. `feeder` may be NULL. */
void kmcl_feeder_close(kmcl_feeder *feeder);

/* Enqueues an upload, whose bytes have been taken on return. `likely_next` may be NULL; if not, the
 * feeder starts on it, and so uses its `user` until the next call. An upload with that `user` must
 * be of the same items. */
cl_int kmcl_feed(kmcl_feeder *feeder, cl_command_queue queue, const kmcl_transfer *transfer,
                 const kmcl_transfer *likely_next);

#endif
