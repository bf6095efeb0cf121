#include "inject.h"

#include "base/hash.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

constexpr int MOST_FUNCTIONS = 64;
constexpr int MOST_CALLS = 1 << 18;
constexpr int MOST_BLOCKS = 1 << 16;
/* Three of the tests' own, and five of the library. */
constexpr int MOST_FRAMES = 8;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool watching;
static atomic_long objects;
static atomic_bool only_exposed;
static thread_local bool exposed;

static struct watch {
    call target; /* none while recording */
    outage how;
    bool fired;
    call next[MOST_FUNCTIONS]; /* of each function seen so far */
} watch;

static call calls[MOST_CALLS];
static size_t call_count;

/* Inverted, so that a leak checker does not take them for references. */
static uintptr_t blocks[MOST_BLOCKS];
static size_t block_count;

void watch_and_fail(call target, outage how)
{
    watch = (struct watch){.target = target, .how = how};
    watching = true;
}

void watch_and_record(void)
{
    call_count = 0;
    watch_and_fail((call){}, FAILS_ONCE);
}

bool watch_end(void)
{
    watching = false;
    return watch.fired;
}

void watch_only_exposed_threads(bool only)
{
    only_exposed = only;
}

void expose_this_thread(void)
{
    exposed = true;
}

const call *recorded_calls(size_t *count)
{
    *count = call_count;
    return calls;
}

static void record(call made)
{
    void *frames[MOST_FRAMES];
    const size_t depth = (size_t)backtrace(frames, MOST_FRAMES);
    made.place = kmcl_hash(KMCL_HASH_START, frames, depth * sizeof *frames);
    if (call_count == MOST_CALLS)
        abort();
    calls[call_count++] = made;
}

bool call_fails(const char *function)
{
    if (!watching || (only_exposed && !exposed))
        return false;
    pthread_mutex_lock(&lock);
    call *next = watch.next;
    while (next->function && next->function != function)
        next++;
    next->function = function;
    if (!watch.target.function)
        record(*next);
    const bool fails = (function == watch.target.function && next->number == watch.target.number) ||
                       (watch.fired && watch.how == FAILS_FROM_THEN_ON);
    watch.fired |= fails;
    next->number++;
    pthread_mutex_unlock(&lock);
    return fails;
}

void *block_taken(void *block)
{
    if (!block || !watching)
        return block;
    pthread_mutex_lock(&lock);
    if (block_count == MOST_BLOCKS)
        abort();
    blocks[block_count++] = ~(uintptr_t)block;
    pthread_mutex_unlock(&lock);
    return block;
}

void block_returned(const void *block)
{
    pthread_mutex_lock(&lock);
    for (size_t i = block_count; i--;)
        if (blocks[i] == ~(uintptr_t)block) {
            blocks[i] = blocks[--block_count];
            break;
        }
    pthread_mutex_unlock(&lock);
}

void objects_taken(long count)
{
    objects += count;
}

holdings holdings_now(void)
{
    pthread_mutex_lock(&lock);
    const holdings now = {(long)block_count, objects};
    pthread_mutex_unlock(&lock);
    return now;
}
