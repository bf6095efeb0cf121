/* Whether a call's rows fit in memory, and if not, in what chunks they are streamed. The choice
 * changes only the time. */
#ifndef KMCL_ENGINE_MEMORY_H
#define KMCL_ENGINE_MEMORY_H

#include "engine/data.h"

typedef struct kmcl_demand {
    const kmcl_data *data;
    const kmcl_data *weights; /* may be NULL */
    kmcl_type precision;
    size_t copies;     /* that scaling and the metric make of the rows */
    size_t clusters;   /* the most */
    size_t limit;      /* the option memory_limit; 0 for that of the data, if it has one */
    size_t batch_rows; /* that are gathered at once for mini-batches */
} kmcl_demand;

/* Comes before the job's first buffer. Refuses a limit that cannot be met, with the bytes needed.
 */
void kmcl_plan_memory(kmcl_job *job, const kmcl_demand *demand);

/* What the device has room for, beside the data that it holds. May overstate that to a caller who
 * `wants` little. */
size_t kmcl_free_memory(const kmcl_context *context, size_t wanted);

#endif
