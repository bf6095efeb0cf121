/* What only a new process can show: drivers read their environment once. */
#include "groups.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void report_digest(rig on)
{
    const problem task = {
        .data = sample_problem(SAMPLE_UNIFORM, on.type, (shape){100003, 8, 0}, 1).data};
    report_to_parent(outcome_digest(fit(on, task, "clusters=64")) ^
                     outcome_digest(fit(on, task, "clusters=64 n_init=10 max_iter=10")));
}

static void same_bytes_at_every_thread_count(rig on)
{
    uint64_t expected = 0;
    /* With more threads than cores, some come late to a loop of passes, and some leave it. */
    const int counts[] = {1, 2, 3, 24};
    for (size_t i = 0; i < COUNT(counts); i++) {
        const int threads = counts[i];
        const uint64_t found = run_child(
            on, "report_digest",
            scoped_text("POCL_MAX_PTHREAD_COUNT=%d POCL_CPU_MAX_CU_COUNT=%d", threads, threads));
        expected = threads == 1 ? found : expected;
        assert_int_not_equal(found, 0);
        assert_int_equal(found, expected);
    }
}

static size_t peak_bytes(void)
{
    struct rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * 1024;
}

/* A rows x clusters table of even one byte an entry would take 4 GB. */
static void fit_many_clusters(rig on)
{
    const problem task = sample_problem(SAMPLE_UNIFORM, on.type, (shape){200000, 2, 20000}, 1);
    const outcome found = fit(on, task, "max_iter=1");
    const problem last_rows = {.data = matrix_rows(task.data, 199900, 100),
                               .start = found.centroids};
    assert_memory_equal(found.labels + 199900, reference_assign(last_rows).labels,
                        100 * sizeof(int32_t));
    report_to_parent(peak_bytes());
}

static void no_hidden_memory(rig on)
{
    assert_in_range(run_child(on, "fit_many_clusters", ""), 1, 1000000000);
}

static void look_for_devices([[maybe_unused]] rig on)
{
    const kmcl_device_info *devices = nullptr;
    size_t count = 1;
    assert_ok(kmcl_devices(&devices, &count));
    assert_int_equal(count, 0);
    kmcl_context *context = nullptr;
    assert_refused(kmcl_context_create(nullptr, &context), KMCL_ERROR_DEVICE, "install");
    assert_null(context);
}

static void no_driver_says_what_to_install(rig on)
{
    run_child(on, "look_for_devices", "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=/nonexistent");
}

static bool result_or_clear_error(kmcl_status status)
{
    return status == KMCL_OK ||
           !refusal_fault(status, KMCL_ERROR_DEVICE, (const char *[]){"fork", nullptr});
}

static void fork_never_hangs(rig on)
{
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){500, NARROW, 4}, 1);
    const outcome before = fit(on, task, "");
    const kmcl_data *data = data_of(on, task.data);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        kmcl_result *result = nullptr;
        kmcl_context *context = nullptr;
        const bool sound =
            result_or_clear_error(kmcl_fit(data, nullptr, nullptr, &result)) &&
            result_or_clear_error(kmcl_predict(before.model, data, nullptr, before.labels)) &&
            result_or_clear_error(kmcl_context_create(nullptr, &context));
        scope_end();
        forget_contexts();
        _exit(sound ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_same(before, fit(on, task, ""));
}

const test process_tests[] = {
    TEST(same_bytes_at_every_thread_count, EACH_PRECISION),
    TEST(no_hidden_memory, EACH_PRECISION),
    TEST(no_driver_says_what_to_install, ONCE),
    TEST(fork_never_hangs, EACH_PRECISION),
    {},
};

const test process_children[] = {
    TEST(report_digest, EACH_PRECISION),
    TEST(fit_many_clusters, EACH_PRECISION),
    TEST(look_for_devices, ONCE),
    {},
};
