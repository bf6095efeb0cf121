/* The sample of the points, coloured by cluster. */
#include "io/random.h"
#include "io/report/projection.h"
#include "io/report/sections.h"
#include "io/report/svg.h"

#include <math.h>

constexpr int MOST_CENTROIDS_MARKED = 40;
constexpr double PADDING = 0.04;
constexpr int FEW_POINTS = 1000;

typedef double point[2];

static axis range_of(const double *coordinates, size_t count, const char *title)
{
    axis range = {coordinates[0], coordinates[0], .title = title};
    for (size_t i = 1; i < count; i++) {
        range.low = fmin(range.low, coordinates[2 * i]);
        range.high = fmax(range.high, coordinates[2 * i]);
    }
    const double padding = PADDING * range.high - PADDING * range.low;
    range.low -= padding;
    range.high += padding;
    return range;
}

static char *axis_title(const report *view, const projection *plane, size_t index)
{
    if (plane->features > 2)
        return formatted("principal axis %zu (%.3g%% of the variance)", index + 1,
                         round(1000 * plane->shares[index]) / 10);
    return index < plane->features ? formatted("%s", view->run->data->columns.items[index])
                                   : nullptr;
}

/* The sample's points, then the marked centroids. */
static point *place(const report *view, const projection *plane, size_t marked)
{
    const size_t count = view->sample.layout.rows;
    const matrix centroids = model_centroids(view->run->model);
    point *points = allocate(count + marked, sizeof(point));
    double *row = allocate(plane->features, sizeof(double));
    for (size_t i = 0; i < count + marked; i++) {
        matrix_row(i < count ? &view->sample : &centroids, i < count ? i : i - count, row);
        project(plane, row, points[i]);
        if (plane->features == 1)
            points[i][1] = i < count ? uniform(i) : 0.5;
    }
    free(row);
    return points;
}

void draw_points(const report *view)
{
    FILE *page = view->page;
    const kmcl_summary *summary = view->run->summary;
    const size_t count = view->sample.layout.rows;
    const size_t marked = summary->clusters <= MOST_CENTROIDS_MARKED ? summary->clusters : 0;
    projection plane =
        projection_find(&view->sample, &view->columns, kmcl_model_scaling(view->run->model));
    point *points = place(view, &plane, marked);
    char *titles[] = {axis_title(view, &plane, 0), axis_title(view, &plane, 1)};
    const plot frame = {page, 680, 560, range_of(&points[0][0], count + marked, titles[0]),
                        range_of(&points[0][1], count + marked, titles[1])};

    fprintf(page, "<p>%zu of %zu points%s.%s</p>\n", count, summary->points,
            plane.features == 1 ? ", spread out vertically at random" : "",
            marked ? " Numbers mark the centroids." : " Point at one to see its cluster.");
    plot_begin(&frame, "The points, coloured by cluster");
    fputs("<g class=\"points\">\n", page);
    for (size_t i = 0; i < count; i++)
        fprintf(page,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%s\" fill=\"%s\"><title>cluster %d</title>"
                "</circle>\n",
                plot_x(&frame, points[i][0]), plot_y(&frame, points[i][1]),
                count <= FEW_POINTS ? "3.5" : "2.5", cluster_colour((size_t)view->sample_labels[i]),
                view->sample_labels[i]);
    fputs("</g>\n", page);
    for (size_t i = 0; i < marked; i++)
        fprintf(page,
                "<g class=\"centroid\" transform=\"translate(%.1f %.1f)\"><circle r=\"10\" "
                "stroke=\"%s\"/><text y=\"4\">%zu</text></g>\n",
                plot_x(&frame, points[count + i][0]), plot_y(&frame, points[count + i][1]),
                cluster_colour(i), i);
    plot_end(&frame);

    free(titles[0]);
    free(titles[1]);
    free(points);
    projection_free(&plane);
}
