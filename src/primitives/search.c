#include "primitives/search.h"

void kmcl_find_first(kmcl_job *job, kmcl_span values, const char *test, size_t gap,
                     kmcl_span position)
{
    if (values.count <= gap) {
        kmcl_store(job, position.buffer, position.offset, &(cl_ulong){values.count},
                   sizeof(cl_ulong));
        return;
    }
    kmcl_recipe recipe = kmcl_recipe_for_expression(job, values.type, test, true);
    kmcl_recipe_define(&recipe, "GAP", gap);
    const kmcl_kernel *kernel =
        kmcl_kernel_of(job, recipe, "primitives/find_first.cl", "find_first");
    const size_t items = kmcl_items_for_stream(job->context, values.count);
    kmcl_open_position(job, position, values.count, items);
    kmcl_launch(
        job, kernel, items,
        KMCL_ARGUMENTS(KMCL_SPAN(values), KMCL_ULONG(values.count - gap), KMCL_SPAN(position)));
}
