/* The sections of the report. */
#ifndef KMCL_IO_REPORT_SECTIONS_H
#define KMCL_IO_REPORT_SECTIONS_H

#include "io/moments.h"
#include "io/results.h"

/* Past this many, only the largest clusters are listed. */
constexpr int MOST_CLUSTERS_LISTED = 1000;

typedef struct report {
    FILE *page;
    const results *run;
    matrix sample;
    int32_t *sample_labels;
    moments columns; /* of the sample */
    size_t *by_size; /* the clusters, largest first */
    size_t listed;
} report;

void draw_points(const report *view);
void draw_sizes(const report *view);
void draw_convergence(const report *view);
void draw_candidates(const report *view);
void draw_times(const report *view);
void list_traits(const report *view);

#endif
