#include "runtime/context.h"

#include "base/sizes.h"
#include "base/status.h"
#include "config/settings.h"
#include "runtime/binary_cache.h"
#include "runtime/buffer.h"
#include "runtime/program.h"
#include "runtime/staging.h"
#include "runtime/tuning.h"

#include <stdlib.h>
#include <string.h>

constexpr int GPU_LOCAL_SIZE = 256;
/* The GPU kernels that score sketches need a whole warp. */
constexpr int LEAST_GPU_LOCAL_SIZE = 32;
constexpr int CPU_SERIAL_LIMIT = 524288;
constexpr int GPU_SERIAL_LIMIT = 16;
constexpr int FIRST_MMA_GENERATION = 8;
constexpr int HOPPER_GENERATION = 9;

static bool variable_is(const char *name, const char *value)
{
    const char *set = getenv(name);
    return set && strcmp(set, value) == 0;
}

static void choose_kernels(kmcl_context *context)
{
    const kmcl_device *device = &context->device;
    const bool suits_cpu_kernels =
        device->info.kind == KMCL_DEVICE_CPU || device->max_local_size < LEAST_GPU_LOCAL_SIZE;
    context->cpu_kernels = variable_is("KMEANS_CL_KERNELS", "cpu") ||
                           (suits_cpu_kernels && !variable_is("KMEANS_CL_KERNELS", "gpu"));
    context->portable = variable_is("KMEANS_CL_PORTABLE", "1");
    context->tensor_cores = !context->cpu_kernels && !context->portable &&
                            device->nvidia_generation >= FIRST_MMA_GENERATION;

    context->lanes = kmcl_clamp(kmcl_floor_power_of_two(device->float_lanes), 4, 16);
    context->local_size =
        context->cpu_kernels
            ? 1
            : kmcl_min(GPU_LOCAL_SIZE, kmcl_floor_power_of_two(device->max_local_size));
    context->serial_limit = context->cpu_kernels ? CPU_SERIAL_LIMIT : GPU_SERIAL_LIMIT;

    context->own_memory =
        device->info.kind != KMCL_DEVICE_CPU || variable_is("KMEANS_CL_OWN_MEMORY", "1");
    const char *cap = getenv("KMEANS_CL_MAX_BUFFER");
    const size_t cap_bytes = cap ? strtoull(cap, nullptr, 10) : 0;
    context->max_chunk_bytes = kmcl_min(cap_bytes ? cap_bytes : SIZE_MAX, device->max_buffer_bytes);
}

static bool takes_hopper_instructions(kmcl_context *context)
{
    if (!context->tensor_cores || context->device.nvidia_generation != HOPPER_GENERATION)
        return false;
    kmcl_recipe recipe = {};
    const kmcl_kernel *probe = nullptr;
    kmcl_recipe_add(&recipe, "common/hopper_probe.cl");
    return kmcl_kernel_get(context, &recipe, "probe_hopper", &probe) == KMCL_OK;
}

/* `queue` is the caller's, or NULL for a new one. */
static kmcl_status connect(kmcl_context *context, cl_command_queue queue)
{
    cl_int code = CL_SUCCESS;
    if (queue) {
        KMCL_TRY(kmcl_check_cl(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                                     &context->handle, nullptr),
                               "querying the queue"));
        clRetainContext(context->handle);
        clRetainCommandQueue(queue);
        context->queue = queue;
        return KMCL_OK;
    }
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)context->device.platform_handle, 0};
    context->handle =
        clCreateContext(properties, 1, &context->device.handle, nullptr, nullptr, &code);
    KMCL_TRY(kmcl_check_cl(code, "creating a context"));
    context->queue = clCreateCommandQueue(context->handle, context->device.handle, 0, &code);
    return kmcl_check_cl(code, "creating a queue");
}

static kmcl_status create(cl_device_id device, cl_command_queue queue, kmcl_context **result)
{
    kmcl_context *context = calloc(1, sizeof *context);
    if (!context)
        return KMCL_OUT_OF_MEMORY();
    context->references = 1;
    pthread_mutex_init(&context->lock, nullptr);
    kmcl_status status = kmcl_device_describe(device, &context->device);
    if (status == KMCL_OK)
        status = connect(context, queue);
    if (status != KMCL_OK) {
        kmcl_context_free(context);
        return status;
    }
    choose_kernels(context);
    context->cache_folder = kmcl_cache_folder();
    context->warp_groups = takes_hopper_instructions(context);
    kmcl_tuning_load(context);
    *result = context;
    return KMCL_OK;
}

kmcl_status kmcl_context_create(const kmcl_options *options, kmcl_context **context)
{
    KMCL_REQUIRE(context);
    return kmcl_context_create_in_turn(options, 0, context);
}

kmcl_status kmcl_context_create_in_turn(const kmcl_options *options, size_t turn,
                                        kmcl_context **context)
{
    KMCL_REQUIRE(context);
    *context = nullptr;
    const kmcl_device *device = nullptr;
    KMCL_TRY(kmcl_device_find(kmcl_settings_of(options, nullptr).device, turn, &device));
    return create(device->handle, nullptr, context);
}

kmcl_status kmcl_context_from_queue(cl_command_queue queue, kmcl_context **context)
{
    KMCL_REQUIRE(context);
    *context = nullptr;
    KMCL_REQUIRE(queue);
    KMCL_TRY(kmcl_check_not_forked());
    cl_device_id device = nullptr;
    cl_command_queue_properties properties = 0;
    cl_int code =
        clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                     nullptr);
    KMCL_TRY(kmcl_check_cl(code, "querying the queue"));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the queue is out-of-order; an in-order one is needed");
    return create(device, queue, context);
}

kmcl_context *kmcl_context_retain(kmcl_context *context)
{
    context->references++;
    return context;
}

void kmcl_context_free(kmcl_context *context)
{
    /* A forked child would wait for driver threads that it does not have. */
    if (!context || --context->references > 0 || kmcl_forked())
        return;
    kmcl_release_staging(context);
    kmcl_release_spares(context);
    kmcl_release_kernels(context);
    kmcl_tuning_release(context);
    if (context->timed_queue)
        clReleaseCommandQueue(context->timed_queue);
    if (context->queue)
        clReleaseCommandQueue(context->queue);
    if (context->handle)
        clReleaseContext(context->handle);
    pthread_mutex_destroy(&context->lock);
    free(context->cache_folder);
    free(context);
}

const kmcl_device_info *kmcl_context_device(const kmcl_context *context)
{
    return &context->device.info;
}

double kmcl_context_build_seconds(kmcl_context *context)
{
    return context->build_seconds;
}
