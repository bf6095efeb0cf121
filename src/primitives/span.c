#include "primitives/span.h"

#include "runtime/buffer.h"

#include <stdio.h>
#include <string.h>

/* LOADS_PER_ITEM in the kernels. */
constexpr int LOADS_PER_ITEM = 8;
constexpr int GPU_ITEMS_PER_UNIT = 2048;

static const char *const type_names[] = {
    [KMCL_FLOAT32] = "float32", [KMCL_FLOAT64] = "float64", [KMCL_FLOAT16] = "float16",
    [KMCL_INT8] = "int8",       [KMCL_UINT8] = "uint8",     [KMCL_INT16] = "int16",
    [KMCL_UINT16] = "uint16",   [KMCL_INT32] = "int32",     [KMCL_UINT32] = "uint32",
    [KMCL_INT64] = "int64",     [KMCL_UINT64] = "uint64",
};

static bool is_among(kmcl_type type, unsigned types)
{
    return (size_t)type < KMCL_COUNT(type_names) && types >> type & 1;
}

static bool is_signed(kmcl_type type)
{
    return is_among(type, 1 << KMCL_INT8 | 1 << KMCL_INT16 | 1 << KMCL_INT32 | 1 << KMCL_INT64);
}

kmcl_job kmcl_call_start(kmcl_context *context)
{
    kmcl_job job = kmcl_job_start(context);
    kmcl_check_given(&job, "context", context);
    return job;
}

void kmcl_check_given(kmcl_job *job, const char *name, const void *pointer)
{
    if (!pointer)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "`%s` is NULL", name);
}

static void check_span(kmcl_job *job, const char *name, kmcl_span span, kmcl_type_set types,
                       bool written)
{
    if (!kmcl_ok(job))
        return;
    if (!is_among(span.type, types)) {
        job->status = KMCL_FAIL(KMCL_ERROR_INPUT, "`%s` has the wrong type; it takes:", name);
        for (kmcl_type type = 0; type < KMCL_COUNT(type_names); type++)
            if (is_among(type, types))
                kmcl_set_error("%s %s", kmcl_last_error(), type_names[type]);
    } else if (span.count > 0) {
        job->status = kmcl_buffer_check(job->context, span.buffer, span.offset, span.count,
                                        kmcl_type_size(span.type), written);
        if (!kmcl_ok(job))
            kmcl_set_error("`%s`: %s", name, kmcl_last_error());
    }
}

void kmcl_check_input(kmcl_job *job, const char *name, kmcl_span span, kmcl_type_set types)
{
    check_span(job, name, span, types, false);
}

void kmcl_check_output(kmcl_job *job, const char *name, kmcl_span span, kmcl_type_set types,
                       size_t count)
{
    if (span.count != count)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "`%s` has %zu elements, but needs %zu", name,
                      span.count, count);
    check_span(job, name, span, types, true);
}

void kmcl_check_position(kmcl_job *job, const char *name, kmcl_span span)
{
    kmcl_check_output(job, name, span, 1 << KMCL_UINT64, 1);
    /* Atomics read it too. */
    kmcl_check_input(job, name, span, 1 << KMCL_UINT64);
}

static size_t end_of(kmcl_span span)
{
    return span.offset + span.count * kmcl_type_size(span.type);
}

void kmcl_check_apart(kmcl_job *job, const char *name, kmcl_span output, kmcl_span input)
{
    if (output.buffer == input.buffer &&
        kmcl_max(output.offset, input.offset) < kmcl_min(end_of(output), end_of(input)))
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT, "`%s` overlaps another span of the call", name);
}

void kmcl_check_first_bad(kmcl_job *job, const kmcl_span *first_bad, const kmcl_span others[3])
{
    if (!first_bad)
        return;
    kmcl_check_position(job, "first_bad", *first_bad);
    for (size_t i = 0; i < 3; i++)
        kmcl_check_apart(job, "first_bad", *first_bad, others[i]);
}

kmcl_type kmcl_unsigned_type(size_t bytes)
{
    return bytes == 1   ? KMCL_UINT8
           : bytes == 2 ? KMCL_UINT16
           : bytes == 4 ? KMCL_UINT32
                        : KMCL_UINT64;
}

uint64_t kmcl_largest_of(kmcl_type type)
{
    return UINT64_MAX >> (64 - 8 * kmcl_max(kmcl_type_size(type), 1) + is_signed(type));
}

size_t kmcl_indices_below(kmcl_type type, size_t count)
{
    return count > kmcl_largest_of(type) ? kmcl_largest_of(type) + 1 : count;
}

void kmcl_recipe_define_element(kmcl_recipe *recipe, kmcl_type type)
{
    kmcl_recipe_define(recipe, "ELEMENT_BYTES", kmcl_type_size(type));
    kmcl_recipe_define(recipe, "FLOATING", is_among(type, KMCL_FLOATS));
    kmcl_recipe_define(recipe, "SIGNED", is_signed(type));
}

kmcl_recipe kmcl_recipe_for_expression(kmcl_job *job, kmcl_type type, const char *expression,
                                       bool test)
{
    static const char form[] = "#include \"primitives/element.cl\"\n"
                               "INLINE %s evaluate(element a, element b) { return (\n%s\n); }\n";
    const size_t size = sizeof form + sizeof "element" + strlen(expression);
    char *text = kmcl_host_array(job, size, 1);
    if (text)
        snprintf(text, size, form, test ? "bool" : "element", expression);
    kmcl_recipe recipe = {.text = text};
    kmcl_recipe_define_element(&recipe, type);
    return recipe;
}

size_t kmcl_items_for_stream(const kmcl_context *context, size_t count)
{
    const size_t tasks = kmcl_max(kmcl_divide_up(count, LOADS_PER_ITEM), 1);
    return kmcl_min(kmcl_items_for(context, tasks, LOADS_PER_ITEM),
                    context->device.info.compute_units * (size_t)GPU_ITEMS_PER_UNIT);
}

void kmcl_open_position(kmcl_job *job, kmcl_span position, uint64_t none, size_t items)
{
    if (position.buffer && items > job->context->local_size)
        kmcl_store(job, position.buffer, position.offset, &none, sizeof none);
}

kmcl_span kmcl_position_or_own(kmcl_job *job, const kmcl_span *given)
{
    return given ? *given
                 : (kmcl_span){kmcl_device_array(job, 1, sizeof(cl_ulong)), 0, 1, KMCL_UINT64};
}

uint64_t kmcl_read_position(kmcl_job *job, kmcl_span position)
{
    uint64_t found = 0;
    kmcl_read_at(job, position.buffer, position.offset, &found, sizeof found);
    kmcl_wait(job);
    return found;
}
