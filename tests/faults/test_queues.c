/* Failures in making a context, and in work on the caller's own queue and buffers. */
#include "../primitives/arrays.h"
#include "sweep.h"

#include <stdlib.h>
#include <string.h>

constexpr int ITEMS = 64;
constexpr int CLUSTERS = 4;

typedef struct spans {
    const workplace *place;
    kmcl_span values, map, target, position, weights, masses;
} spans;

static spans spans_of(rig on)
{
    const array values = array_of(on, KMCL_INT32, ITEMS), map = array_of(on, KMCL_INT32, ITEMS);
    const array weights = array_of(on, KMCL_FLOAT32, ITEMS);
    for (size_t i = 0; i < ITEMS; i++) {
        set_number(values, i, (i + 1) % CLUSTERS);
        set_number(map, i, ITEMS - 1 - i);
        set_number(weights, i, i);
    }
    upload(values);
    upload(map);
    upload(weights);
    return (spans){values.place,
                   values.span,
                   map.span,
                   array_of(on, KMCL_INT32, ITEMS).span,
                   array_of(on, KMCL_UINT64, 1).span,
                   weights.span,
                   array_of(on, KMCL_FLOAT64, CLUSTERS).span};
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the test's own calls are not to fail. */
typeof(clEnqueueReadBuffer) __real_clEnqueueReadBuffer;
typeof(clEnqueueFillBuffer) __real_clEnqueueFillBuffer;
/* NOLINTEND(bugprone-reserved-identifier) */

/* Also wipes the span, so that a later run cannot pass on what this one wrote. */
static kmcl_status collect(kmcl_status status, const spans *all, kmcl_span span, uint64_t *digest)
{
    uint64_t values[ITEMS];
    const size_t bytes = span.count * kmcl_type_size(span.type);
    cl_command_queue queue = all->place->queue;
    if (__real_clEnqueueReadBuffer(queue, span.buffer, CL_TRUE, span.offset, bytes, values, 0,
                                   nullptr, nullptr) != CL_SUCCESS ||
        __real_clEnqueueFillBuffer(queue, span.buffer, "?", 1, span.offset, bytes, 0, nullptr,
                                   nullptr) != CL_SUCCESS)
        abort();
    digest_add(digest, values, bytes);
    return status;
}

static kmcl_span first_of(kmcl_span span)
{
    span.count = 1;
    return span;
}

static kmcl_status add_up(kmcl_context *context, const spans *all, uint64_t *digest)
{
    const kmcl_span sum = first_of(all->target);
    return collect(kmcl_enqueue_reduce(context, all->values, KMCL_SUM, sum, nullptr), all, sum,
                   digest);
}

static kmcl_status run_primitives(const void *given, uint64_t *digest)
{
    const spans *all = given;
    kmcl_context *context = all->place->context;
    const kmcl_span one = first_of(all->target);
    cl_event done = nullptr;
    kmcl_status status = add_up(context, all, digest);
    if (status == KMCL_OK)
        status = collect(kmcl_enqueue_accumulate(context, all->values, &(int32_t){1}, KMCL_SUM, one,
                                                 &(kmcl_events){.done = &done}),
                         all, one, digest);
    if (status == KMCL_OK)
        status = collect(kmcl_enqueue_find_extremum(context, all->values, KMCL_LESS, all->position,
                                                    &(kmcl_events){1, &done, nullptr}),
                         all, all->position, digest);
    if (status == KMCL_OK)
        status = collect(
            kmcl_enqueue_adjacent_find(context, all->values, KMCL_GREATER, all->position, nullptr),
            all, all->position, digest);
    if (status == KMCL_OK)
        status = collect(
            kmcl_enqueue_scatter(context, all->values, all->map, all->target, nullptr, nullptr),
            all, all->target, digest);
    if (status == KMCL_OK)
        status = collect(kmcl_enqueue_gather(context, all->values, all->map, all->target,
                                             &all->position, nullptr),
                         all, all->target, digest);
    if (status == KMCL_OK)
        status = collect(kmcl_enqueue_mass_update(context, all->values, &all->weights, all->masses,
                                                  nullptr, nullptr, nullptr),
                         all, all->masses, digest);
    if (done)
        clReleaseEvent(done);
    return status;
}

static void primitives(rig on)
{
    const spans all = spans_of(on);
    sweep(run_primitives, &all, all.place->context);
}

static kmcl_status predict_on_buffers(const void *given, uint64_t *digest)
{
    static const float centroids[][3] = {{1, 2, 3}, {40, 50, 60}};
    const spans *all = given;
    kmcl_span labels = all->target;
    labels.count = ITEMS / 3;
    kmcl_model *model = nullptr;
    kmcl_data *data = nullptr;
    kmcl_status status = kmcl_model_create(centroids, kmcl_row_major(KMCL_FLOAT32, 2, 3), &model);
    if (status == KMCL_OK)
        status =
            kmcl_data_from_buffer(all->place->context, all->weights.buffer, all->weights.offset,
                                  kmcl_column_major(KMCL_FLOAT32, labels.count, 3), nullptr, &data);
    if (status == KMCL_OK)
        status = collect(kmcl_predict_to_buffer(model, data, nullptr, labels.buffer, labels.offset),
                         all, labels, digest);
    kmcl_data_free(data);
    kmcl_model_free(model);
    return status;
}

static void buffers(rig on)
{
    const spans all = spans_of(on);
    sweep(predict_on_buffers, &all, all.place->context);
}

static kmcl_status make_contexts(const void *options, uint64_t *digest)
{
    kmcl_context *context = nullptr;
    const kmcl_status status = kmcl_context_create(options, &context);
    if (status == KMCL_OK) {
        const kmcl_device_info *device = kmcl_context_device(context);
        digest_add(digest, device->name, strlen(device->name));
        digest_add(digest, &device->memory_bytes, sizeof device->memory_bytes);
        digest_add(digest, &device->compute_units, sizeof device->compute_units);
    }
    kmcl_context_free(context);
    return status;
}

void making_contexts(rig on)
{
    const char *device = kmcl_context_device(context_of(on))->id;
    sweep(make_contexts, options_of(scoped_text("device=%s", device)), nullptr);
}

static kmcl_status build_and_run(const void *given, uint64_t *digest)
{
    const spans *all = given;
    kmcl_context *context = nullptr;
    kmcl_status status = kmcl_context_from_queue(all->place->queue, &context);
    if (status == KMCL_OK)
        status = add_up(context, all, digest);
    kmcl_context_free(context);
    return status;
}

static void building_programs(rig on)
{
    const spans all = spans_of(on);
    sweep(build_and_run, &all, nullptr);
}

const test queue_tests[] = {
    TEST(primitives, ONCE),
    TEST(buffers, ONCE),
    TEST(making_contexts, ONCE),
    TEST(building_programs, ONCE),
    {},
};
