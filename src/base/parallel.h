/* Host threads, for moving bytes. Arithmetic on the points belongs in kernels. */
#ifndef KMCL_BASE_PARALLEL_H
#define KMCL_BASE_PARALLEL_H

#include <stddef.h>

#define KMCL_MAX_WORKERS 16

/* Calls run(user, worker, task) once for each task below `tasks`, with worker < KMCL_MAX_WORKERS.
 * Cannot fail: the calling thread does what no other could be started for. */
void kmcl_parallel_for(size_t tasks, void (*run)(void *user, size_t worker, size_t task),
                       void *user);

/* How many workers there are for enough tasks. */
size_t kmcl_worker_count(void);

/* Threads that stay between calls which are too short to start their own. NULL, which is also what
 * a failure to create one gives, stands for new threads. */
typedef struct kmcl_crew kmcl_crew;

kmcl_crew *kmcl_crew_create(void);
void kmcl_crew_free(kmcl_crew *crew);
void kmcl_crew_for(kmcl_crew *crew, size_t tasks,
                   void (*run)(void *user, size_t worker, size_t task), void *user);

#endif
