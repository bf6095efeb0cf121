/* The primitives' public calls: each checks its arguments, and enqueues between the events. */
#include "primitives/fold.h"
#include "primitives/scatter.h"
#include "primitives/search.h"

#include <inttypes.h>

static void check_fold(kmcl_job *job, kmcl_span values, const char *operation, kmcl_span result)
{
    kmcl_check_given(job, "operation", operation);
    kmcl_check_input(job, "values", values, KMCL_NUMBERS);
    if (kmcl_ok(job))
        kmcl_check_output(job, "result", result, 1 << values.type, 1);
}

kmcl_status kmcl_enqueue_reduce(kmcl_context *context, kmcl_span values, const char *operation,
                                kmcl_span result, const kmcl_events *events)
{
    kmcl_job job = kmcl_call_start(context);
    check_fold(&job, values, operation, result);
    if (kmcl_job_follow(&job, events))
        kmcl_reduce(&job, values, nullptr, operation, result);
    return kmcl_job_leave(&job, events);
}

kmcl_status kmcl_enqueue_accumulate(kmcl_context *context, kmcl_span values, const void *initial,
                                    const char *operation, kmcl_span result,
                                    const kmcl_events *events)
{
    kmcl_job job = kmcl_call_start(context);
    kmcl_check_given(&job, "initial", initial);
    check_fold(&job, values, operation, result);
    if (kmcl_job_follow(&job, events))
        kmcl_accumulate(&job, values, initial, operation, result);
    return kmcl_job_leave(&job, events);
}

static void check_search(kmcl_job *job, kmcl_span values, const char *comparison,
                         kmcl_span position)
{
    kmcl_check_given(job, "comparison", comparison);
    kmcl_check_input(job, "values", values, KMCL_NUMBERS);
    kmcl_check_position(job, "position", position);
    kmcl_check_apart(job, "position", position, values);
}

kmcl_status kmcl_enqueue_find_extremum(kmcl_context *context, kmcl_span values,
                                       const char *comparison, kmcl_span position,
                                       const kmcl_events *events)
{
    kmcl_job job = kmcl_call_start(context);
    check_search(&job, values, comparison, position);
    if (kmcl_job_follow(&job, events))
        kmcl_find_extremum(&job, values, comparison, context->serial_limit, position);
    return kmcl_job_leave(&job, events);
}

kmcl_status kmcl_enqueue_adjacent_find(kmcl_context *context, kmcl_span values,
                                       const char *comparison, kmcl_span position,
                                       const kmcl_events *events)
{
    kmcl_job job = kmcl_call_start(context);
    check_search(&job, values, comparison, position);
    if (kmcl_job_follow(&job, events))
        kmcl_find_first(&job, values, comparison, 1, position);
    return kmcl_job_leave(&job, events);
}

static kmcl_status enqueue_movement(kmcl_context *context, bool scatter, kmcl_span values,
                                    kmcl_span map, kmcl_span target, const kmcl_span *first_bad,
                                    const kmcl_events *events)
{
    kmcl_job job = kmcl_call_start(context);
    kmcl_check_input(&job, "values", values, KMCL_NUMBERS);
    kmcl_check_input(&job, "map", map, KMCL_WIDE_INTEGERS);
    if (scatter && map.count != values.count)
        KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT, "`map` has %zu elements, but `values` has %zu",
                      map.count, values.count);
    if (kmcl_ok(&job))
        kmcl_check_output(&job, "target", target, 1 << values.type,
                          scatter ? target.count : map.count);
    kmcl_check_apart(&job, "target", target, values);
    kmcl_check_apart(&job, "target", target, map);
    kmcl_check_first_bad(&job, first_bad, (kmcl_span[]){values, map, target});
    if (kmcl_job_follow(&job, events)) {
        const kmcl_movement movement = {.scatter = scatter,
                                        .indexed = scatter ? target : values,
                                        .map = map,
                                        .plain = scatter ? values : target,
                                        .first_bad = kmcl_position_or_own(&job, first_bad)};
        kmcl_move_items(&job, &movement);
        const uint64_t bad = first_bad ? map.count : kmcl_read_position(&job, movement.first_bad);
        if (bad < map.count)
            KMCL_JOB_FAIL(&job, KMCL_ERROR_INPUT,
                          "map[%" PRIu64 "] is out of range: `%s` has %zu elements", bad,
                          scatter ? "target" : "values", movement.indexed.count);
    }
    return kmcl_job_leave(&job, events);
}

kmcl_status kmcl_enqueue_scatter(kmcl_context *context, kmcl_span values, kmcl_span map,
                                 kmcl_span target, const kmcl_span *first_bad,
                                 const kmcl_events *events)
{
    return enqueue_movement(context, true, values, map, target, first_bad, events);
}

kmcl_status kmcl_enqueue_gather(kmcl_context *context, kmcl_span values, kmcl_span map,
                                kmcl_span target, const kmcl_span *first_bad,
                                const kmcl_events *events)
{
    return enqueue_movement(context, false, values, map, target, first_bad, events);
}
