/* Host work on all cores. */
#ifndef KMCL_IO_PARALLEL_H
#define KMCL_IO_PARALLEL_H

#include <stddef.h>

/* Worker 0 is the calling thread. */
typedef void (*parallel_task)(void *shared, size_t index, size_t worker);

/* How many workers share `count` tasks. */
size_t parallel_workers(size_t count);

/* Runs the task once for each index below `count`. */
void parallel_for(size_t count, parallel_task task, void *shared);

#endif
