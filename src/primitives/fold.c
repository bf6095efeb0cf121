#include "primitives/fold.h"

#include <string.h>

/* The largest `partial` of the kernels. */
constexpr int PARTIAL_BYTES = 16;

typedef struct fold {
    kmcl_recipe recipe;
    const char *file;
    kmcl_span values;
    const void *initial; /* may be NULL */
    kmcl_span result;
} fold;

static bool wraps(kmcl_type type, const char *operation)
{
    return type != KMCL_FLOAT32 && type != KMCL_FLOAT64 &&
           (strcmp(operation, KMCL_SUM) == 0 || strcmp(operation, KMCL_PRODUCT) == 0);
}

static fold fold_of_values(kmcl_job *job, kmcl_span values, const char *operation)
{
    const kmcl_type type = wraps(values.type, operation)
                               ? kmcl_unsigned_type(kmcl_type_size(values.type))
                               : values.type;
    return (fold){.recipe = kmcl_recipe_for_expression(job, type, operation, false),
                  .file = "primitives/fold_values.cl",
                  .values = values};
}

/* Writes to `partials` or, if that is NULL, to the result. */
static void launch(kmcl_job *job, const fold *how, const char *name, size_t items,
                   kmcl_arguments *arguments, cl_mem partials)
{
    static const cl_ulong none = 0;
    const kmcl_argument initial = {kmcl_type_size(how->values.type),
                                   how->initial ? how->initial : &none, false};
    const kmcl_arguments *output = KMCL_ARGUMENTS(KMCL_MEM(partials), KMCL_SPAN(how->result),
                                                  initial, KMCL_UINT(how->initial != nullptr));
    kmcl_arguments_append(arguments, output);
    kmcl_launch(job, kmcl_kernel_of(job, how->recipe, how->file, name), items, arguments);
}

static void fold_blocks(kmcl_job *job, const fold *how, size_t length, size_t items,
                        cl_mem partials)
{
    launch(
        job, how, "fold_blocks", items,
        KMCL_ARGUMENTS(KMCL_SPAN(how->values), KMCL_ULONG(how->values.count), KMCL_ULONG(length)),
        partials);
}

/* A block for each of a CPU's work-items, or a tree for each of a GPU's groups. */
static void fold_in_parallel(kmcl_job *job, const fold *how, size_t items)
{
    const size_t count = how->values.count;
    const size_t length = kmcl_divide_up(count, items);
    const size_t parts = job->context->cpu_kernels
                             ? kmcl_divide_up(count, length)
                             : kmcl_divide_up(items, job->context->local_size);
    cl_mem partials = parts > 1 ? kmcl_device_array(job, parts, PARTIAL_BYTES) : nullptr;
    if (job->context->cpu_kernels)
        fold_blocks(job, how, length, parts, partials);
    else
        launch(job, how, "fold_tiles", items,
               KMCL_ARGUMENTS(KMCL_SPAN(how->values), KMCL_ULONG(count)), partials);
    if (partials)
        launch(job, how, "fold_partials", 1, KMCL_ARGUMENTS(KMCL_MEM(partials), KMCL_UINT(parts)),
               nullptr);
}

void kmcl_reduce(kmcl_job *job, kmcl_span values, const void *initial, const char *operation,
                 kmcl_span result)
{
    if (values.count == 0) {
        if (initial)
            kmcl_store(job, result.buffer, result.offset, initial, kmcl_type_size(result.type));
        return;
    }
    fold how = fold_of_values(job, values, operation);
    how.initial = initial;
    how.result = result;
    fold_in_parallel(job, &how, kmcl_items_for_stream(job->context, values.count));
}

cl_mem kmcl_reduce_blocks(kmcl_job *job, kmcl_span values, const char *operation, size_t length)
{
    const size_t blocks = kmcl_divide_up(values.count, length);
    const fold how = fold_of_values(job, values, operation);
    cl_mem results = kmcl_device_array(job, blocks, kmcl_type_size(values.type));
    fold_blocks(job, &how, length, kmcl_items_for(job->context, blocks, length), results);
    return results;
}

void kmcl_accumulate(kmcl_job *job, kmcl_span values, const void *initial, const char *operation,
                     kmcl_span result)
{
    if (values.count == 0 || wraps(values.type, operation) || strcmp(operation, KMCL_MIN) == 0 ||
        strcmp(operation, KMCL_MAX) == 0) {
        kmcl_reduce(job, values, initial, operation, result);
        return;
    }
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, kmcl_recipe_for_expression(job, values.type, operation, false),
                       "primitives/fold_in_order.cl", "fold_in_order");
    kmcl_launch(job, kernel, 1,
                KMCL_ARGUMENTS(KMCL_SPAN(values), KMCL_ULONG(values.count), KMCL_SPAN(result),
                               {kmcl_type_size(values.type), initial, false}));
}

void kmcl_find_extremum(kmcl_job *job, kmcl_span values, const char *comparison,
                        size_t serial_limit, kmcl_span position)
{
    const kmcl_context *context = job->context;
    if (values.count == 0) {
        kmcl_store(job, position.buffer, position.offset, &(cl_ulong){}, sizeof(cl_ulong));
        return;
    }
    const fold how = {.recipe = kmcl_recipe_for_expression(job, values.type, comparison, true),
                      .file = "primitives/fold_extremum.cl",
                      .values = values,
                      .result = position};
    if (values.count <= serial_limit)
        fold_blocks(job, &how, values.count, 1, nullptr);
    else
        fold_in_parallel(job, &how,
                         context->cpu_kernels ? context->device.info.compute_units
                                              : kmcl_items_for_stream(context, values.count));
}
