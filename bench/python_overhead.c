/* The C side of python_overhead.py: all that an application does for one fit. */
#include <kmeans_cl/kmeans_cl.h>

#include <stdlib.h>
#include <time.h>

double timed_fit(const float *values, size_t rows, size_t features, size_t clusters,
                 double *inertia);

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* 20 iterations from the first rows. Returns the seconds, or -1 after a failure. */
double timed_fit(const float *values, size_t rows, size_t features, size_t clusters,
                 double *inertia)
{
    static kmcl_context *context;
    const double began = now();
    kmcl_options *options = nullptr;
    kmcl_model *start = nullptr;
    kmcl_data *data = nullptr;
    kmcl_result *result = nullptr;
    int32_t *labels = malloc(rows * sizeof *labels);
    const bool failed =
        !labels || (!context && kmcl_context_create(nullptr, &context)) ||
        kmcl_options_create(&options) || kmcl_options_set(options, "max_iter", "20") ||
        kmcl_options_set(options, "tol", "0") ||
        kmcl_model_create(values, kmcl_row_major(KMCL_FLOAT32, clusters, features), &start) ||
        kmcl_data_from_host(context, values, kmcl_row_major(KMCL_FLOAT32, rows, features), options,
                            &data) ||
        kmcl_fit(data, options, &(kmcl_fit_extras){.start = start}, &result) ||
        kmcl_result_labels(result, labels);
    if (!failed)
        *inertia = kmcl_result_summary(result)->inertia;
    kmcl_result_free(result);
    kmcl_data_free(data);
    kmcl_model_free(start);
    kmcl_options_free(options);
    free(labels);
    return failed ? -1 : now() - began;
}
