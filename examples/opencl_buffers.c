/* Clusters an application's own OpenCL buffer on its own queue. The points and the labels stay on
 * the device.
 *
 *     cc opencl_buffers.c $(pkg-config --cflags --libs kmeans_cl OpenCL)
 */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <kmeans_cl/kmeans_cl.h>

#include <stdio.h>
#include <stdlib.h>

constexpr int ROWS = 6;
constexpr int FEATURES = 2;

static bool show_progress(const kmcl_progress *progress, void *stream)
{
    if (progress->stage == KMCL_STAGE_ITERATING)
        fprintf(stream, "iteration %zu\n", progress->step);
    return true; /* false would cancel the fit */
}

static bool cluster(cl_command_queue queue, cl_mem points, cl_mem labels)
{
    const kmcl_layout layout = kmcl_row_major(KMCL_FLOAT32, ROWS, FEATURES);
    const kmcl_fit_extras extras = {.progress = show_progress, .user = stderr};
    kmcl_options *options = nullptr;
    kmcl_context *context = nullptr;
    kmcl_data *data = nullptr;
    kmcl_result *result = nullptr;

    const bool failed = kmcl_options_create(&options) ||
                        kmcl_options_load_string(options, "{clusters: 2, n_init: 3}") ||
                        kmcl_context_from_queue(queue, &context) ||
                        kmcl_data_from_buffer(context, points, 0, layout, options, &data) ||
                        kmcl_fit(data, options, &extras, &result) ||
                        kmcl_result_labels_to_buffer(result, labels, 0);
    if (failed)
        fprintf(stderr, "%s\n", kmcl_last_error());

    kmcl_result_free(result);
    kmcl_data_free(data);
    kmcl_context_free(context);
    kmcl_options_free(options);
    return !failed;
}

int main(void)
{
    float values[ROWS][FEATURES] = {{0, 0}, {0, 1}, {1, 0}, {9, 9}, {9, 10}, {10, 9}};
    int32_t found[ROWS];

    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
        fprintf(stderr, "no OpenCL device\n");
        return EXIT_FAILURE;
    }
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_mem points = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof values,
                                   values, nullptr);
    cl_mem labels = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof found, nullptr, nullptr);

    const bool done = cluster(queue, points, labels) &&
                      clEnqueueReadBuffer(queue, labels, CL_TRUE, 0, sizeof found, found, 0,
                                          nullptr, nullptr) == CL_SUCCESS;
    for (int row = 0; done && row < ROWS; row++)
        printf("row %d is in cluster %d\n", row, (int)found[row]);

    clReleaseMemObject(labels);
    clReleaseMemObject(points);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
