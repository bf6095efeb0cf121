/* Running the engine through its public interface, in tests that repeat for each precision and
 * set of kernels. Handles are scoped. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "reference.h"
#include "samples.h"
#include "scope.h"

#include <kmeans_cl/kmeans_cl.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum kernel_set {
    KERNELS_NATIVE,       /* what the device gets by default */
    KERNELS_PORTABLE_GPU, /* on any device */
    KERNELS_PORTABLE_CPU,
    KERNEL_SETS,
} kernel_set;

typedef enum arrangement {
    BY_ROWS,
    BY_COLUMNS,
    BACKWARDS_WITH_GAPS,
    ARRANGEMENTS,
} arrangement;

/* What one run of a test is given. */
typedef struct rig {
    kmcl_type type;
    kernel_set kernels;
    size_t max_buffer;    /* bytes in a chunk; 0: as many as the device takes */
    const char *device;   /* NULL: KMEANS_CL_TEST_DEVICE, or auto */
    bool own_memory;      /* a CPU is taken for a device with memory of its own */
    arrangement arranged; /* how the values lie in memory */
} rig;

/* Fails the test, and tells static analysis that it does not return. */
#define FAIL(...)                                                                                  \
    do {                                                                                           \
        print_error("%s\n", scoped_text(__VA_ARGS__));                                             \
        fail();                                                                                    \
        unreachable();                                                                             \
    } while (0)

/* Static analysis goes on after cmocka's own. */
#undef assert_non_null
#define assert_non_null(pointer)                                                                   \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            FAIL("%s is null", #pointer);                                                          \
    } while (0)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != KMCL_OK)                                                                     \
            FAIL("%s: %s", #call, kmcl_last_error());                                              \
    } while (0)

/* The call fails with this status, and its message holds every listed text. */
#define assert_refused(call, status, ...)                                                          \
    assert_no_fault(refusal_fault(call, status, (const char *[]){__VA_ARGS__, nullptr}), #call)

#define assert_same(expected, found) assert_no_fault(outcome_difference(expected, found), #found)

/* Within a relative tolerance, which may be 0. */
#define assert_near(found, expected, tolerance)                                                    \
    assert_no_fault(nearness_fault(found, expected, tolerance), #found)

#define assert_no_fault(fault, subject) check_no_fault(fault, subject, __FILE__, __LINE__)

void check_no_fault(const char *fault, const char *subject, const char *file, int line);
const char *refusal_fault(kmcl_status found, kmcl_status expected, const char *const *texts);
const char *nearness_fault(double found, double expected, double tolerance);

/* The distance from 1 to the next value. */
double epsilon_of(kmcl_type type);

/* Shared between tests, since making one is slow. */
kmcl_context *context_of(rig on);

/* Frees the shared contexts, so that later ones read the environment and the cache anew. */
void forget_contexts(void);

/* Whether the rig runs the family of kernels written for GPUs. */
bool runs_gpu_kernels(rig on);

/* From words such as "clusters=3 tol=0". */
kmcl_options *options_of(const char *settings);

kmcl_data *data_of(rig on, matrix values);
kmcl_model *model_of(matrix centroids);

/* Takes over the result. */
outcome outcome_of(kmcl_result *result);

/* For two results of the engine: the same bytes, reached by the same iterations, trials and
 * candidates. */
void assert_same_history(outcome expected, outcome found);

/* `found` may be NULL. */
kmcl_status try_fit(rig on, problem task, const char *settings, outcome *found);
outcome fit(rig on, problem task, const char *settings);
int32_t *predict(rig on, const kmcl_model *model, matrix values, const char *settings);

/* A progress callback that cancels once the size_t at `user` has run out. */
bool count_down(const kmcl_progress *progress, void *user);

/* Requires that memory_limit was refused, and returns the least that the message asks for. */
size_t bytes_needed(kmcl_status status);

/* Fits from the problem's start with `tol=0`, and requires the reference's bytes. */
outcome fit_as_reference(rig on, problem task, size_t max_iter, const char *settings);

/* The names of the labeling methods that take this many features, up to a NULL. */
const char *const *labeling_methods(size_t features);

#endif
