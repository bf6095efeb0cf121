/* Launching kernels, and timing them. */
#ifndef KMCL_RUNTIME_LAUNCH_H
#define KMCL_RUNTIME_LAUNCH_H

#include "base/sizes.h"
#include "runtime/job.h"

typedef struct kmcl_argument {
    size_t size;
    const void *value; /* NULL: local memory of that size */
    bool is_buffer;
} kmcl_argument;

#define KMCL_MEM(buffer) ((kmcl_argument){sizeof(cl_mem), &(cl_mem){buffer}, true})
#define KMCL_INT(number) ((kmcl_argument){sizeof(cl_int), &(cl_int){(cl_int)(number)}, false})
#define KMCL_UINT(number) ((kmcl_argument){sizeof(cl_uint), &(cl_uint){(cl_uint)(number)}, false})
#define KMCL_ULONG(number)                                                                         \
    ((kmcl_argument){sizeof(cl_ulong), &(cl_ulong){(cl_ulong)(number)}, false})
#define KMCL_DOUBLE(number) ((kmcl_argument){sizeof(cl_double), &(cl_double){number}, false})
#define KMCL_STRUCT(variable) ((kmcl_argument){sizeof(variable), &(variable), false})
#define KMCL_LOCAL(bytes) ((kmcl_argument){bytes, nullptr, false})

constexpr int KMCL_MAX_ARGUMENTS = 48;

/* Arguments in the kernel's order, ended by one of size 0. */
typedef struct kmcl_arguments {
    kmcl_argument list[KMCL_MAX_ARGUMENTS];
} kmcl_arguments;

#define KMCL_ARGUMENTS(...) (&(kmcl_arguments){{__VA_ARGS__}})

void kmcl_arguments_append(kmcl_arguments *arguments, const kmcl_arguments *more);

/* The kernel `name` of the recipe with `file` added. */
const kmcl_kernel *kmcl_kernel_of(kmcl_job *job, kmcl_recipe recipe, const char *file,
                                  const char *name);

/* How many work-items are worth starting for `tasks` independent tasks of about `operations` each.
 * Kernels loop over their tasks, so any number is correct. */
size_t kmcl_items_for(const kmcl_context *context, size_t tasks, size_t operations);

/* Whether a GPU would be mostly idle with this many work-items, so that shorter tasks for more of
 * them finish sooner. */
bool kmcl_leaves_room(const kmcl_context *context, size_t items);

/* `items` is rounded up to whole work-groups. */
void kmcl_launch(kmcl_job *job, const kmcl_kernel *kernel, size_t items,
                 const kmcl_arguments *arguments);

/* Every launch so far of a job that is measuring, for the caller to free. */
kmcl_measurement *kmcl_collect_timings(kmcl_job *job, size_t *count);
void kmcl_release_timings(kmcl_job *job);

#endif
