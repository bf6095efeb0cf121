#include "base/parallel.h"

#include "base/sizes.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct shift {
    void (*run)(void *user, size_t worker, size_t task);
    void *user;
    size_t tasks;
    atomic_size_t next_task;
    atomic_size_t next_worker;
} shift;

struct kmcl_crew {
    sem_t called;
    sem_t done;
    shift *current; /* NULL sends the threads home */
    size_t count;
    pthread_t threads[KMCL_MAX_WORKERS];
};

static void *work(void *argument)
{
    shift *shared = argument;
    const size_t worker = shared->next_worker++;
    for (size_t task = shared->next_task++; task < shared->tasks; task = shared->next_task++)
        shared->run(shared->user, worker, task);
    return NULL;
}

size_t kmcl_worker_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? kmcl_min((size_t)CPU_COUNT(&cores), KMCL_MAX_WORKERS)
               : 1;
}

void kmcl_parallel_for(size_t tasks, void (*run)(void *user, size_t worker, size_t task),
                       void *user)
{
    shift shared = {.run = run, .user = user, .tasks = tasks};
    const size_t workers = tasks > 1 ? kmcl_min(tasks, kmcl_worker_count()) : 1;
    pthread_t threads[KMCL_MAX_WORKERS];
    size_t started = 0;
    while (started + 1 < workers && pthread_create(&threads[started], NULL, work, &shared) == 0)
        started++;
    work(&shared);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

/* Only a signal makes the wait fail. */
static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *serve(void *argument)
{
    kmcl_crew *crew = argument;
    for (await(&crew->called); crew->current; await(&crew->called)) {
        work(crew->current);
        sem_post(&crew->done);
    }
    return NULL;
}

kmcl_crew *kmcl_crew_create(void)
{
    kmcl_crew *crew = calloc(1, sizeof *crew);
    if (!crew)
        return NULL;
    sem_init(&crew->called, 0, 0);
    sem_init(&crew->done, 0, 0);
    const size_t workers = kmcl_worker_count();
    while (crew->count + 1 < workers &&
           pthread_create(&crew->threads[crew->count], NULL, serve, crew) == 0)
        crew->count++;
    return crew;
}

void kmcl_crew_free(kmcl_crew *crew)
{
    if (!crew)
        return;
    crew->current = NULL;
    for (size_t i = 0; i < crew->count; i++)
        sem_post(&crew->called);
    for (size_t i = 0; i < crew->count; i++)
        pthread_join(crew->threads[i], NULL);
    sem_destroy(&crew->called);
    sem_destroy(&crew->done);
    free(crew);
}

void kmcl_crew_for(kmcl_crew *crew, size_t tasks,
                   void (*run)(void *user, size_t worker, size_t task), void *user)
{
    if (!crew) {
        kmcl_parallel_for(tasks, run, user);
        return;
    }
    shift shared = {.run = run, .user = user, .tasks = tasks};
    const size_t helpers = kmcl_min(crew->count, kmcl_max(tasks, 1) - 1);
    crew->current = &shared;
    for (size_t i = 0; i < helpers; i++)
        sem_post(&crew->called);
    work(&shared);
    for (size_t i = 0; i < helpers; i++)
        await(&crew->done);
    crew->current = NULL;
}
