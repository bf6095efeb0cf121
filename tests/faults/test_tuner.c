/* Failures in tuning. Its trials build many kernels, so this is for the slow suite. */
#include "sweep.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OTHER_SECTION "\"of another driver\""

static const char earlier_store[] = "{\"sections\": {" OTHER_SECTION ": {}}}";

typedef struct tuning {
    const kmcl_data *data;
    const kmcl_options *options;
    kmcl_fit_extras extras;
    const char *path;
} tuning;

static void write_earlier_store(const char *path)
{
    const int file = creat(path, S_IRUSR | S_IWUSR);
    if (write(file, earlier_store, strlen(earlier_store)) < 0 || close(file) != 0)
        abort();
}

static bool store_holds(const char *path, const char *text)
{
    char stored[4096] = "";
    const int file = open(path, O_RDONLY);
    if (read(file, stored, sizeof stored - 1) < 0 || close(file) != 0)
        abort();
    return strstr(stored, text) != nullptr;
}

/* A trial that fails is passed over, so any strategy may win. */
static kmcl_status tune(const void *given, uint64_t *digest)
{
    const tuning *task = given;
    kmcl_trial winner = {};
    const kmcl_status status =
        kmcl_tune(task->data, task->options, &task->extras, nullptr, nullptr, &winner);
    const bool stored[] = {store_holds(task->path, OTHER_SECTION),
                           status == KMCL_OK &&
                               store_holds(task->path, winner.mass_update.strategy)};
    digest_add(digest, stored, sizeof stored);
    write_earlier_store(task->path);
    return status;
}

static void leave_store(void *path)
{
    unlink(path);
    setenv("KMEANS_CL_TUNING_DIR", "", 1);
    forget_contexts();
}

static void tuner(rig on)
{
    setenv("KMEANS_CL_TUNING_DIR", dirname(scoped_text("%s", scoped_path())), 1);
    forget_contexts();
    const problem task = sample_problem(SAMPLE_BLOBS, on.type, (shape){300, 3, 4}, 1);
    const tuning given = {
        .data = data_of(on, task.data),
        .options = options_of("max_iter=1"),
        .extras = {.start = model_of(task.start)},
        .path = scoped(scoped_text("%s", kmcl_tuning_path(context_of(on))), leave_store)};
    write_earlier_store(given.path);
    sweep(tune, &given, context_of(on));

    /* Now with a winner to read. */
    assert_ok(kmcl_tune(given.data, given.options, &given.extras, nullptr, nullptr, nullptr));
    making_contexts(on);
}

const test tuner_tests[] = {TEST(tuner, ONCE), {}};
