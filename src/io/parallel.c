#include "io/parallel.h"

#include "base/sizes.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define MOST_WORKERS 64

typedef struct queue {
    parallel_task task;
    void *shared;
    size_t count;
    atomic_size_t next_index, next_worker;
} queue;

size_t parallel_workers(size_t count)
{
    static size_t cores;
    cpu_set_t allowed;
    if (!cores)
        cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                                    : MOST_WORKERS;
    return kmcl_clamp(count, 1, kmcl_min(cores, MOST_WORKERS));
}

static void drain(queue *tasks, size_t worker)
{
    for (size_t index; (index = tasks->next_index++) < tasks->count;)
        tasks->task(tasks->shared, index, worker);
}

static void *help(void *argument)
{
    queue *tasks = argument;
    drain(tasks, tasks->next_worker++);
    return NULL;
}

void parallel_for(size_t count, parallel_task task, void *shared)
{
    queue tasks = {.task = task, .shared = shared, .count = count, .next_worker = 1};
    pthread_t threads[MOST_WORKERS];
    size_t started = 0;
    while (started + 1 < parallel_workers(count) &&
           pthread_create(&threads[started], NULL, help, &tasks) == 0)
        started++;
    drain(&tasks, 0);
    while (started)
        pthread_join(threads[--started], NULL);
}
