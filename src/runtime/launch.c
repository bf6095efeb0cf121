#include "runtime/launch.h"

#include "runtime/pager.h"

#include <stdlib.h>

/* Less than this is done before another thread has woken. Tuned on Zen 5. */
constexpr int OPERATIONS_PER_THREAD = 400000;
/* Whole waves at most occupancies. */
constexpr int GPU_ITEMS_PER_UNIT = 6144;
constexpr int GPU_BUSY_ITEMS_PER_UNIT = 768;

struct kmcl_timing {
    kmcl_timing *earlier;
    cl_event event;
    kmcl_measurement measurement;
};

void kmcl_arguments_append(kmcl_arguments *arguments, const kmcl_arguments *more)
{
    kmcl_argument *end = arguments->list;
    while (end->size)
        end++;
    for (const kmcl_argument *argument = more->list; argument->size; argument++)
        *end++ = *argument;
}

const kmcl_kernel *kmcl_kernel_of(kmcl_job *job, kmcl_recipe recipe, const char *file,
                                  const char *name)
{
    const kmcl_kernel *kernel = nullptr;
    kmcl_recipe_add(&recipe, file);
    KMCL_STEP(job, kmcl_kernel_get(job->context, &recipe, name, &kernel));
    return kernel;
}

size_t kmcl_items_for(const kmcl_context *context, size_t tasks, size_t operations)
{
    const size_t units = context->device.info.compute_units;
    if (context->cpu_kernels)
        return kmcl_clamp(kmcl_times(tasks, operations) / OPERATIONS_PER_THREAD, 1,
                          kmcl_min(tasks, units));
    return kmcl_clamp(tasks, 1, units * GPU_ITEMS_PER_UNIT);
}

bool kmcl_leaves_room(const kmcl_context *context, size_t items)
{
    return !context->cpu_kernels &&
           items < context->device.info.compute_units * (size_t)GPU_BUSY_ITEMS_PER_UNIT;
}

static cl_event *start_timing(kmcl_job *job, const kmcl_kernel *kernel, size_t global_size)
{
    kmcl_timing *timing = malloc(sizeof *timing);
    if (!timing) {
        job->status = KMCL_OUT_OF_MEMORY();
        return nullptr;
    }
    *timing = (kmcl_timing){job->timings, nullptr, job->stamp};
    timing->measurement.kernel = kernel->name;
    timing->measurement.global_size = global_size;
    timing->measurement.local_size = kernel->local_size;
    job->timings = timing;
    return &timing->event;
}

/* A queue that profiles slows every command down. So only timed launches run on one, each between
 * two events that keep its place in the context's queue. Called under the context's lock. */
static cl_int enqueue_timed(kmcl_context *context, const kmcl_kernel *kernel, size_t global_size,
                            cl_event *event)
{
    cl_int code = CL_SUCCESS;
    if (!context->timed_queue)
        context->timed_queue = clCreateCommandQueue(context->handle, context->device.handle,
                                                    CL_QUEUE_PROFILING_ENABLE, &code);
    cl_event earlier = nullptr;
    if (code == CL_SUCCESS)
        code = clEnqueueMarkerWithWaitList(context->queue, 0, nullptr, &earlier);
    if (code != CL_SUCCESS)
        return code;
    clFlush(context->queue);
    code = clEnqueueNDRangeKernel(context->timed_queue, kernel->handle, 1, nullptr, &global_size,
                                  &kernel->local_size, 1, &earlier, event);
    clFlush(context->timed_queue);
    clReleaseEvent(earlier);
    if (code == CL_SUCCESS)
        code = clEnqueueBarrierWithWaitList(context->queue, 1, event, nullptr);
    /* The job waits only for the context's queue, and the kernel may read the caller's memory. */
    if (code != CL_SUCCESS)
        clFinish(context->timed_queue);
    return code;
}

/* `buffers` replace the arguments that are buffers. */
static void enqueue(kmcl_job *job, const kmcl_kernel *kernel, size_t items,
                    const kmcl_argument *list, const cl_mem *buffers)
{
    if (!kmcl_ok(job))
        return;
    const size_t global_size = kmcl_round_up(kmcl_max(items, 1), kernel->local_size);
    cl_event *event = job->measuring ? start_timing(job, kernel, global_size) : nullptr;
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&job->context->lock);
    for (cl_uint i = 0; list[i].size && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel->handle, i, list[i].size,
                              list[i].is_buffer ? &buffers[i] : list[i].value);
    if (code == CL_SUCCESS)
        code = event
                   ? enqueue_timed(job->context, kernel, global_size, event)
                   : clEnqueueNDRangeKernel(job->context->queue, kernel->handle, 1, nullptr,
                                            &global_size, &kernel->local_size, 0, nullptr, nullptr);
    pthread_mutex_unlock(&job->context->lock);
    job->busy = true;
    if (code != CL_SUCCESS) {
        const kmcl_status status = kmcl_check_cl(code, "launching");
        KMCL_JOB_FAIL(job, status, "%s %s with %zu work-items in groups of %zu", kmcl_last_error(),
                      kernel->name, global_size, kernel->local_size);
    }
}

void kmcl_launch(kmcl_job *job, const kmcl_kernel *kernel, size_t items,
                 const kmcl_arguments *arguments)
{
    const kmcl_argument *list = arguments->list;
    cl_mem buffers[KMCL_MAX_ARGUMENTS];
    for (size_t i = 0; list[i].size; i++)
        buffers[i] = list[i].is_buffer ? kmcl_pin(job, *(const cl_mem *)list[i].value) : nullptr;
    enqueue(job, kernel, items, list, buffers);
    for (size_t i = 0; list[i].size; i++)
        if (list[i].is_buffer)
            kmcl_unpin(job, *(const cl_mem *)list[i].value);
}

static kmcl_status event_seconds(cl_event event, double *seconds)
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    cl_int code =
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    KMCL_TRY(kmcl_check_cl(code, "reading a launch's time"));
    *seconds = (double)(end - start) / 1e9;
    return KMCL_OK;
}

kmcl_measurement *kmcl_collect_timings(kmcl_job *job, size_t *count)
{
    *count = 0;
    if (!kmcl_wait(job) || !job->timings)
        return nullptr;
    size_t left = 1;
    for (const kmcl_timing *timing = job->timings; timing->earlier; timing = timing->earlier)
        left++;
    kmcl_measurement *measurements = calloc(left, sizeof *measurements);
    if (!measurements) {
        job->status = KMCL_OUT_OF_MEMORY();
        return nullptr;
    }
    *count = left;
    for (const kmcl_timing *timing = job->timings; timing; timing = timing->earlier) {
        measurements[--left] = timing->measurement;
        KMCL_STEP(job, event_seconds(timing->event, &measurements[left].seconds));
    }
    return measurements;
}

void kmcl_release_timings(kmcl_job *job)
{
    while (job->timings) {
        kmcl_timing *timing = job->timings;
        job->timings = timing->earlier;
        if (timing->event)
            clReleaseEvent(timing->event);
        free(timing);
    }
}
