#include "runtime/device.h"

#include "base/sizes.h"
#include "base/status.h"
#include "config/settings.h"
#include "runtime/signals.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int MAX_PLATFORMS = 16;

constexpr int MAX_EXTENSION_BYTES = 16384;

static pthread_once_t listed = PTHREAD_ONCE_INIT;
static _Atomic pid_t owner;
static kmcl_device devices[KMCL_MAX_DEVICES];
static kmcl_device_info infos[KMCL_MAX_DEVICES];
static size_t device_count;
static const char *advice;

bool kmcl_forked(void)
{
    return owner != 0 && owner != getpid();
}

kmcl_status kmcl_check_not_forked(void)
{
    if (kmcl_forked())
        return KMCL_FAIL(KMCL_ERROR_DEVICE,
                         "OpenCL cannot be used after fork() in a process that had used it; start "
                         "a new process instead (in Python, with the \"spawn\" start method)");
    return KMCL_OK;
}

kmcl_status kmcl_check_cl(cl_int code, const char *action)
{
    switch (code) {
    case CL_SUCCESS:
        return KMCL_OK;
    case CL_OUT_OF_HOST_MEMORY:
        return KMCL_FAIL(KMCL_ERROR_MEMORY, "out of host memory while %s", action);
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return KMCL_FAIL(KMCL_ERROR_MEMORY, "out of device memory while %s", action);
    default:
        return KMCL_FAIL(KMCL_ERROR_DEVICE, "OpenCL error %d while %s", code, action);
    }
}

typedef struct inquiry {
    cl_device_id handle;
    cl_int failure;
} inquiry;

/* Any other code means that the driver does not know the property. */
static void note_answer(inquiry *asked, cl_int code)
{
    if (code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES)
        asked->failure = code;
}

/* A property that the driver does not know reads as 0. Little-endian hosts only. */
static uint64_t number_of(inquiry *asked, cl_device_info property)
{
    uint64_t value = 0;
    note_answer(asked, clGetDeviceInfo(asked->handle, property, sizeof value, &value, nullptr));
    return value;
}

/* Every version starts with "OpenCL MAJOR.MINOR ". */
static bool is_too_old(inquiry *asked)
{
    char version[KMCL_DEVICE_TEXT] = "";
    note_answer(asked, clGetDeviceInfo(asked->handle, CL_DEVICE_VERSION, sizeof version - 1,
                                       version, nullptr));
    return strstr(version, "OpenCL 1.0 ") == version || strstr(version, "OpenCL 1.1 ") == version;
}

