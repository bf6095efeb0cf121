/* The parts that the report's plots share. */
#ifndef KMCL_IO_REPORT_SVG_H
#define KMCL_IO_REPORT_SVG_H

#include <stdio.h>

void write_escaped(FILE *page, const char *text);

/* A CSS colour, valid until the next call. */
const char *cluster_colour(size_t cluster);

typedef struct axis {
    double low, high;
    const char *title; /* NULL: no title and no ticks */
    bool whole;        /* ticks at whole numbers only */
    bool powers;       /* a value v stands for 10^v, and -1 for 0 */
} axis;

typedef struct plot {
    FILE *page;
    double width, height;
    axis x, y;
} plot;

/* Opens the drawing and draws its axes. */
void plot_begin(const plot *frame, const char *description);
void plot_end(const plot *frame);

/* In pixels. */
double plot_x(const plot *frame, double value);
double plot_y(const plot *frame, double value);

#endif
