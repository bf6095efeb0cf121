#include "base/parallel.h"

#include "base/sizes.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct crew {
    void (*run)(void *user, size_t worker, size_t task);
    void *user;
    size_t tasks;
    atomic_size_t next_task;
    atomic_size_t next_worker;
} crew;

static void work(crew *shared, size_t worker)
{
    for (size_t task = shared->next_task++; task < shared->tasks; task = shared->next_task++)
        shared->run(shared->user, worker, task);
}

static void *help(void *argument)
{
    crew *shared = argument;
    work(shared, shared->next_worker++);
    return nullptr;
}

size_t kmcl_usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

size_t kmcl_workers_for(size_t tasks)
{
    return tasks > 1 ? kmcl_min(kmcl_min(tasks, kmcl_usable_cores()), KMCL_MAX_WORKERS) : 1;
}

void kmcl_parallel_for(size_t tasks, void (*run)(void *user, size_t worker, size_t task),
                       void *user)
{
    crew shared = {.run = run, .user = user, .tasks = tasks, .next_worker = 1};
    const size_t workers = kmcl_workers_for(tasks);
    pthread_t threads[KMCL_MAX_WORKERS];
    size_t started = 0;
    while (started + 1 < workers && pthread_create(&threads[started], nullptr, help, &shared) == 0)
        started++;
    work(&shared, 0);
    while (started > 0)
        pthread_join(threads[--started], nullptr);
}
