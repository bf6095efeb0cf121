/* The engine's parallel primitives, on the buffers of a context from kmcl_context_from_queue().
 * docs/primitives.md describes them.
 *
 * A call enqueues its work and returns, unless it says otherwise. Its results stay on the device.
 * Elements are 32- or 64-bit integers or floats, and an empty span is valid. */
#ifndef KMEANS_CL_PRIMITIVES_H
#define KMEANS_CL_PRIMITIVES_H

#include <kmeans_cl/device.h>

struct _cl_event; /* NOLINT(bugprone-reserved-identifier) */

/* `count` elements that start `offset` bytes into a cl_mem, which may be NULL if there are none. */
typedef struct kmcl_span {
    struct _cl_mem *buffer;
    size_t offset;
    size_t count;
    kmcl_type type;
} kmcl_span;

/* As in OpenCL's own calls. The work starts after the events of the list. Unless `done` is NULL, it
 * receives an event for the caller to release, or NULL on failure. A call takes NULL for neither.
 */
typedef struct kmcl_events {
    size_t wait_count;
    struct _cl_event *const *wait_list;
    struct _cl_event **done;
} kmcl_events;

/* An operator or comparison is one of these, or any OpenCL C expression in the elements a and b.
 * Integer sums and products wrap. KMCL_MIN and KMCL_MAX pass over NaN, and put -0 below +0. */
#define KMCL_SUM "a + b"
#define KMCL_PRODUCT "a * b"
#define KMCL_MIN "lesser(a, b)"
#define KMCL_MAX "greater(a, b)"
#define KMCL_EQUAL "a == b"
#define KMCL_LESS "a < b"
#define KMCL_GREATER "a > b"

/* Combines the values, in any order and grouping, into one element of their type. With no values,
 * the result is left as it is. */
KMCL_API kmcl_status kmcl_enqueue_reduce(kmcl_context *context, kmcl_span values,
                                         const char *operation, kmcl_span result,
                                         const kmcl_events *events);

/* The left fold from `initial`, which points to one element on the host and is read at once. */
KMCL_API kmcl_status kmcl_enqueue_accumulate(kmcl_context *context, kmcl_span values,
                                             const void *initial, const char *operation,
                                             kmcl_span result, const kmcl_events *events);

/* A `position` is one KMCL_UINT64. It receives an index into the span searched, or that span's
 * count if there is nothing to find. */

/* The first value that no other comes before: the minimum by KMCL_LESS, and the maximum by
 * KMCL_GREATER. The comparison is a strict weak order. NaN comes after every number. */
KMCL_API kmcl_status kmcl_enqueue_find_extremum(kmcl_context *context, kmcl_span values,
                                                const char *comparison, kmcl_span position,
                                                const kmcl_events *events);

/* The first i for which the comparison holds between a = values[i] and b = values[i + 1]. */
KMCL_API kmcl_status kmcl_enqueue_adjacent_find(kmcl_context *context, kmcl_span values,
                                                const char *comparison, kmcl_span position,
                                                const kmcl_events *events);

/* In the calls below, an index or label out of range moves nothing, and the others are served. The
 * position of the first goes to `first_bad`. If that is NULL, the call waits for its work instead,
 * and fails with KMCL_ERROR_INPUT if there was one. */

/* target[map[i]] = values[i]. Where an index occurs twice, either value may be stored. */
KMCL_API kmcl_status kmcl_enqueue_scatter(kmcl_context *context, kmcl_span values, kmcl_span map,
                                          kmcl_span target, const kmcl_span *first_bad,
                                          const kmcl_events *events);

/* target[i] = values[map[i]]. */
KMCL_API kmcl_status kmcl_enqueue_gather(kmcl_context *context, kmcl_span values, kmcl_span map,
                                         kmcl_span target, const kmcl_span *first_bad,
                                         const kmcl_events *events);

/* masses[c] = how many labels equal c, by the strategy and sizes of the options under
 * `mass_update`. Labels are integers of 8 to 64 bits, and masses of 32 or 64.
 *
 * With `weights`, float32 or float64, masses are float64: the exact sums, rounded once. A weight
 * that is negative or not finite is treated like a label out of range. */
KMCL_API kmcl_status kmcl_enqueue_mass_update(kmcl_context *context, kmcl_span labels,
                                              const kmcl_span *weights, kmcl_span masses,
                                              const kmcl_options *options,
                                              const kmcl_span *first_bad,
                                              const kmcl_events *events);

#endif