static const char *why_unusable(inquiry *asked, const char *extensions)
{
    if (is_too_old(asked))
        return "it is older than OpenCL 1.2";
    if (!number_of(asked, CL_DEVICE_AVAILABLE) || !number_of(asked, CL_DEVICE_COMPILER_AVAILABLE))
        return "it is not available, or has no compiler";
    if (!number_of(asked, CL_DEVICE_ENDIAN_LITTLE))
        return "it is big-endian";
    if (!strstr(extensions, "cl_khr_fp64"))
        return "it has no float64";
    if (!strstr(extensions, "cl_khr_int64_base_atomics"))
        return "it has no 64-bit atomics";
    if (!(number_of(asked, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM))
        return "it flushes float32 denormals to zero";
    return nullptr;
}

static cl_int describe(cl_device_id handle, kmcl_device *device)
{
    inquiry *asked = &(inquiry){handle, CL_SUCCESS};
    char extensions[MAX_EXTENSION_BYTES] = "";
    const size_t text = KMCL_DEVICE_TEXT - 1;
    cl_platform_id platform = nullptr;
    note_answer(asked, clGetDeviceInfo(handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                                       &platform, nullptr));
    *device = (kmcl_device){
        .handle = handle,
        .platform_handle = platform,
        .max_buffer_bytes = number_of(asked, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .local_memory_bytes = number_of(asked, CL_DEVICE_LOCAL_MEM_SIZE),
        .max_local_size = number_of(asked, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .float_lanes = number_of(asked, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
    };
    note_answer(asked, clGetDeviceInfo(handle, CL_DEVICE_EXTENSIONS, sizeof extensions - 1,
                                       extensions, nullptr));
    note_answer(asked, clGetDeviceInfo(handle, CL_DEVICE_NAME, text, device->name, nullptr));
    note_answer(asked, clGetDeviceInfo(handle, CL_DRIVER_VERSION, text, device->driver, nullptr));
    note_answer(asked,
                clGetPlatformInfo(platform, CL_PLATFORM_NAME, text, device->platform, nullptr));
    note_answer(asked, clGetPlatformInfo(platform, CL_PLATFORM_VERSION, text,
                                         device->platform_version, nullptr));
    if (strstr(extensions, "cl_nv_device_attribute_query"))
        device->nvidia_generation =
            (unsigned)number_of(asked, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);

    const uint64_t type = number_of(asked, CL_DEVICE_TYPE);
    device->info = (kmcl_device_info){
        .id = device->id,
        .name = device->name,
        .platform = device->platform,
        .driver = device->driver,
        .kind = type & CL_DEVICE_TYPE_GPU   ? KMCL_DEVICE_GPU
                : type & CL_DEVICE_TYPE_CPU ? KMCL_DEVICE_CPU
                                            : KMCL_DEVICE_OTHER,
        .compute_units = (unsigned)kmcl_max(1, number_of(asked, CL_DEVICE_MAX_COMPUTE_UNITS)),
        .memory_bytes = number_of(asked, CL_DEVICE_GLOBAL_MEM_SIZE),
        .unusable = why_unusable(asked, extensions),
    };
    if (asked->failure != CL_SUCCESS)
        device->info.unusable = "its driver ran out of memory";
    return asked->failure;
}

static const char *find_advice(size_t platform_count)
{
    bool has_nvidia = false;
    for (size_t i = 0; i < device_count; i++)
        has_nvidia |= devices[i].nvidia_generation > 0;
    void *library =
        has_nvidia ? nullptr : dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (library) {
        dlclose(library);
        return "NVIDIA's OpenCL library is installed but shows no device, most often because it is "
               "not registered. Register it (echo libnvidia-opencl.so.1 | sudo tee "
               "/etc/OpenCL/vendors/nvidia.icd), or set OCL_ICD_FILENAMES=libnvidia-opencl.so.1 "
               "(OCL_ICD_VENDORS with the ocl-icd loader)";
    }
    if (platform_count == 0)
        return "No OpenCL driver is installed. For the CPU, install PoCL (apt install "
               "pocl-opencl-icd); for a GPU, its maker's OpenCL driver";
    if (device_count == 0)
        return "An OpenCL driver is installed but shows no device. PoCL does that when it cannot "
               "write its cache: set POCL_CACHE_DIR to a writable folder";
    return nullptr;
}

static void list_devices(void)
{
    owner = getpid();
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id handles[KMCL_MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, KMCL_MAX_DEVICES, handles, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && device_count < KMCL_MAX_DEVICES; d++) {
            kmcl_device *device = &devices[device_count];
            describe(handles[d], device);
            snprintf(device->id, sizeof device->id, "%u:%u", p, d);
            infos[device_count++] = device->info;
        }
    }
    advice = find_advice(platform_count);
}

static void list_devices_keeping_signals(void)
{
    kmcl_signals signals;
    kmcl_save_signals(&signals);
    list_devices();
    kmcl_restore_signals(&signals);
}

static kmcl_status start_opencl(void)
{
    KMCL_TRY(kmcl_check_not_forked());
    pthread_once(&listed, list_devices_keeping_signals);
    return KMCL_OK;
}

kmcl_status kmcl_devices(const kmcl_device_info **list, size_t *count)
{
    KMCL_REQUIRE(list);
    KMCL_REQUIRE(count);
    KMCL_TRY(start_opencl());
    *list = infos;
    *count = device_count;
    return KMCL_OK;
}

const char *kmcl_device_advice(void)
{
    return start_opencl() == KMCL_OK ? advice : nullptr;
}

static kmcl_status refuse_unusable(const kmcl_device *device)
{
    if (device->info.unusable)
        return KMCL_FAIL(KMCL_ERROR_DEVICE, "%s cannot give exact results: %s", device->name,
                         device->info.unusable);
    return KMCL_OK;
}

kmcl_status kmcl_device_describe(cl_device_id handle, kmcl_device *device)
{
    KMCL_TRY(start_opencl());
    KMCL_TRY(kmcl_check_cl(describe(handle, device), "querying the device"));
    for (size_t i = 0; i < device_count; i++)
        if (devices[i].handle == handle)
            memcpy(device->id, devices[i].id, sizeof device->id);
    return refuse_unusable(device);
}

static kmcl_status refuse_selector(const char *selector)
{
    kmcl_set_error("no OpenCL device matches \"%s\"", selector);
    for (size_t i = 0; i < device_count; i++)
        kmcl_set_error("%s%s%s %s", kmcl_last_error(), i ? ", " : "; found ", devices[i].id,
                       devices[i].name);
    const char *cure = advice;
    if (!cure && strcmp(selector, "gpu") == 0)
        cure = "Install the GPU maker's OpenCL driver (nvidia-opencl-icd, rocm-opencl-icd or "
               "intel-opencl-icd)";
    if (!cure && strcmp(selector, "cpu") == 0)
        cure = "Install PoCL (apt install pocl-opencl-icd)";
    return KMCL_FAIL(KMCL_ERROR_DEVICE, "%s%s%s", kmcl_last_error(), cure ? ". " : "",
                     cure ? cure : "");
}

/* Usable devices first, and GPUs first among those. */
static int preference(const kmcl_device *device)
{
    return 2 * !device->info.unusable + (device->info.kind == KMCL_DEVICE_GPU);
}

kmcl_status kmcl_device_find(const char *selector, size_t turn, const kmcl_device **device)
{
    KMCL_TRY(start_opencl());
    const bool any = !selector || strcmp(selector, "auto") == 0;
    const kmcl_device *best[KMCL_MAX_DEVICES];
    size_t count = 0;
    for (size_t i = 0; i < device_count; i++) {
        if (!any && !kmcl_device_matches(&infos[i], selector))
            continue;
        const int lead = count ? preference(&devices[i]) - preference(best[0]) : 1;
        if (lead > 0)
            count = 0;
        /* Another platform may show the same hardware again. */
        if (lead > 0 || (lead == 0 && devices[i].platform_handle == best[0]->platform_handle))
            best[count++] = &devices[i];
    }
    if (count == 0)
        return refuse_selector(any ? "auto" : selector);
    *device = best[turn % count];
    return refuse_unusable(*device);
}

kmcl_status kmcl_device_select(const char *selector, const kmcl_device_info **device)
{
    KMCL_REQUIRE(device);
    *device = nullptr;
    const kmcl_device *found = devices;
    KMCL_TRY(kmcl_device_find(selector, 0, &found));
    *device = &infos[found - devices];
    return KMCL_OK;
}
