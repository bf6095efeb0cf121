/* What the primitives on spans share: checks of a caller's arguments, and typed kernels. */
#ifndef KMCL_PRIMITIVES_SPAN_H
#define KMCL_PRIMITIVES_SPAN_H

#include "runtime/launch.h"

#include <kmeans_cl/primitives.h>

typedef enum kmcl_type_set {
    KMCL_FLOATS = 1 << KMCL_FLOAT32 | 1 << KMCL_FLOAT64,
    KMCL_WIDE_INTEGERS = 1 << KMCL_INT32 | 1 << KMCL_UINT32 | 1 << KMCL_INT64 | 1 << KMCL_UINT64,
    KMCL_INTEGERS =
        KMCL_WIDE_INTEGERS | 1 << KMCL_INT8 | 1 << KMCL_UINT8 | 1 << KMCL_INT16 | 1 << KMCL_UINT16,
    KMCL_NUMBERS = KMCL_FLOATS | KMCL_WIDE_INTEGERS,
} kmcl_type_set;

/* A job for a public call; one that has failed if the context is NULL. */
kmcl_job kmcl_call_start(kmcl_context *context);

/* `name` is the parameter's. An output has exactly `count` elements. */
void kmcl_check_given(kmcl_job *job, const char *name, const void *pointer);
void kmcl_check_input(kmcl_job *job, const char *name, kmcl_span span, kmcl_type_set types);
void kmcl_check_output(kmcl_job *job, const char *name, kmcl_span span, kmcl_type_set types,
                       size_t count);
void kmcl_check_position(kmcl_job *job, const char *name, kmcl_span span);
void kmcl_check_apart(kmcl_job *job, const char *name, kmcl_span output, kmcl_span input);
void kmcl_check_first_bad(kmcl_job *job, const kmcl_span *first_bad, const kmcl_span others[3]);

/* The kernel arguments for a span's buffer and the index of its first element there. */
#define KMCL_SPAN(span) KMCL_MEM((span).buffer), KMCL_ULONG(kmcl_first_of(span))

static inline size_t kmcl_first_of(kmcl_span span)
{
    return span.offset / kmcl_max(kmcl_type_size(span.type), 1);
}

kmcl_type kmcl_unsigned_type(size_t bytes);

/* The largest value of an integer type. */
uint64_t kmcl_largest_of(kmcl_type type);

/* How many of the indices below `count` an integer type can hold. Kernels read indices as unsigned,
 * so this keeps negative ones out. */
size_t kmcl_indices_below(kmcl_type type, size_t count);

/* Defines the type of kernels/primitives/element.cl. */
void kmcl_recipe_define_element(kmcl_recipe *recipe, kmcl_type type);

/* A recipe with evaluate(a, b), which gives an element, or a bool for a `test`. The job owns its
 * text. */
kmcl_recipe kmcl_recipe_for_expression(kmcl_job *job, kmcl_type type, const char *expression,
                                       bool test);

/* Work-items to read `count` elements once, in at most one wave. */
size_t kmcl_items_for_stream(const kmcl_context *context, size_t count);

/* Readies the position for a launch of kernels/primitives/position.cl on `items` work-items. */
void kmcl_open_position(kmcl_job *job, kmcl_span position, uint64_t none, size_t items);

/* The caller's position, or one of the job's for NULL. */
kmcl_span kmcl_position_or_own(kmcl_job *job, const kmcl_span *given);

/* Waits for it. */
uint64_t kmcl_read_position(kmcl_job *job, kmcl_span position);

#endif
