/* The small plots: sizes, convergence, the choice from a range, and time. */
#include "base/clock.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/report/sections.h"
#include "io/report/svg.h"

#include <math.h>

constexpr int CHART_WIDTH = 420;
constexpr int CHART_HEIGHT = 220;
constexpr int MOST_BARS_NAMED = 20;
constexpr int MOST_STEPS_DRAWN = 500;
constexpr int MOST_STEPS_DOTTED = 40;
constexpr int CURVE_WIDTH = 550;

static void draw_size_bars(const report *view, const plot *frame)
{
    const kmcl_summary *summary = view->run->summary;
    for (size_t rank = 0; rank < summary->clusters; rank++) {
        const size_t cluster = view->by_size[rank];
        const double left = plot_x(frame, (double)rank + 0.1), base = plot_y(frame, 0);
        const double right = plot_x(frame, (double)rank + 0.9);
        fprintf(view->page,
                "<path d=\"M%.1f %.1fV%.1fH%.1fV%.1f\" fill=\"%s\"><title>%.15g</title></path>"
                "<text x=\"%.1f\" y=\"%.1f\">%zu</text>\n",
                left, base, plot_y(frame, summary->masses[cluster]), right, base,
                cluster_colour(cluster), summary->masses[cluster], (left + right) / 2, base + 16,
                cluster);
    }
}

static void draw_size_profile(const report *view, const plot *frame)
{
    const kmcl_summary *summary = view->run->summary;
    const size_t steps = kmcl_min(summary->clusters, MOST_STEPS_DRAWN);
    fprintf(view->page, "<path class=\"area\" d=\"M%.1f %.1f", plot_x(frame, 0), plot_y(frame, 0));
    for (size_t step = 0; step < steps; step++) {
        const size_t rank = step * summary->clusters / steps;
        const size_t next = (step + 1) * summary->clusters / steps;
        fprintf(view->page, "V%.1fH%.1f", plot_y(frame, summary->masses[view->by_size[rank]]),
                plot_x(frame, (double)next));
    }
    fprintf(view->page, "V%.1f\"/>\n", plot_y(frame, 0));
}

void draw_sizes(const report *view)
{
    const kmcl_summary *summary = view->run->summary;
    const bool named = summary->clusters <= MOST_BARS_NAMED, weighted = view->run->data->weights;
    const double largest = summary->masses[view->by_size[0]];
    const plot frame = {
        view->page, CHART_WIDTH, CHART_HEIGHT,
        .x = {0, (double)summary->clusters, named ? nullptr : "clusters, by rank", .whole = true},
        .y = {0, largest, weighted ? "weight" : "points", .whole = !weighted}};
    fprintf(view->page, "<p>From %.10g down to %.10g.</p>\n", largest,
            summary->masses[view->by_size[summary->clusters - 1]]);
    plot_begin(&frame, "The size of each cluster");
    (named ? draw_size_bars : draw_size_profile)(view, &frame);
    plot_end(&frame);
}

static double magnitude(uint64_t count)
{
    return count ? log10((double)count) : -1;
}

static void extend_line(const plot *frame, size_t step, size_t steps, double x, double y)
{
    fprintf(frame->page, "%c%.1f %.1f%s", step ? 'L' : 'M', plot_x(frame, x), plot_y(frame, y),
            steps <= MOST_STEPS_DOTTED ? "m-1.5 0a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0h1.5" : "");
}

