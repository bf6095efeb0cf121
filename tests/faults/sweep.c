#include "sweep.h"

#include "base/hash.h"
#include "base/status.h"
#include "inject.h"
#include "runtime/buffer.h"
#include "runtime/staging.h"
#include "runtime/tuning.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int MOST_MILLISECONDS_TO_RELEASE = 2000;
constexpr int MOST_PLACES = 1 << 14;

typedef struct subject {
    work *run;
    const void *given;
    kmcl_context *context;
    uint64_t digest;
} subject;

void digest_add(uint64_t *digest, const void *bytes, size_t size)
{
    *digest = kmcl_hash(*digest, bytes, size);
}

void digest_add_model(uint64_t *digest, const kmcl_model *model)
{
    const size_t features = kmcl_model_features(model);
    digest_add(digest, kmcl_model_centroids(model),
               kmcl_model_clusters(model) * features * kmcl_type_size(kmcl_model_precision(model)));
    for (size_t j = 0; j < features && kmcl_model_column(model, j); j++)
        digest_add(digest, kmcl_model_column(model, j), strlen(kmcl_model_column(model, j)));
}

/* Without what the context keeps for reuse. */
static holdings held_by(const subject *tested)
{
    if (tested->context) {
        kmcl_release_spares(tested->context);
        kmcl_release_staging(tested->context);
        kmcl_tuning_release(tested->context);
        kmcl_tuning_load(tested->context);
    }
    return holdings_now();
}

/* The driver may give a buffer's memory back later, on a thread of its own. */
static const char *leak_since(const subject *tested, holdings before)
{
    holdings after = held_by(tested);
    for (int i = 0; after.blocks > before.blocks && i < MOST_MILLISECONDS_TO_RELEASE; i++) {
        usleep(1000);
        after = holdings_now();
    }
    if (after.blocks <= before.blocks && after.objects == before.objects)
        return nullptr;
    return scoped_text("%ld blocks and %ld OpenCL objects leak", after.blocks - before.blocks,
                       after.objects - before.objects);
}

static const char *fault_when_failing(const subject *tested, call target, outage how,
                                      size_t *errors)
{
    const holdings before = held_by(tested);
    uint64_t digest = 0;
    kmcl_set_error("%s", "");
    watch_and_fail(target, how);
    const kmcl_status status = tested->run(tested->given, &digest);
    const bool fired = watch_end();
    *errors += status != KMCL_OK;
    const char *message = kmcl_last_error();
    if (status == KMCL_OK && digest != tested->digest)
        return "another result, and no error";
    if (status != KMCL_OK &&
        !(fired && (strstr(message, " memory") || strstr(message, "OpenCL error"))))
        return scoped_text("status %d, with the misleading message \"%s\"", status, message);
    const char *leak = leak_since(tested, before);
    if (leak || how == FAILS_FROM_THEN_ON)
        return leak;
    digest = 0;
    if (tested->run(tested->given, &digest) != KMCL_OK)
        return scoped_text("the next run fails too: %s", kmcl_last_error());
    return digest == tested->digest ? nullptr : "the next run has another result";
}

/* In any sweep of this process. */
static bool is_new(uint64_t place)
{
    static uint64_t places[MOST_PLACES];
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (places[i] == place)
            return false;
    assert_true(count < MOST_PLACES);
    places[count++] = place;
    return true;
}

void sweep(work *run, const void *given, kmcl_context *context)
{
    subject tested = {run, given, context, 0};
    assert_ok(run(given, &tested.digest));
    const holdings before = held_by(&tested);
    watch_and_record();
    const kmcl_status status = run(given, &(uint64_t){});
    watch_end();
    assert_ok(status);
    assert_no_fault(leak_since(&tested, before), "with no failure");

    size_t count = 0, tried = 0, errors = 0, faults = 0;
    const call *calls = recorded_calls(&count);
    for (size_t i = 0; i < count; i++) {
        if (!getenv("KMEANS_CL_TEST_EVERY_CALL") && !is_new(calls[i].place))
            continue;
        tried++;
        /* The last also checks what both have left of the handles. */
        for (outage how = FAILS_FROM_THEN_ON; how <= FAILS_ONCE; how++) {
            const char *fault = fault_when_failing(&tested, calls[i], how, &errors);
            if (fault)
                print_error("call %zu of %s%s: %s\n", calls[i].number, calls[i].function,
                            how == FAILS_ONCE ? "" : " and all after it", fault);
            faults += fault != nullptr;
        }
    }
    print_message("%zu of %zu calls tried\n", tried, count);
    assert_int_equal(faults, 0);
    assert_true(count > 0 && (errors > 0 || tried < count));
}
