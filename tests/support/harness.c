#include "harness.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_CONTEXTS = 64;
constexpr int MOST_GRID_FEATURES = 8;
constexpr int MIN_PROJECTED_FEATURES = 32;

static struct {
    rig key;
    kmcl_context *context;
} contexts[MAX_CONTEXTS];
static size_t context_count;

void check_no_fault(const char *fault, const char *subject, const char *file, int line)
{
    if (fault) {
        print_error("%s: %s\n", subject, fault);
        _fail(file, line);
    }
}

const char *refusal_fault(kmcl_status found, kmcl_status expected, const char *const *texts)
{
    if (found != expected)
        return scoped_text("status %d, not %d (%s)", found, expected,
                           found == KMCL_OK ? "no error" : kmcl_last_error());
    for (; *texts; texts++)
        if (!strcasestr(kmcl_last_error(), *texts))
            return scoped_text("\"%s\" does not mention \"%s\"", kmcl_last_error(), *texts);
    return nullptr;
}

const char *nearness_fault(double found, double expected, double tolerance)
{
    if (fabs(found - expected) <= tolerance * fabs(expected))
        return nullptr;
    return scoped_text("%.17g is not within %g of %.17g", found, tolerance, expected);
}

double epsilon_of(kmcl_type type)
{
    return type == KMCL_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

static void set_variable(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static kmcl_context *create_context(rig on)
{
    static const char *const families[KERNEL_SETS] = {nullptr, "gpu", "cpu"};
    set_variable("KMEANS_CL_KERNELS", families[on.kernels]);
    set_variable("KMEANS_CL_PORTABLE", families[on.kernels] ? "1" : nullptr);
    set_variable("KMEANS_CL_MAX_BUFFER",
                 on.max_buffer ? scoped_text("%zu", on.max_buffer) : nullptr);
    set_variable("KMEANS_CL_OWN_MEMORY", on.own_memory ? "1" : nullptr);

    kmcl_options *options = options_of("");
    const char *device = on.device ? on.device : getenv("KMEANS_CL_TEST_DEVICE");
    if (device)
        assert_ok(kmcl_options_set(options, "device", device));
    kmcl_context *context = nullptr;
    assert_ok(kmcl_context_create(options, &context));
    return context;
}

kmcl_context *context_of(rig on)
{
    for (size_t i = 0; i < context_count; i++) {
        const rig key = contexts[i].key;
        if (key.kernels == on.kernels && key.max_buffer == on.max_buffer &&
            key.device == on.device && key.own_memory == on.own_memory)
            return contexts[i].context;
    }
    assert_true(context_count < MAX_CONTEXTS);
    contexts[context_count].key = on;
    contexts[context_count].context = create_context(on);
    return contexts[context_count++].context;
}

void forget_contexts(void)
{
    while (context_count)
        kmcl_context_free(contexts[--context_count].context);
}

bool runs_gpu_kernels(rig on)
{
    if (on.kernels == KERNELS_NATIVE)
        return kmcl_context_device(context_of(on))->kind != KMCL_DEVICE_CPU;
    return on.kernels == KERNELS_PORTABLE_GPU;
}

static void release_options(void *options)
{
    kmcl_options_free(options);
}

static void release_data(void *data)
{
    kmcl_data_free(data);
}

static void release_model(void *model)
{
    kmcl_model_free(model);
}

static void release_result(void *result)
{
    kmcl_result_free(result);
}

kmcl_options *options_of(const char *settings)
{
    kmcl_options *options = nullptr;
    assert_ok(kmcl_options_create(&options));
    scoped(options, release_options);
    char *rest = scoped_text("%s", settings);
    for (char *value = nullptr; (value = strtok_r(rest, " ", &rest));) {
        const char *key = strsep(&value, "=");
        assert_ok(kmcl_options_set(options, key, value));
    }
    return options;
}

static kmcl_layout layout_of(matrix values)
{
    return kmcl_row_major(values.type, values.rows, values.columns);
}

/* Returns where the first value lies. */
static const void *arrange(matrix values, arrangement how, kmcl_layout *layout)
{
    *layout = layout_of(values);
    if (how == BY_ROWS)
        return values.values;
    const size_t size = matrix_value_size(values);
    char *first = scoped_array(2 * matrix_bytes(values) + size, 1);
    if (how == BY_COLUMNS) {
        *layout = kmcl_column_major(values.type, values.rows, values.columns);
    } else {
        first += 2 * matrix_bytes(values);
        layout->row_stride *= -2;
        layout->column_stride *= -2;
    }
    matrix_spread(values, *layout, first);
    return first;
}

kmcl_data *data_of(rig on, matrix values)
{
    kmcl_data *data = nullptr;
    if (values.values) {
        kmcl_layout layout;
        const void *first = arrange(values, on.arranged, &layout);
        assert_ok(kmcl_data_from_host(context_of(on), first, layout, nullptr, &data));
    }
    return scoped(data, release_data);
}

kmcl_model *model_of(matrix centroids)
{
    kmcl_model *model = nullptr;
    if (centroids.values)
        assert_ok(kmcl_model_create(centroids.values, layout_of(centroids), &model));
    return scoped(model, release_model);
}

outcome outcome_of(kmcl_result *result)
{
    scoped(result, release_result);
    const kmcl_summary *summary = kmcl_result_summary(result);
    const kmcl_model *model = kmcl_result_model(result);
    const matrix centroids =
        matrix_zeros(kmcl_model_precision(model), summary->clusters, summary->features);
    memcpy(centroids.values, kmcl_model_centroids(model), matrix_bytes(centroids));

    outcome found = outcome_create(summary->points, centroids);
    assert_ok(kmcl_result_labels(result, found.labels));
    memcpy(found.masses, summary->masses, summary->clusters * sizeof(double));
    found.clusters_in_use = summary->clusters_in_use;
    found.inertia = summary->inertia;
    found.iterations = summary->iterations;
    found.converged = summary->converged;
    found.summary = summary;
    found.model = model;
    return found;
}

void assert_same_history(outcome expected, outcome found)
{
    const kmcl_summary *a = expected.summary, *b = found.summary;
    assert_same(expected, found);
    assert_memory_equal(a->moved, b->moved, a->iterations * sizeof *a->moved);
    assert_memory_equal(&a->refinement, &b->refinement, sizeof a->refinement);
    assert_int_equal(a->candidate_count, b->candidate_count);
    if (a->candidates)
        assert_memory_equal(a->candidates, b->candidates,
                            a->candidate_count * sizeof *a->candidates);
}

kmcl_status try_fit(rig on, problem task, const char *settings, outcome *found)
{
    const kmcl_fit_extras extras = {
        .weights = data_of(on, task.weights),
        .start = model_of(task.start),
        .scaling = task.scaling,
    };
    kmcl_result *result = nullptr;
    const kmcl_status status =
        kmcl_fit(data_of(on, task.data), options_of(settings), &extras, &result);
    if ((status == KMCL_OK) != (result != nullptr))
        FAIL("status %d, but the result is %p", status, (void *)result);
    if (result && found)
        *found = outcome_of(result);
    else
        kmcl_result_free(result);
    return status;
}

outcome fit(rig on, problem task, const char *settings)
{
    outcome found = {};
    if (try_fit(on, task, settings, &found) != KMCL_OK)
        FAIL("fit with \"%s\": %s", settings, kmcl_last_error());
    return found;
}

bool count_down([[maybe_unused]] const kmcl_progress *progress, void *user)
{
    return (*(size_t *)user)-- > 0;
}

size_t bytes_needed(kmcl_status status)
{
    assert_refused(status, KMCL_ERROR_MEMORY, "memory_limit", "are needed");
    return strtoull(strstr(kmcl_last_error(), "but ") + strlen("but "), nullptr, 10);
}

int32_t *predict(rig on, const kmcl_model *model, matrix values, const char *settings)
{
    int32_t *labels = scoped_array(values.rows, sizeof(int32_t));
    assert_ok(kmcl_predict(model, data_of(on, values), options_of(settings), labels));
    return labels;
}

outcome fit_as_reference(rig on, problem task, size_t max_iter, const char *settings)
{
    const char *all = scoped_text("tol=0 max_iter=%zu %s", max_iter, settings);
    const outcome found = fit(on, task, all);
    const kmcl_plan plan = found.summary->plan;
    assert_no_fault(outcome_difference(reference_fit(task, max_iter), found),
                    scoped_text("%zu x %zu, k=%zu%s, max_buffer %zu, \"%s\" ran %s %s %s %s",
                                task.data.rows, task.data.columns, task.start.rows,
                                task.weights.values ? ", weighted" : "", on.max_buffer, all,
                                plan.pipeline, plan.labeling, plan.mass_update,
                                plan.centroid_update));
    return found;
}

const char *const *labeling_methods(size_t features)
{
    static const char *const methods[] = {"projected", "sketch", "direct", nullptr};
    static const char *const for_short_rows[] = {"grid", "sketch", "direct", nullptr};
    return features <= MOST_GRID_FEATURES       ? for_short_rows
           : features >= MIN_PROJECTED_FEATURES ? methods
                                                : methods + 1;
}
