/* Host threads, for moving bytes. Arithmetic on the points belongs in kernels. */
#ifndef KMCL_BASE_PARALLEL_H
#define KMCL_BASE_PARALLEL_H

#include <stddef.h>

#define KMCL_MAX_WORKERS 12

/* Calls run(user, worker, task) once for each task below `tasks`, with worker < KMCL_MAX_WORKERS.
 * Cannot fail: the calling thread does what no other could be started for. */
void kmcl_parallel_for(size_t tasks, void (*run)(void *user, size_t worker, size_t task),
                       void *user);

size_t kmcl_usable_cores(void);

#endif
