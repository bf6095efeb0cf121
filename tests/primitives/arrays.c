#include "arrays.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int GUARD = 0xa5;
constexpr int GUARD_ELEMENTS = 3;
constexpr int MAX_HANDLES = 64;

static workplace places[KERNEL_SETS][2];

static cl_device_id handle_of(const kmcl_device_info *device)
{
    char *colon = nullptr;
    const size_t platform = strtoul(device->id, &colon, 10);
    cl_platform_id platforms[MAX_HANDLES];
    cl_device_id devices[MAX_HANDLES];
    assert_int_equal(clGetPlatformIDs(MAX_HANDLES, platforms, nullptr), CL_SUCCESS);
    assert_int_equal(
        clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, MAX_HANDLES, devices, nullptr),
        CL_SUCCESS);
    return devices[strtoul(colon + 1, nullptr, 10)];
}

const workplace *workplace_of(rig on)
{
    workplace *place = &places[on.kernels][on.max_buffer != 0];
    if (!place->context) {
        /* A new context leaves the environment set for its kernels. */
        forget_contexts();
        cl_device_id device = handle_of(kmcl_context_device(context_of(on)));
        place->opencl = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        place->queue = clCreateCommandQueue(place->opencl, device, 0, nullptr);
        assert_ok(kmcl_context_from_queue(place->queue, &place->context));
    }
    return place;
}

void forget_queues(void)
{
    for (size_t i = 0; i < 2 * (size_t)KERNEL_SETS; i++) {
        const workplace *place = &places[i / 2][i % 2];
        if (place->context) {
            kmcl_context_free(place->context);
            clReleaseCommandQueue(place->queue);
            clReleaseContext(place->opencl);
        }
    }
}

static void release_buffer(void *buffer)
{
    clReleaseMemObject(buffer);
}

static size_t bytes_of(array values)
{
    return values.span.count * kmcl_type_size(values.span.type);
}

array array_of(rig on, kmcl_type type, size_t count)
{
    const size_t size = kmcl_type_size(type);
    array values = {workplace_of(on),
                    {nullptr, GUARD_ELEMENTS * size, count, type},
                    scoped_array(count + 1, size)};
    const size_t bytes = bytes_of(values) + 2 * values.span.offset;
    void *guards = memset(scoped_array(bytes, 1), GUARD, bytes);
    values.span.buffer =
        scoped(clCreateBuffer(values.place->opencl, CL_MEM_COPY_HOST_PTR, bytes, guards, nullptr),
               release_buffer);
    assert_non_null(values.span.buffer);
    return values;
}

void upload(array values)
{
    if (values.span.count)
        assert_int_equal(clEnqueueWriteBuffer(values.place->queue, values.span.buffer, CL_TRUE,
                                              values.span.offset, bytes_of(values), values.host, 0,
                                              nullptr, nullptr),
                         CL_SUCCESS);
}

array downloaded(array values)
{
    const size_t margin = values.span.offset;
    const size_t bytes = bytes_of(values) + 2 * margin;
    unsigned char *whole = scoped_array(bytes, 1);
    assert_int_equal(clEnqueueReadBuffer(values.place->queue, values.span.buffer, CL_TRUE, 0, bytes,
                                         whole, 0, nullptr, nullptr),
                     CL_SUCCESS);
    for (size_t i = 0; i < margin; i++)
        assert_true(whole[i] == GUARD && whole[bytes - 1 - i] == GUARD);
    values.host = whole + margin;
    return values;
}

long double number_at(array values, size_t index)
{
    switch (values.span.type) {
    case KMCL_FLOAT32:
        return ((float *)values.host)[index];
    case KMCL_FLOAT64:
        return ((double *)values.host)[index];
    case KMCL_INT32:
        return ((int32_t *)values.host)[index];
    case KMCL_UINT32:
        return ((uint32_t *)values.host)[index];
    case KMCL_INT64:
        return ((int64_t *)values.host)[index];
    default:
        assert_int_equal(values.span.type, KMCL_UINT64);
        return ((uint64_t *)values.host)[index];
    }
}

void set_bits(array values, size_t index, uint64_t bits)
{
    switch (kmcl_type_size(values.span.type)) {
    case 1:
        ((uint8_t *)values.host)[index] = (uint8_t)bits;
        break;
    case 2:
        ((uint16_t *)values.host)[index] = (uint16_t)bits;
        break;
    case 4:
        ((uint32_t *)values.host)[index] = (uint32_t)bits;
        break;
    default:
        ((uint64_t *)values.host)[index] = bits;
    }
}

void set_number(array values, size_t index, long double number)
{
    if (values.span.type == KMCL_FLOAT32)
        ((float *)values.host)[index] = (float)number;
    else if (values.span.type == KMCL_FLOAT64)
        ((double *)values.host)[index] = (double)number;
    else
        set_bits(values, index, number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number);
}

long double result_of(array result)
{
    return number_at(downloaded(result), 0);
}

const size_t *counts_up_to(rig on, size_t most)
{
    const size_t wave = kmcl_context_device(workplace_of(on)->context)->compute_units * 16384UL;
    const size_t thresholds[] = {1,    16,    33,     256,    1024,   2048,           4096,
                                 wave, 65536, 100000, 524288, 800000, 2 * wave + 2048};
    const char *limit = getenv("KMEANS_CL_TEST_MOST_ITEMS");
    if (limit && strtoul(limit, nullptr, 10) < most)
        most = strtoul(limit, nullptr, 10);
    size_t *counts = scoped_array(4 * COUNT(thresholds) + 1, sizeof *counts);
    size_t used = 0;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(thresholds); i++) {
        const size_t near[] = {thresholds[i] - 1, thresholds[i], thresholds[i] + 1,
                               thresholds[i] + random_below(&seed, thresholds[i] / 2 + 1)};
        for (size_t j = 0; j < COUNT(near); j++)
            if (near[j] <= most)
                counts[used++] = near[j];
    }
    counts[used] = SIZE_MAX;
    return counts;
}

const size_t *counts_to_try(rig on)
{
    return counts_up_to(on, SIZE_MAX - 1);
}
