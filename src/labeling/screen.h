/* Ruling out, mostly by sketches, the points of a small set that cannot be nearer to a row than a
 * distance that it already has. */
#ifndef KMCL_LABELING_SCREEN_H
#define KMCL_LABELING_SCREEN_H

#include "labeling/labeler.h"

constexpr int KMCL_SCREENED_POINTS = 64;

/* Its parts point at one another, so it is never copied. */
typedef struct kmcl_screen {
    kmcl_labeler labeler;
    const cl_mem *near; /* per row, a 64-bit word with a bit for each point that is left */
} kmcl_screen;

/* Whether to screen the rows against this many points in all. `method` is labeling.method, or NULL.
 * May take the sample. */
bool kmcl_screening_pays(kmcl_job *job, const kmcl_rows *rows, kmcl_sample *sample,
                         const char *method, size_t points);

/* `points` are like those to come. */
void kmcl_screen_prepare(kmcl_job *job, kmcl_screen *screen, const kmcl_rows *rows,
                         kmcl_sample *sample, cl_mem points);

/* `potentials` holds a double per row: its weight times the squared distance to beat. */
void kmcl_screen_rows(kmcl_job *job, kmcl_screen *screen, cl_mem points, const cl_mem *potentials);

#endif
