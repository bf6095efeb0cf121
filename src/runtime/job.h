/* One call's work on a context.
 *
 * A job remembers its first failure, and from then on its functions do nothing and return NULL. It
 * owns the memory that it hands out. So the code above can enqueue steps one after another, and
 * checks only where it reads a result. */
#ifndef KMCL_RUNTIME_JOB_H
#define KMCL_RUNTIME_JOB_H

#include "base/status.h"
#include "runtime/context.h"
#include "runtime/program.h"

#include <kmeans_cl/fit.h>
#include <kmeans_cl/primitives.h>

typedef struct kmcl_holding kmcl_holding;
typedef struct kmcl_timing kmcl_timing;

typedef struct kmcl_job {
    kmcl_context *context;
    kmcl_status status;
    bool busy;          /* work may be in flight */
    cl_event last_read; /* on a CPU, the latest since the last wait, or NULL */
    kmcl_holding *held;
    kmcl_holding *in_flight; /* host memory that enqueued work may touch */

    size_t memory_limit;      /* that the job plans for; 0 if memory is ample */
    size_t spare_bytes;       /* past its plan, for arrays that only save time */
    struct kmcl_pager *pager; /* NULL unless its arrays may be paged; see runtime/pager.h */

    bool measuring;
    kmcl_measurement stamp; /* the run, iteration and strategy of the next launches */
    kmcl_timing *timings;
} kmcl_job;

kmcl_job kmcl_job_start(kmcl_context *context);

/* Waits, frees what the job owns, and returns its status. */
kmcl_status kmcl_job_end(kmcl_job *job);

/* For a call that does not wait; `events` may be NULL. The first makes later work follow the wait
 * list, and says whether the job is sound. The second ends a job with no read or write in flight.
 */
bool kmcl_job_follow(kmcl_job *job, const kmcl_events *events);
kmcl_status kmcl_job_leave(kmcl_job *job, const kmcl_events *events);

static inline bool kmcl_ok(const kmcl_job *job)
{
    return job->status == KMCL_OK;
}

/* Makes a call that returns a status, unless the job has failed. */
#define KMCL_STEP(job, call) ((job)->status = kmcl_ok(job) ? (call) : (job)->status)
#define KMCL_JOB_FAIL(job, status, ...) KMCL_STEP(job, KMCL_FAIL(status, __VA_ARGS__))

/* Zeroed host memory. */
void *kmcl_host_array(kmcl_job *job, size_t count, size_t size);
/* From malloc(), and not zeroed. Once it is disowned, the caller frees it. */
void *kmcl_host_block(kmcl_job *job, size_t bytes);
void *kmcl_job_disown_block(kmcl_job *job, void *block);

/* Device memory: undefined, zeroed, or a copy of `values`. */
cl_mem kmcl_device_array(kmcl_job *job, size_t count, size_t size);
cl_mem kmcl_device_zeros(kmcl_job *job, size_t count, size_t size);
cl_mem kmcl_device_copy(kmcl_job *job, const void *values, size_t count, size_t size);

/* The same, read-only, of values that outlive the job: a CPU reads them in place. */
cl_mem kmcl_device_view(kmcl_job *job, const void *values, size_t count, size_t size);

/* Only if kmcl_reads_in_place(): a buffer over `room`, so that reading it there copies nothing. */
cl_mem kmcl_device_target(kmcl_job *job, void *room, size_t bytes);

/* A place for a paged array that the job is to free. */
struct kmcl_paged **kmcl_hold_paged(kmcl_job *job);

/* The size of a table that would like `bytes`, but can do with less. */
size_t kmcl_table_room(const kmcl_job *job, size_t bytes);

/* Frees what was handed out since the mark. Enqueued work may still use it. */
const kmcl_holding *kmcl_job_mark(const kmcl_job *job);
void kmcl_job_free_since(kmcl_job *job, const kmcl_holding *mark);

/* The caller takes over a buffer, and ends its use with kmcl_buffer_recycle(). */
cl_mem kmcl_job_disown(kmcl_job *job, cl_mem buffer);

/* These only enqueue. A write takes its bytes at once; a read's are there after kmcl_wait(). */
void kmcl_fill(kmcl_job *job, cl_mem buffer, unsigned char byte, size_t bytes);
void kmcl_copy(kmcl_job *job, cl_mem from, cl_mem to, size_t bytes);
void kmcl_write(kmcl_job *job, cl_mem buffer, const void *values, size_t bytes);
void kmcl_read(kmcl_job *job, cl_mem buffer, void *values, size_t bytes);

/* The same at an offset into the buffer `to` or `buffer`. A store is of one scalar. */
void kmcl_copy_at(kmcl_job *job, cl_mem from, cl_mem to, size_t offset, size_t bytes);
void kmcl_copy_between(kmcl_job *job, cl_mem from, size_t from_offset, cl_mem to, size_t to_offset,
                       size_t bytes);
void kmcl_store(kmcl_job *job, cl_mem buffer, size_t offset, const void *value, size_t bytes);
void kmcl_write_at(kmcl_job *job, cl_mem buffer, size_t offset, const void *values, size_t bytes);
void kmcl_read_at(kmcl_job *job, cl_mem buffer, size_t offset, void *values, size_t bytes);

/* Waits for all enqueued work, even after a failure, and says whether the job is still sound. */
bool kmcl_wait(kmcl_job *job);

#endif
