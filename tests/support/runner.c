#include "runner.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REPORT_PREFIX "reported: "

constexpr int MAX_RUNS = 1024;
constexpr int MAX_NAME = 128;

typedef struct test_run {
    char name[MAX_NAME];
    void (*run)(rig on);
    rig on;
} test_run;

static void name_run(char name[MAX_NAME], const char *group, const char *test_name, rig on)
{
    static const char *const kernel_names[KERNEL_SETS] = {"native", "portable_gpu", "portable_cpu"};
    snprintf(name, MAX_NAME, "%s/%s/%s/%s", group, test_name,
             on.type == KMCL_FLOAT32 ? "float32" : "float64", kernel_names[on.kernels]);
}

static bool is_selected(const char *name, const char *group, char **arguments)
{
    const bool on_request = strcmp(group, "slow") == 0 || strcmp(group, "child") == 0;
    bool has_patterns = false;
    bool matched = false;
    for (; *arguments; arguments++) {
        const char *pattern = *arguments;
        if (pattern[0] == '-') {
            if (fnmatch(pattern + 1, name, FNM_LEADING_DIR) == 0)
                return false;
        } else {
            has_patterns = true;
            matched |= fnmatch(pattern, name, FNM_LEADING_DIR) == 0 &&
                       (!on_request || strncmp(pattern, group, strlen(group)) == 0);
        }
    }
    return has_patterns ? matched : !on_request;
}

static size_t add_runs(test_run *runs, size_t count, const char *group, test item, char **arguments)
{
    for (kernel_set kernels = 0; kernels < KERNEL_SETS; kernels++) {
        for (kmcl_type type = KMCL_FLOAT32; type <= KMCL_FLOAT64; type++) {
            if (!(item.repeats & 1U << kernels) || !(item.repeats & (unsigned)IN_FLOAT32 << type))
                continue;
            assert_true(count < MAX_RUNS);
            runs[count] = (test_run){.run = item.run, .on = {.type = type, .kernels = kernels}};
            name_run(runs[count].name, group, item.name, runs[count].on);
            count += is_selected(runs[count].name, group, arguments);
        }
    }
    return count;
}

static void start_run(void **state)
{
    const test_run *run = *state;
    run->run(run->on);
}

static int end_run([[maybe_unused]] void **state)
{
    scope_end();
    return 0;
}

static void print_device(void)
{
    const char *selector = getenv("KMEANS_CL_TEST_DEVICE");
    const kmcl_device_info *device = nullptr;
    const bool found = kmcl_device_select(selector ? selector : "auto", &device) == KMCL_OK;
    printf("device: %s\n", found ? device->name : kmcl_last_error());
}

int run_test_groups(const test_group *groups, size_t group_count, int argc, char **argv)
{
    static test_run runs[MAX_RUNS];
    static struct CMUnitTest units[MAX_RUNS];
    size_t count = 0;
    for (size_t i = 0; i < group_count; i++)
        for (const test *item = groups[i].tests; item->name; item++)
            count = add_runs(runs, count, groups[i].name, *item, argv + 1);
    if (count == 0) {
        fputs("no test matches; --list prints the names\n", stderr);
        return EXIT_FAILURE;
    }
    if (argc > 1 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < count; i++)
            puts(runs[i].name);
        return EXIT_SUCCESS;
    }

    /* PoCL would otherwise hide an integer division by zero anywhere in the process. */
    setenv("POCL_SIGFPE_HANDLER", "0", 1);
    setenv("KMEANS_CL_TUNING_DIR", "", 1);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    print_device();
    for (size_t i = 0; i < count; i++)
        units[i] = (struct CMUnitTest){.name = runs[i].name,
                                       .test_func = start_run,
                                       .teardown_func = end_run,
                                       .initial_state = &runs[i]};
    const int failures = _cmocka_run_group_tests("engine", units, count, nullptr, nullptr);
    forget_contexts();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

uint64_t run_child(rig on, const char *name, const char *variables)
{
    char full_name[MAX_NAME];
    name_run(full_name, "child", name, on);
    /* The `exit` makes the shell fork, so that the child inherits no peak memory figure. */
    /* NOLINTNEXTLINE(bugprone-command-processor) */
    FILE *child = popen(
        scoped_text("%s /proc/%d/exe %s 2>&1; exit $?", variables, (int)getpid(), full_name), "r");
    assert_non_null(child);
    const char *output = "";
    for (char line[1024]; fgets(line, sizeof(line), child);)
        output = scoped_text("%s  | %s", output, line);
    if (pclose(child) != 0)
        FAIL("%s with \"%s\" failed:\n%s", full_name, variables, output);
    const char *report = strstr(output, REPORT_PREFIX);
    return report ? strtoull(report + strlen(REPORT_PREFIX), nullptr, 10) : 0;
}

void report_to_parent(uint64_t value)
{
    printf(REPORT_PREFIX "%" PRIu64 "\n", value);
}
