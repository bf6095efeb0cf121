/* What sets each cluster apart: the columns in which its centroid lies farthest from the mean. */
#include "base/sizes.h"
#include "io/report/sections.h"
#include "io/report/svg.h"

#include <math.h>

constexpr int TRAITS = 3;
constexpr double LEAST_DEVIATIONS = 0.05;
constexpr int ROWS_IN_SIGHT = 20;

typedef struct trait {
    size_t column;
    double deviations;
} trait;

/* Of all points, not only the sample: the centroids' mean, weighted by mass. */
static double *overall_mean(const report *view, double *row)
{
    const kmcl_summary *summary = view->run->summary;
    const matrix centroids = model_centroids(view->run->model);
    double *mean = allocate(summary->features, sizeof(double)), total = 0;
    for (size_t i = 0; i < summary->clusters; i++)
        total += summary->masses[i];
    for (size_t i = 0; i < summary->clusters; i++) {
        const double share = summary->masses[i] / total;
        matrix_row(&centroids, i, row);
        for (size_t j = 0; j < summary->features; j++)
            mean[j] += share * row[j];
    }
    return mean;
}

static void find_traits(const report *view, const double *centroid, const double *mean,
                        trait best[TRAITS])
{
    for (size_t j = 0; j < view->run->summary->features; j++) {
        const double deviation = view->columns.deviation[j];
        trait next = {j, deviation > 0 ? (centroid[j] - mean[j]) / deviation : 0};
        if (fabs(next.deviations) <= fabs(best[TRAITS - 1].deviations))
            continue;
        for (size_t place = 0; place < TRAITS; place++)
            if (fabs(next.deviations) > fabs(best[place].deviations)) {
                const trait displaced = best[place];
                best[place] = next;
                next = displaced;
            }
    }
}

/* Enough that an everyday number needs no exponent. */
static int digits(double value)
{
    const double size = fabs(value);
    return size >= 1e3 && size < 1e9 ? (int)log10(size) + 2 : 4;
}

static void write_row(const report *view, size_t cluster, const double *centroid,
                      const double *mean)
{
    trait best[TRAITS] = {};
    find_traits(view, centroid, mean, best);
    fprintf(view->page, "<tr><td><i style=\"background:%s\"></i>%zu<td class=\"number\">%.10g",
            cluster_colour(cluster), cluster, view->run->summary->masses[cluster]);
    for (size_t place = 0; place < kmcl_min(TRAITS, view->run->summary->features); place++) {
        const trait *one = &best[place];
        fputs("<td>", view->page);
        if (fabs(one->deviations) < LEAST_DEVIATIONS)
            continue;
        fprintf(view->page, "<b class=\"%s\">%+.1f</b> ", one->deviations > 0 ? "high" : "low",
                one->deviations);
        write_escaped(view->page, view->run->data->columns.items[one->column]);
        const double value = centroid[one->column], usual = mean[one->column];
        fprintf(view->page, " <small>%.*g against %.*g</small>", digits(value), value,
                digits(usual), usual);
    }
    fputc('\n', view->page);
}

static void begin_table(const report *view)
{
    fprintf(view->page,
            "<table class=\"traits\"><tr><th>Cluster<th class=\"number\">%s<th colspan=\"%d\">"
            "Differs most in\n",
            view->run->data->weights ? "Weight" : "Points", TRAITS);
}

void list_traits(const report *view)
{
    const matrix centroids = model_centroids(view->run->model);
    double *centroid = allocate(centroids.layout.columns, sizeof(double));
    double *mean = overall_mean(view, centroid);
    fputs("<p>Largest first. Each entry is the centroid's distance from the mean of all points in "
          "standard deviations, then the two values.</p>\n",
          view->page);
    begin_table(view);
    for (size_t rank = 0; rank < view->listed; rank++) {
        if (rank == ROWS_IN_SIGHT) {
            fprintf(view->page, "</table><details><summary>The next %zu</summary>\n",
                    view->listed - rank);
            begin_table(view);
        }
        matrix_row(&centroids, view->by_size[rank], centroid);
        write_row(view, view->by_size[rank], centroid, mean);
    }
    fputs(view->listed > ROWS_IN_SIGHT ? "</table></details>\n" : "</table>\n", view->page);
    free(mean);
    free(centroid);
}
