/* What every primitive's call has in common: events, and the refusal of bad arguments. */
#include "arrays.h"

static cl_int status_of(cl_event event)
{
    cl_int status = 0;
    assert_int_equal(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
        CL_SUCCESS);
    return status;
}

constexpr int CALLS = 7;
constexpr int VALUES = 100;

/* Number `call` of the primitives, on values that are all 1. Returns what `result` should hold. */
static unsigned enqueue(size_t call, array values, array spare, array position, array result,
                        const kmcl_events *events)
{
    kmcl_context *context = values.place->context;
    const kmcl_span all = values.span;
    const kmcl_span one = {all.buffer, all.offset, 1, all.type};
    const int32_t initial = 5;
    switch (call) {
    case 0:
        assert_ok(kmcl_enqueue_reduce(context, all, KMCL_SUM, result.span, events));
        return VALUES;
    case 1:
        assert_ok(kmcl_enqueue_accumulate(context, all, &initial, KMCL_SUM, result.span, events));
        return VALUES + initial;
    case 2:
        assert_ok(kmcl_enqueue_gather(context, all, one, result.span, &position.span, events));
        return 1;
    case 3:
        assert_ok(kmcl_enqueue_scatter(context, one, one, spare.span, &position.span, events));
        return 0;
    case 4:
        assert_ok(
            kmcl_enqueue_find_extremum(context, all, "abs(a) < abs(b)", position.span, events));
        return 0;
    case 5:
        assert_ok(kmcl_enqueue_adjacent_find(context, all, KMCL_EQUAL, position.span, events));
        return 0;
    default:
        assert_ok(kmcl_enqueue_mass_update(context, all, nullptr, spare.span,
                                           options_of("strategy=part_private"), &position.span,
                                           events));
        return 0;
    }
}

static void calls_return_before_their_wait_list(rig on)
{
    const array values = array_of(on, KMCL_INT32, VALUES);
    for (size_t i = 0; i < VALUES; i++)
        set_number(values, i, 1);
    upload(values);
    for (size_t call = 0; call < CALLS; call++) {
        const array result = array_of(on, KMCL_INT32, 1);
        upload(result);
        cl_event gate = clCreateUserEvent(values.place->opencl, nullptr);
        cl_event done = nullptr;
        const unsigned expected =
            enqueue(call, values, array_of(on, KMCL_INT32, 2), array_of(on, KMCL_UINT64, 1), result,
                    &(kmcl_events){1, &gate, &done});
        clFlush(values.place->queue);
        const cl_int before = status_of(done);
        clSetUserEventStatus(gate, CL_COMPLETE);
        assert_int_equal(clWaitForEvents(1, &done), CL_SUCCESS);
        assert_true(before > CL_COMPLETE);
        assert_true(result_of(result) == expected);
        clReleaseEvent(gate);
        clReleaseEvent(done);
    }
}

static void empty_spans_need_no_buffer(rig on)
{
    kmcl_context *context = workplace_of(on)->context;
    const kmcl_span none = {.type = KMCL_INT32};
    const array position = array_of(on, KMCL_UINT64, 1);
    assert_ok(kmcl_enqueue_adjacent_find(context, none, KMCL_EQUAL, position.span, nullptr));
    assert_true(result_of(position) == 0);
    assert_ok(kmcl_enqueue_scatter(context, none, none, none, nullptr, nullptr));
    assert_ok(kmcl_enqueue_gather(context, none, none, none, nullptr, nullptr));
    assert_ok(kmcl_enqueue_mass_update(context, none, nullptr, none,
                                       options_of("strategy=part_private"), nullptr, nullptr));
}

#define assert_invalid(call, ...) assert_refused(call, KMCL_ERROR_INPUT, __VA_ARGS__)

static void bad_arguments_are_refused(rig on)
{
    kmcl_context *context = workplace_of(on)->context;
    const kmcl_span values = array_of(on, KMCL_INT32, 10).span;
    const kmcl_span other = array_of(on, KMCL_INT32, 10).span;
    const kmcl_span result = array_of(on, KMCL_INT32, 1).span;
    const kmcl_span floats = array_of(on, KMCL_FLOAT32, 10).span;
    const kmcl_span too_long = {values.buffer, values.offset, 14, KMCL_INT32};
    const kmcl_span askew = {values.buffer, 2, 1, KMCL_INT32};
    const kmcl_span no_type = {values.buffer, 0, 1, (kmcl_type)77};

    assert_invalid(kmcl_enqueue_reduce(nullptr, values, KMCL_SUM, result, nullptr), "`context`");
    assert_invalid(kmcl_enqueue_reduce(context, values, nullptr, result, nullptr), "`operation`");
    assert_invalid(kmcl_enqueue_reduce(context, too_long, KMCL_SUM, result, nullptr), "too small");
    assert_invalid(kmcl_enqueue_reduce(context, askew, KMCL_SUM, result, nullptr), "offset 2");
    assert_invalid(kmcl_enqueue_reduce(context, no_type, KMCL_SUM, result, nullptr), "wrong type");
    assert_invalid(kmcl_enqueue_reduce(context, floats, KMCL_SUM, result, nullptr), "`result`",
                   "float32");
    assert_invalid(kmcl_enqueue_reduce(context, values, KMCL_SUM, other, nullptr), "needs 1");
    assert_invalid(
        kmcl_enqueue_reduce(context, values, KMCL_SUM, result, &(kmcl_events){.wait_count = 1}),
        "wait list");
    assert_invalid(kmcl_enqueue_accumulate(context, values, nullptr, KMCL_SUM, result, nullptr),
                   "`initial`");
    assert_invalid(kmcl_enqueue_find_extremum(context, values, KMCL_LESS, result, nullptr),
                   "uint64");
    assert_invalid(kmcl_enqueue_scatter(context, values, floats, other, nullptr, nullptr), "`map`");
    assert_invalid(kmcl_enqueue_scatter(context, values, result, other, nullptr, nullptr),
                   "`map` has 1");
    assert_invalid(kmcl_enqueue_gather(context, values, other, values, nullptr, nullptr),
                   "overlaps");
    assert_invalid(
        kmcl_enqueue_mass_update(context, floats, nullptr, other, nullptr, nullptr, nullptr),
        "`labels`");
    assert_invalid(
        kmcl_enqueue_mass_update(context, values, &floats, other, nullptr, nullptr, nullptr),
        "`masses`", "float64");

    cl_event done = (cl_event)&done;
    assert_refused(
        kmcl_enqueue_reduce(context, values, "a + typo", result, &(kmcl_events){.done = &done}),
        KMCL_ERROR_DEVICE, "typo");
    assert_null(done);
}

const test call_tests[] = {
    TEST(calls_return_before_their_wait_list, ONCE),
    TEST(empty_spans_need_no_buffer, ONCE),
    TEST(bad_arguments_are_refused, ONCE),
    {},
};
