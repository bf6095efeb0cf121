/* Makes the library's allocations and OpenCL calls fail, and counts what it holds. The linker sends
 * those calls to wrappers.c, so the library itself has no hook. */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stddef.h>
#include <stdint.h>

/* One call of a run. Each function counts by itself, since threads and polling disturb the order.
 */
typedef struct call {
    const char *function;
    size_t number;  /* among the calls of that function, from 0 */
    uint64_t place; /* a hash of the innermost callers */
} call;

typedef enum outage {
    FAILS_FROM_THEN_ON, /* and so does every other function */
    FAILS_ONCE,
} outage;

/* Between either of these and watch_end(), calls are watched, on all threads. */
void watch_and_record(void);
void watch_and_fail(call target, outage how);

/* Whether a call was made to fail. */
bool watch_end(void);

/* While `only` is set, the calls of threads that have not been exposed neither count nor fail. */
void watch_only_exposed_threads(bool only);
void expose_this_thread(void);

/* Those of the latest recording. */
const call *recorded_calls(size_t *count);

typedef struct holdings {
    long blocks;  /* of host memory, taken while watching */
    long objects; /* references to OpenCL objects */
} holdings;

holdings holdings_now(void);

/* For the wrappers. */
bool call_fails(const char *function);
void *block_taken(void *block);
void block_returned(const void *block);
void objects_taken(long count);

#endif
