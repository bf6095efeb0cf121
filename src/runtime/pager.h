/* Keeping a job within a limit of device memory.
 *
 * Each chunk of a paged array is a *page*, and the cl_mem that stands for it is only a handle. A
 * page comes to the device when a command names it, and stays until its room is needed. The host
 * only enqueues, so it brings the next page while the device works on this one. All other buffers
 * of the job are *tables*: they count against the limit, and push pages out. */
#ifndef KMCL_RUNTIME_PAGER_H
#define KMCL_RUNTIME_PAGER_H

#include "runtime/rows.h"
#include "runtime/transfer.h"

#include <sys/queue.h>

typedef struct kmcl_paging {
    size_t limit;
    bool strict;  /* going past the limit fails the job, and is not left to the driver */
    size_t taken; /* before the job's own buffers */
    size_t chunk_rows;
    /* What a derived array may keep for each row. */
    size_t lean_row_bytes;
} kmcl_paging;

/* An array grows at the cost of those that come earlier here. */
typedef enum kmcl_priority {
    KMCL_PRIORITY_DERIVED,
    KMCL_PRIORITY_UPLOADED,
    KMCL_PRIORITY_COSTLY,
    KMCL_PRIORITY_WRITTEN,
} kmcl_priority;

typedef struct kmcl_paged kmcl_paged;

typedef struct kmcl_page {
    kmcl_paged *array;
    TAILQ_ENTRY(kmcl_page) by_use;
    cl_mem buffers[KMCL_MAX_PARTS]; /* NULL unless it is on the device */
    uint64_t last_use;
    unsigned pins;
    bool saved; /* at its array's home */
} kmcl_page;

typedef struct kmcl_page_kind {
    /* Fills the page's buffers. Earlier commands are done with them once `unused` is complete. */
    void (*load)(kmcl_job *job, kmcl_page *page, cl_event unused);
    /* NULL if `load` needs nothing that the buffers hold. */
    void (*save)(kmcl_job *job, kmcl_page *page, cl_event unused);
    /* Whether pages come from the host, so that one should arrive while another is in use. */
    bool travels;
    /* Whether `load` makes the buffer itself, of memory that does not count. */
    bool in_place;
} kmcl_page_kind;

struct kmcl_paged {
    const kmcl_page_kind *kind;
    kmcl_rows shape;
    size_t sizes[KMCL_MAX_PARTS];
    kmcl_priority priority;
    size_t most_present; /* 0: only those in use */
    /* Some rows in a table, without their pages. May be NULL. */
    cl_mem (*pick)(kmcl_job *job, const kmcl_paged *array, const uint64_t *rows, size_t count);
    const void *origin; /* the kind's own */
    char *home;         /* of saved pages */

    /* The rest is the pager's. */
    struct kmcl_pager *pager; /* NULL once the job has freed it */
    size_t disowned;          /* pages that outlive the job */
    LIST_ENTRY(kmcl_paged) others;
    TAILQ_HEAD(, kmcl_page) present; /* the latest used first */
    size_t present_count;
    cl_event marker; /* of the last load: every use before `marked_at` precedes it */
    uint64_t marked_at;
    struct kmcl_feeder *feeder; /* if it is read ahead */
    kmcl_page *pages;
};

void kmcl_start_paging(kmcl_job *job, const kmcl_paging *paging);
void kmcl_end_paging(kmcl_job *job);
const kmcl_paging *kmcl_paging_of(const kmcl_job *job);

/* What the job has streamed so far; zeros if it does not page. */
kmcl_streaming kmcl_streaming_of(const kmcl_job *job);

/* A table of a paging job, and its end. */
cl_mem kmcl_take_table(kmcl_job *job, size_t bytes);
void kmcl_return_table(kmcl_job *job, cl_mem buffer, size_t bytes);

/* A new array of the job's like `model`. Returns, for each chunk in turn, a handle per part. */
cl_mem *kmcl_create_paged(kmcl_job *job, const kmcl_paged *model);
void kmcl_free_paged(kmcl_job *job, kmcl_paged *array);

/* A handle points one or three bytes into its page, where no driver's object starts. */
static inline kmcl_page *kmcl_page_of(cl_mem buffer)
{
    const size_t tag = (uintptr_t)buffer % sizeof(uint32_t);
    return tag ? (kmcl_page *)((char *)buffer - tag) : nullptr;
}

static inline size_t kmcl_chunk_of(const kmcl_page *page)
{
    return (size_t)(page - page->array->pages);
}

/* The bytes of a page's first part, and where they are saved. */
size_t kmcl_page_bytes(const kmcl_paged *array);
size_t kmcl_home_bytes(const kmcl_paged *array);
char *kmcl_home_of(const kmcl_page *page);

/* The real buffer behind any cl_mem, for commands enqueued until it is unpinned. */
cl_mem kmcl_pin(kmcl_job *job, cl_mem buffer);
void kmcl_unpin(kmcl_job *job, cl_mem buffer);

/* Ends the use of a page that its job has disowned. */
void kmcl_release_page(kmcl_page *page);

/* For the kinds: a transfer that starts after `unused`, and runs beside the job's kernels. Its
 * `user` is the page. With `read_ahead`, its items are rows, and the host starts on those of the
 * array's next missing page too. */
void kmcl_transfer_page(kmcl_job *job, const kmcl_transfer *transfer, cl_event unused,
                        bool read_ahead);

#endif
