/* The inputs of a fit, which `tune` takes too. */
#ifndef KMCL_CLI_FIT_H
#define KMCL_CLI_FIT_H

#include "cli/job.h"
#include "io/moments.h"

typedef struct fit_job {
    job work;
    kmcl_data *weights;
    kmcl_model *start;
    moments columns;
    kmcl_result *result;
} fit_job;

/* Reads the data, and sets the weights, start and scaling of `extras`. */
kmcl_status fit_read_inputs(fit_job *fit, kmcl_fit_extras *extras);

void fit_free(fit_job *fit);

#endif
