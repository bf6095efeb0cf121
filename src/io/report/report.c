/* report.html: one page, with no script and nothing to fetch. */
#include "base/sizes.h"
#include "io/console.h"
#include "io/report/sections.h"
#include "io/report/svg.h"

#include <math.h>
#include <string.h>

constexpr int MOST_SAMPLE_POINTS = 4000;
constexpr int LEAST_SAMPLE_POINTS = 16;
constexpr int MOST_SAMPLE_VALUES = 800000;

static const char head[] = {
#embed "head.html" suffix(, )
    0};

static int larger_first(const void *a, const void *b, void *masses)
{
    const size_t i = *(const size_t *)a, j = *(const size_t *)b;
    const double x = ((const double *)masses)[i], y = ((const double *)masses)[j];
    return x != y ? (x < y) - (x > y) : (i > j) - (i < j);
}

static int32_t *labels_of_sample(const results *run, size_t count)
{
    const uint8_t *skipped = run->data->skipped;
    int32_t *labels = allocate(count, sizeof(int32_t));
    size_t row = 0, point = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t wanted = sampled_row(run->summary->points, count, i);
        while (skipped && (skipped[row] || point < wanted))
            point += !skipped[row++];
        labels[i] = run->labels[skipped ? row : wanted];
    }
    return labels;
}

/* Gives the points length 1 in scaled units, as the centroids have. */
static void keep_directions(const matrix *sample, kmcl_scaling scaling)
{
    const size_t features = sample->layout.columns;
    for (size_t i = 0; i < sample->layout.rows; i++) {
        double *row = (double *)sample->values + i * features, length = 0;
        for (size_t j = 0; j < features; j++)
            length = hypot(length, scaling.offset ? (row[j] - scaling.offset[j]) / scaling.scale[j]
                                                  : row[j]);
        for (size_t j = 0; length > 0 && j < features; j++) {
            const double origin = scaling.offset ? scaling.offset[j] : 0;
            row[j] = origin + (row[j] - origin) / length;
        }
    }
}

static report prepare(FILE *page, const results *run)
{
    const kmcl_summary *summary = run->summary;
    report view = {
        .page = page,
        .run = run,
        .sample =
            matrix_sample(&run->data->points, kmcl_clamp(MOST_SAMPLE_VALUES / summary->features,
                                                         LEAST_SAMPLE_POINTS, MOST_SAMPLE_POINTS)),
        .by_size = allocate(summary->clusters, sizeof(size_t)),
        .listed = kmcl_min(summary->clusters, MOST_CLUSTERS_LISTED),
    };
    view.sample_labels = labels_of_sample(run, view.sample.layout.rows);
    if (is_cosine(run))
        keep_directions(&view.sample, kmcl_model_scaling(run->model));
    view.columns = moments_of(&view.sample);
    for (size_t i = 0; i < summary->clusters; i++)
        view.by_size[i] = i;
    qsort_r(view.by_size, summary->clusters, sizeof(size_t), larger_first, (void *)summary->masses);
    return view;
}

/* Without its folder: a report gets passed around. */
static void write_title(const report *view, const char *tag)
{
    const size_t clusters = view->run->summary->clusters;
    fprintf(view->page, "<%s>%zu cluster%s in ", tag, clusters, plural(clusters));
    write_escaped(view->page, basename(view->run->data->file.input.name));
    fprintf(view->page, "</%s>\n", tag);
}

static void write_facts(const report *view)
{
    const kmcl_summary *summary = view->run->summary;
    const table *data = view->run->data;
    const size_t skipped = data->input_rows - summary->points;
    fprintf(view->page, "<p>%zu point%s, %zu %sfeature%s, inertia %.7g.", summary->points,
            plural(summary->points), summary->features,
            kmcl_model_scaling(view->run->model).scale ? "standardised " : "",
            plural(summary->features), summary->inertia);
    if (is_cosine(view->run))
        fputs(" The metric is the cosine, so points are shown at length 1.", view->page);
    if (skipped)
        fprintf(view->page, " Rows left out for missing values: %zu.", skipped);
    if (data->skipped_columns.count) {
        char *list = strings_join(&data->skipped_columns);
        fputs(" Columns left out: ", view->page);
        write_escaped(view->page, list);
        fputc('.', view->page);
        free(list);
    }
    fputs("</p>\n", view->page);
    if (summary->note) {
        fputs("<p>Note: ", view->page);
        write_escaped(view->page, summary->note);
        fputs("</p>\n", view->page);
    }
}

static void write_section(const report *view, const char *title, void (*draw)(const report *))
{
    fprintf(view->page, "<section><h2>%s</h2>\n", title);
    draw(view);
    fputs("</section>\n", view->page);
}

void write_report(FILE *stream, const void *content)
{
    report view = prepare(stream, content);
    fputs(head, stream);
    write_title(&view, "title");
    write_title(&view, "h1");
    write_facts(&view);
    if (view.run->summary->candidate_count)
        write_section(&view, "The number of clusters", draw_candidates);
    fputs("<div class=\"plots\">\n", stream);
    write_section(&view, "The points", draw_points);
    fputs("<div>\n", stream);
    write_section(&view, "Cluster sizes", draw_sizes);
    write_section(&view, "Convergence", draw_convergence);
    fputs("</div></div>\n", stream);
    write_section(&view, "What sets each cluster apart", list_traits);
    write_section(&view, "Where the time went", draw_times);
    fprintf(stream, "<p>kmeans-cl %s on ", kmcl_version());
    write_escaped(stream, view.run->device->name);
    fputs("</p>\n</html>\n", stream);

    free(view.by_size);
    free(view.sample_labels);
    free((void *)view.sample.values);
    moments_free(&view.columns);
}
