/* The steps that `fit` and `predict` share. */
#ifndef KMCL_CLI_JOB_H
#define KMCL_CLI_JOB_H

#include "cli/arguments.h"
#include "io/results.h"

typedef struct job {
    kmcl_options *options;
    const char *path;
    bool json;
    output_set outputs;
    kmcl_context *context;
    table input;
    kmcl_data *data;
    int32_t *labels; /* bulk */
    timings seconds;
    double lap_started, built; /* the clock, and the context's build time, at the last lap */
} job;

/* Reads the options, checks the outputs and opens the device: all that can fail before the data is
 * read. `data_path` is NULL if the config is to give it, and `model_path` in a fit. Free the job
 * after a failure too. */
kmcl_status job_start(job *work, const arguments *parsed, const char *data_path,
                      const char *model_path);

/* The last of those steps alone. */
kmcl_status job_open_device(job *work);

/* Adds the time since the last lap to one of `work->seconds`. Building kernels counts as setup. */
void job_lap(job *work, double *part);

/* Reads the table and hands this rank's share to the device. */
kmcl_status job_read(job *work, const column_demand *demand);

/* Writes the files and prints the summary. `work->labels` holds one label per point, if any. */
kmcl_status job_finish(job *work, const kmcl_model *model, const kmcl_summary *summary,
                       bool fitted);

void job_free(job *work);

/* The file that `init` names, or NULL. */
const char *start_file(const kmcl_options *options);

#endif