void draw_convergence(const report *view)
{
    const kmcl_summary *summary = view->run->summary;
    if (summary->batches) {
        fprintf(view->page, "<p>Mini-batches: %zu of %zu points each, then one iteration.</p>\n",
                summary->batches, summary->batch_size);
        return;
    }
    const size_t steps = kmcl_min(summary->iterations, MOST_STEPS_DRAWN);
    const plot frame = {
        view->page, CHART_WIDTH, CHART_HEIGHT,
        .x = {1, (double)summary->iterations, "iteration", .whole = true},
        .y = {-1, ceil(magnitude(summary->points)), "points that moved", true, .powers = true}};
    fprintf(view->page, "<p>%s after %zu iteration%s.</p>\n",
            summary->converged ? "Converged" : "Stopped by max_iter", summary->iterations,
            plural(summary->iterations));
    plot_begin(&frame, "The points that changed cluster in each iteration");
    fputs("<path class=\"line\" d=\"", view->page);
    for (size_t step = 0; step < steps; step++) {
        const size_t index = step * (summary->iterations - 1) / kmcl_max(steps - 1, 1);
        extend_line(&frame, step, steps, (double)index + 1, magnitude(summary->moved[index]));
    }
    fputs("\"/>\n", view->page);
    plot_end(&frame);
}

static double silhouette_of(const kmcl_candidate *candidate)
{
    return candidate->silhouette;
}

static double inertia_of(const kmcl_candidate *candidate)
{
    return candidate->inertia;
}

static void draw_curve(const report *view, const char *title, const char *description,
                       double (*value_of)(const kmcl_candidate *))
{
    const kmcl_summary *summary = view->run->summary;
    const kmcl_candidate *all = summary->candidates;
    const size_t count = summary->candidate_count;
    plot frame = {
        view->page, CURVE_WIDTH, CHART_HEIGHT,
        .x = {(double)all[0].clusters, (double)all[count - 1].clusters, "clusters", .whole = true},
        .y = {0, 0, title}};
    for (size_t i = 0; i < count; i++) {
        frame.y.low = fmin(frame.y.low, value_of(&all[i]));
        frame.y.high = fmax(frame.y.high, value_of(&all[i]));
    }
    plot_begin(&frame, description);
    fputs("<path class=\"line\" d=\"", view->page);
    for (size_t i = 0; i < count; i++)
        extend_line(&frame, i, count, (double)all[i].clusters, value_of(&all[i]));
    fprintf(view->page, "\"/>\n<circle class=\"chosen\" cx=\"%.1f\" cy=\"%.1f\" r=\"7\"/>\n",
            plot_x(&frame, (double)summary->clusters),
            plot_y(&frame, value_of(&all[summary->clusters - all[0].clusters])));
    plot_end(&frame);
}

void draw_candidates(const report *view)
{
    const kmcl_summary *summary = view->run->summary;
    const size_t first = summary->candidates[0].clusters;
    fprintf(view->page,
            "<p>Of %zu to %zu clusters, %zu have the highest silhouette: %.3f, measured on %zu "
            "point%s. Near 1, clusters lie well apart; near 0, they overlap.</p>\n"
            "<div class=\"plots halves\">\n",
            first, first + summary->candidate_count - 1, summary->clusters,
            summary->candidates[summary->clusters - first].silhouette, summary->silhouette_points,
            plural(summary->silhouette_points));
    draw_curve(view, "silhouette", "The silhouette at each number of clusters", silhouette_of);
    draw_curve(view, "inertia", "The inertia at each number of clusters", inertia_of);
    fputs("</div>\n", view->page);
}

void draw_times(const report *view)
{
    const timings *seconds = &view->run->seconds;
    const struct {
        const char *name;
        double seconds;
    } parts[] = {
        {"Reading the input", seconds->read},
        {"Setting up the device and kernels", seconds->setup},
        {"Fitting", seconds->fit},
        {"Writing, up to this page", kmcl_seconds() - seconds->writing_started},
    };
    double longest = 0;
    for (size_t i = 0; i < KMCL_COUNT(parts); i++)
        longest = fmax(longest, parts[i].seconds);
    fputs("<table class=\"times\">\n", view->page);
    for (size_t i = 0; i < KMCL_COUNT(parts); i++)
        fprintf(view->page,
                "<tr><td>%s<td class=\"number\">%.3f s<td><div style=\"width:%.1f%%\"></div>\n",
                parts[i].name, parts[i].seconds, 100 * parts[i].seconds / longest);
    fputs("</table>\n", view->page);
}
