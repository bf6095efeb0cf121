/* What a run found, and the files that hold it. */
#ifndef KMCL_IO_RESULTS_H
#define KMCL_IO_RESULTS_H

#include "io/output.h"
#include "io/table.h"

#include <kmeans_cl/fit.h>

typedef struct timings {
    double read, setup, fit;
    double started, writing_started; /* by kmcl_seconds() */
} timings;

typedef struct results {
    const table *data;
    const kmcl_device_info *device;
    const kmcl_model *model;
    const kmcl_summary *summary; /* of a prediction: only the shape and the masses */
    bool fitted;
    const int32_t *labels; /* per input row */
    timings seconds;
    char **json; /* the summary's text, made when first needed, so that all copies agree */
} results;

static inline bool is_cosine(const results *run)
{
    return kmcl_model_metric(run->model) == KMCL_METRIC_COSINE;
}

/* The files that the `output.*` options ask for. Their content is a `results`. */
output_set fit_outputs(const kmcl_options *options);
output_set predict_outputs(const kmcl_options *options);

/* Also writers of files. */
void write_summary_json(FILE *stream, const void *content);
void write_report(FILE *stream, const void *content);

/* For a person at a terminal. */
void print_summary(FILE *stream, const results *run);

#endif
