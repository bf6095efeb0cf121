/* A plane on which to draw the points. */
#ifndef KMCL_IO_REPORT_PROJECTION_H
#define KMCL_IO_REPORT_PROJECTION_H

#include "io/moments.h"

/* Coordinate `a` of a row x is the sum of axes[a][j] * (x[j] - origin[j]). */
typedef struct projection {
    size_t features;
    double *origin;
    double *axes[2];
    double shares[2]; /* of the variance; 0 for plain axes */
} projection;

/* The plain axes for up to two features. For more, the principal axes of the sample as the fit saw
 * it, so after scaling. */
projection projection_find(const matrix *sample, const moments *columns, kmcl_scaling scaling);
void projection_free(projection *plane);

void project(const projection *plane, const double *row, double point[2]);

#endif
