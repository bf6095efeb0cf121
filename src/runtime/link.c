#include "runtime/link.h"

#include "base/hash.h"
#include "base/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A frame starts with these. */
    FAILURES,
    SIGNATURES,
    HEADER_WORDS,

    /* Padding a frame up to this takes less time than agreeing on a shorter one. */
    CHEAP_FRAME = 512,
    MESSAGE_WORDS = 500
};

typedef enum request {
    SUM_VALUES,
    RESIZE_FRAME,
    CLOSE_LINK
} request;

kmcl_status kmcl_ranks_check(const kmcl_ranks *ranks)
{
    if (ranks && ranks->count == 0)
        return KMCL_FAIL(KMCL_ERROR_INPUT, "there are no ranks: MPI is not running, or the "
                                           "communicator is null or an intercommunicator");
    if (ranks && (ranks->rank >= ranks->count || !ranks->sum))
        return KMCL_FAIL(KMCL_ERROR_INPUT, "the ranks need a `sum`, and a `rank` below `count`");
    return KMCL_OK;
}

static kmcl_status sum(const kmcl_ranks *ranks, uint64_t *values, size_t length)
{
    return ranks->sum(values, length, ranks->user)
               ? KMCL_OK
               : KMCL_FAIL(KMCL_ERROR_DEVICE, "the exchange among the ranks has failed");
}

/* Some rank has failed. Bisecting for the first needs no memory, which may be what has run out. */
static kmcl_status share_failure(const kmcl_ranks *ranks, kmcl_status status, size_t failures)
{
    size_t first = 0;
    for (size_t end = ranks->count; end - first > 1;) {
        const size_t middle = first + (end - first) / 2;
        uint64_t earlier = status != KMCL_OK && ranks->rank < middle;
        KMCL_TRY(sum(ranks, &earlier, 1));
        *(earlier ? &end : &first) = middle;
    }
    uint64_t report[1 + MESSAGE_WORDS] = {};
    char *message = (char *)&report[1];
    if (ranks->rank == first) {
        report[0] = status;
        snprintf(message, MESSAGE_WORDS * sizeof *report, "%s", kmcl_last_error());
    }
    KMCL_TRY(sum(ranks, report, KMCL_COUNT(report)));
    if (failures == ranks->count || report[0] == KMCL_CANCELLED)
        return KMCL_FAIL((kmcl_status)report[0], "%s", message);
    return KMCL_FAIL((kmcl_status)report[0], "rank %zu: %s", first, message);
}

kmcl_status kmcl_ranks_agree(const kmcl_ranks *ranks, kmcl_status status)
{
    KMCL_REQUIRE(ranks);
    KMCL_TRY(kmcl_ranks_check(ranks));
    uint64_t failures = status != KMCL_OK;
    KMCL_TRY(sum(ranks, &failures, 1));
    return failures ? share_failure(ranks, status, failures) : KMCL_OK;
}

kmcl_link kmcl_link_open(const kmcl_ranks *ranks)
{
    return (kmcl_link){.ranks = ranks ? *ranks : (kmcl_ranks){.count = 1},
                       .length = KMCL_SHORTEST_FRAME};
}

static uint64_t *frame_of(kmcl_link *link)
{
    return link->long_frame ? link->long_frame : link->short_frame;
}

static bool exchange(kmcl_job *job, kmcl_link *link, request what, size_t count)
{
    const uint64_t signature = kmcl_random(what, count);
    uint64_t *frame = frame_of(link);
    frame[FAILURES] = !kmcl_ok(job);
    frame[SIGNATURES] = signature;
    const kmcl_status carried = sum(&link->ranks, frame, link->length);
    if (carried != KMCL_OK)
        job->status = carried;
    else if (frame[FAILURES])
        job->status = share_failure(&link->ranks, job->status, frame[FAILURES]);
    else if (frame[SIGNATURES] != signature * link->ranks.count)
        KMCL_JOB_FAIL(job, KMCL_ERROR_INPUT,
                      "the ranks are out of step: all must make the same call, with the same "
                      "options and version");
    link->broken = !kmcl_ok(job);
    return kmcl_ok(job);
}

static void resize(kmcl_job *job, kmcl_link *link, size_t length)
{
    uint64_t *frame = calloc(length, sizeof *frame);
    if (!frame)
        job->status = KMCL_OUT_OF_MEMORY();
    if (exchange(job, link, RESIZE_FRAME, length)) {
        uint64_t *old = link->long_frame;
        link->long_frame = frame;
        link->length = length;
        frame = old;
    }
    free(frame);
}

uint64_t *kmcl_link_begin(kmcl_job *job, kmcl_link *link, size_t count)
{
    const size_t needed = kmcl_max(HEADER_WORDS + count, KMCL_SHORTEST_FRAME);
    if (kmcl_ok(job) && (needed > link->length || link->length > kmcl_max(CHEAP_FRAME, 2 * needed)))
        resize(job, link, needed);
    if (!kmcl_ok(job))
        return nullptr;
    return memset(frame_of(link) + HEADER_WORDS, 0, count * sizeof(uint64_t));
}

bool kmcl_link_sum(kmcl_job *job, kmcl_link *link, size_t count)
{
    return kmcl_ok(job) && exchange(job, link, SUM_VALUES, count);
}

void kmcl_link_close(kmcl_job *job, kmcl_link *link)
{
    if (link->ranks.count > 1 && !link->broken) {
        kmcl_wait(job);
        exchange(job, link, CLOSE_LINK, 0);
    }
    free(link->long_frame);
}

kmcl_status kmcl_fail_ranks(const kmcl_ranks *ranks, kmcl_status status)
{
    KMCL_TRY(kmcl_ranks_check(ranks));
    kmcl_link link = kmcl_link_open(ranks);
    kmcl_job job = {.status = status};
    kmcl_link_close(&job, &link);
    return job.status;
}
