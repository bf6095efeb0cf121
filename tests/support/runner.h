/* The test program: naming, selecting and repeating tests. */
#ifndef TESTS_RUNNER_H
#define TESTS_RUNNER_H

#include "harness.h"

/* A test runs once for each precision and set of kernels that it names. */
constexpr int ON_NATIVE = 1 << KERNELS_NATIVE;
constexpr int ON_PORTABLE_GPU = 1 << KERNELS_PORTABLE_GPU;
constexpr int ON_PORTABLE_CPU = 1 << KERNELS_PORTABLE_CPU;
constexpr int IN_FLOAT32 = 1 << KERNEL_SETS;
constexpr int IN_FLOAT64 = 2 << KERNEL_SETS;

constexpr int IN_BOTH = IN_FLOAT32 | IN_FLOAT64;
constexpr int ONCE = ON_NATIVE | IN_FLOAT32;
constexpr int EACH_PRECISION = ON_NATIVE | IN_BOTH;
constexpr int EACH_FAMILY = ON_NATIVE | ON_PORTABLE_GPU | IN_FLOAT32;
constexpr int EACH_OF_BOTH = EACH_PRECISION | EACH_FAMILY;

typedef struct test {
    const char *name;
    void (*run)(rig on);
    unsigned repeats;
} test;

/* clang-format off */
#define TEST(function, repeats) {#function, function, repeats}
/* clang-format on */

typedef struct test_group {
    const char *name;
    const test *tests; /* up to a zeroed one */
} test_group;

/* Tests are named GROUP/TEST/PRECISION/KERNELS. Arguments are shell patterns that select tests or,
 * after a `-`, drop them; `--list` prints the names instead. The groups `slow` and `child` run only
 * for a pattern that starts with their name. */
int run_test_groups(const test_group *groups, size_t group_count, int argc, char **argv);

/* Runs a test of the group `child` in a new process, with `variables` ("A=1 B=2") added to its
 * environment. It has to pass; returns what it gave to report_to_parent(), or 0. */
uint64_t run_child(rig on, const char *name, const char *variables);
void report_to_parent(uint64_t value);

#endif
