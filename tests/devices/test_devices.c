/* Devices that lack what exact results need. This program defines the OpenCL queries itself, so the
 * library sees a made-up platform and no real one. */
#include "runner.h"

#include <CL/cl.h>
#include <string.h>

#define FLOAT64 "cl_khr_fp64 "
#define ATOMICS "cl_khr_int64_base_atomics "

typedef struct made_up {
    const char *reason; /* part of why it is passed over */
    const char *name;
    const char *version;
    const char *extensions;
    cl_device_info denied; /* a property that reads as 0 */
} made_up;

/* All are GPUs but the last, which alone is usable. */
static const made_up devices[] = {
    {"no float64", "Single", "OpenCL 3.0 ", "cl_khr_fp16 " ATOMICS, 0},
    {"no 64-bit atomics", "Narrow", "OpenCL 1.2 ", FLOAT64 "cl_khr_global_int32_base_atomics", 0},
    {"denormals", "Flushing", "OpenCL 2.0 ", FLOAT64 ATOMICS, CL_DEVICE_SINGLE_FP_CONFIG},
    {"big-endian", "Backward", "OpenCL 2.1 ", FLOAT64 ATOMICS, CL_DEVICE_ENDIAN_LITTLE},
    {"no compiler", "Fixed", "OpenCL 1.2 ", FLOAT64 ATOMICS, CL_DEVICE_COMPILER_AVAILABLE},
    {"OpenCL 1.2", "Old", "OpenCL 1.1 Mesa 22.3", FLOAT64 ATOMICS, 0},
    {nullptr, "Sound", "OpenCL 1.2 ", FLOAT64 ATOMICS, 0},
};
static const made_up *const usable = &devices[COUNT(devices) - 1];

static cl_int answer(const void *given, size_t bytes, size_t room, void *value)
{
    if (bytes > room)
        return CL_INVALID_VALUE;
    memcpy(value, given, bytes);
    return CL_SUCCESS;
}

static cl_int answer_text(const char *text, size_t room, void *value)
{
    return answer(text, strlen(text) + 1, room, value);
}

/* NOLINTBEGIN(readability-*-parameter*,misc-unused-parameters): OpenCL's signatures */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    platforms[0] = nullptr;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info property, size_t room,
                         void *value, size_t *written)
{
    return answer_text("Made up", room, value);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *handles, cl_uint *count)
{
    for (*count = 0; *count < COUNT(devices) && *count < room; ++*count)
        handles[*count] = (cl_device_id)&devices[*count];
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info property, size_t room, void *value,
                       size_t *written)
{
    const made_up *device = (const made_up *)handle;
    if (property == CL_DEVICE_NAME || property == CL_DRIVER_VERSION)
        return answer_text(device->name, room, value);
    if (property == CL_DEVICE_VERSION)
        return answer_text(device->version, room, value);
    if (property == CL_DEVICE_EXTENSIONS)
        return answer_text(device->extensions, room, value);
    const cl_ulong type = device == usable ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    const cl_ulong number = property == CL_DEVICE_TYPE ? type : property != device->denied;
    return answer(&number, sizeof number, room, value);
}

/* A device's handle serves as its queue's too. */
cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info property, size_t room,
                             void *value, size_t *written)
{
    const uint64_t number = property == CL_QUEUE_DEVICE ? (uintptr_t)queue : 0;
    return answer(&number, sizeof number, room, value);
}

#pragma GCC diagnostic pop
/* NOLINTEND(readability-*-parameter*,misc-unused-parameters) */

static void the_list_gives_each_reason([[maybe_unused]] rig on)
{
    const kmcl_device_info *listed = nullptr;
    size_t count = 0;
    assert_ok(kmcl_devices(&listed, &count));
    assert_int_equal(count, COUNT(devices));
    for (size_t i = 0; i + 1 < count; i++)
        if (!listed[i].unusable || !strstr(listed[i].unusable, devices[i].reason))
            FAIL("%s is not listed with \"%s\"", devices[i].name, devices[i].reason);
    assert_null(listed[count - 1].unusable);
}

static void auto_passes_over_them([[maybe_unused]] rig on)
{
    const kmcl_device_info *picked = nullptr;
    assert_ok(kmcl_device_select("auto", &picked));
    assert_string_equal(picked->name, usable->name);
    assert_refused(kmcl_device_select("gpu", &picked), KMCL_ERROR_DEVICE, devices[0].reason);
}

static void asking_for_one_gives_the_reason([[maybe_unused]] rig on)
{
    for (const made_up *device = devices; device != usable; device++) {
        kmcl_context *context = nullptr;
        assert_refused(
            kmcl_context_create(options_of(scoped_text("device=%s", device->name)), &context),
            KMCL_ERROR_DEVICE, device->name, device->reason);
        assert_refused(kmcl_context_from_queue((cl_command_queue)device, &context),
                       KMCL_ERROR_DEVICE, device->name, device->reason);
        assert_null(context);
    }
}

int main(int argc, char **argv)
{
    static const test tests[] = {
        TEST(the_list_gives_each_reason, ONCE),
        TEST(auto_passes_over_them, ONCE),
        TEST(asking_for_one_gives_the_reason, ONCE),
        {},
    };
    return run_test_groups(&(test_group){"lacking", tests}, 1, argc, argv);
}
