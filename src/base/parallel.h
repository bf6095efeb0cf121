/* Host threads, for moving and parsing bytes. Arithmetic on the points belongs in kernels. */
#ifndef KMCL_BASE_PARALLEL_H
#define KMCL_BASE_PARALLEL_H

#include <stddef.h>

constexpr int KMCL_MAX_WORKERS = 12;

/* Calls run(user, worker, task) once for each task below `tasks`. Cannot fail: worker 0 is the
 * calling thread, and does what no other could be started for. */
void kmcl_parallel_for(size_t tasks, void (*run)(void *user, size_t worker, size_t task),
                       void *user);

/* How many workers that has: 1 to KMCL_MAX_WORKERS. */
size_t kmcl_workers_for(size_t tasks);

size_t kmcl_usable_cores(void);

#endif
