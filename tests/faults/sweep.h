/* Running a piece of work once for each of its calls, with that call failing. */
#ifndef TESTS_SWEEP_H
#define TESTS_SWEEP_H

#include "runner.h"

/* Frees all that it makes, and adds what it found to the digest. Its own allocations and OpenCL
 * calls would be made to fail too, so it calls nothing but the library. */
typedef kmcl_status work(const void *given, uint64_t *digest);

/* Each failure has to end in an error that says so, or else in the undisturbed result. Nothing may
 * leak, and the handles in `given` have to give that result afterwards.
 *
 * Of the calls that have the same callers, only the first of the process is tried; with
 * KMEANS_CL_TEST_EVERY_CALL set, all. `context` is the one that outlasts the work, or NULL. */
void sweep(work *run, const void *given, kmcl_context *context);

void digest_add(uint64_t *digest, const void *bytes, size_t size);
void digest_add_model(uint64_t *digest, const kmcl_model *model);

void making_contexts(rig on);

extern const test engine_tests[], host_tests[], queue_tests[], rank_tests[], tuner_tests[];

#endif
