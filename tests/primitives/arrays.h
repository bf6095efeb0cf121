/* Arrays on a queue of the test's own, each with a copy on the host. Everything is scoped. */
#ifndef TESTS_PRIMITIVES_ARRAYS_H
#define TESTS_PRIMITIVES_ARRAYS_H

#include "runner.h"

#include <CL/cl.h>

extern const test call_tests[];
extern const test fold_tests[];
extern const test mass_tests[];
extern const test movement_tests[];

typedef struct workplace {
    cl_context opencl;
    cl_command_queue queue;
    kmcl_context *context;
} workplace;

/* Shared between tests. */
const workplace *workplace_of(rig on);
void forget_queues(void);

/* The span lies at an odd offset in its buffer, between guard bytes. */
typedef struct array {
    const workplace *place;
    kmcl_span span;
    void *host;
} array;

/* Zeros on the host, and guard bytes on the device until it is uploaded. */
array array_of(rig on, kmcl_type type, size_t count);
void upload(array values);

/* The device's values, once the guards are found whole. */
array downloaded(array values);

/* Elements as numbers. Integers wrap, and a long double holds each type exactly. */
long double number_at(array values, size_t index);
void set_number(array values, size_t index, long double number);
void set_bits(array values, size_t index, uint64_t bits);

/* The one element of a result. */
long double result_of(array result);

static inline bool is_float(kmcl_type type)
{
    return type == KMCL_FLOAT32 || type == KMCL_FLOAT64;
}

/* Counts on both sides of each threshold of the primitives, and random ones between; up to a
 * SIZE_MAX. KMEANS_CL_TEST_MOST_ITEMS leaves out the larger ones, for a simulator's sake. */
const size_t *counts_to_try(rig on);

/* The same with no more than `most`. */
const size_t *counts_up_to(rig on, size_t most);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `count`. */
#define FOR_COUNTS(count, list) for (const size_t *count = (list); *count != SIZE_MAX; count++)

#endif
