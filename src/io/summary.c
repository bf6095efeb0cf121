/* The summary of a run, as JSON and as a short table. */
#include "base/clock.h"
#include "base/sizes.h"
#include "io/console.h"
#include "io/results.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

constexpr int MOST_CLUSTERS_SHOWN = 20;
constexpr int LINE_WIDTH = 100;
constexpr int NUMBER_WIDTH = 11;
constexpr int LONGEST_NAME = 24;

static json_t *json_names(const strings *names)
{
    json_t *array = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(array, json_string(names->items[i]));
    return array;
}

/* Counts are integers. JSON has no infinity, which a total of huge weights can reach. */
static json_t *json_mass(double mass, bool weighted)
{
    return !weighted ? json_integer((json_int_t)mass) : isinf(mass) ? json_null() : json_real(mass);
}

static json_t *json_seconds(const results *run)
{
    const timings *seconds = &run->seconds;
    const double now = kmcl_seconds();
    return json_pack("{sf sf sf sf sf}", "read", seconds->read, "setup", seconds->setup,
                     run->fitted ? "fit" : "predict", seconds->fit, "write",
                     now - seconds->writing_started, "total", now - seconds->started);
}

static json_t *json_candidates(const kmcl_summary *summary)
{
    json_t *array = json_array();
    for (size_t i = 0; i < summary->candidate_count; i++) {
        const kmcl_candidate *one = &summary->candidates[i];
        json_array_append_new(array,
                              json_pack("{sI sf sf}", "clusters", (json_int_t)one->clusters,
                                        "inertia", one->inertia, "silhouette", one->silhouette));
    }
    return array;
}

static json_t *json_summary(const results *run)
{
    const kmcl_summary *summary = run->summary;
    const kmcl_plan *plan = &summary->plan;
    json_t *root = json_object(), *masses = json_array();
    json_object_set_new(root, "points", json_integer((json_int_t)summary->points));
    json_object_set_new(root, "features", json_integer((json_int_t)summary->features));
    json_object_set_new(root, "clusters", json_integer((json_int_t)summary->clusters));
    json_object_set_new(root, "metric", json_string(is_cosine(run) ? "cosine" : "euclidean"));
    if (run->fitted) {
        json_object_set_new(root, "inertia", json_real(summary->inertia));
        json_object_set_new(root, "iterations", json_integer((json_int_t)summary->iterations));
        json_object_set_new(root, "converged", json_boolean(summary->converged));
    }
    if (summary->batches) {
        json_object_set_new(root, "batches", json_integer((json_int_t)summary->batches));
        json_object_set_new(root, "batch_size", json_integer((json_int_t)summary->batch_size));
    }
    const kmcl_refinement *refined = &summary->refinement;
    if (refined->trials)
        json_object_set_new(root, "refinement",
                            json_pack("{sI sI sI sf}", "trials", (json_int_t)refined->trials,
                                      "kept", (json_int_t)refined->kept, "iterations",
                                      (json_int_t)refined->iterations, "inertia_before",
                                      refined->inertia_before));
    if (summary->candidate_count) {
        json_object_set_new(root, "candidates", json_candidates(summary));
        json_object_set_new(root, "silhouette_points",
                            json_integer((json_int_t)summary->silhouette_points));
    }
    for (size_t i = 0; i < summary->clusters; i++)
        json_array_append_new(masses, json_mass(summary->masses[i], run->data->weights));
    json_object_set_new(root, "masses", masses);
    json_object_set_new(root, "columns", json_names(&run->data->columns));
    json_object_set_new(root, "skipped_columns", json_names(&run->data->skipped_columns));
    json_object_set_new(root, "skipped_rows",
                        json_integer((json_int_t)(run->data->input_rows - summary->points)));
    json_object_set_new(root, "device", json_string(run->device->name));
    if (run->fitted)
        json_object_set_new(root, "plan",
                            json_pack("{ss ss ss ss}", "pipeline", plan->pipeline, "labeling",
                                      plan->labeling, "mass_update", plan->mass_update,
                                      "centroid_update", plan->centroid_update));
    const kmcl_streaming *streaming = &summary->streaming;
    if (streaming->chunk_rows)
        json_object_set_new(root, "streaming",
                            json_pack("{sI sI sI}", "chunk_rows", (json_int_t)streaming->chunk_rows,
                                      "peak_bytes", (json_int_t)streaming->peak_bytes,
                                      "moved_bytes", (json_int_t)streaming->moved_bytes));
    json_object_set_new(root, "seconds", json_seconds(run));
    return root;
}

void write_summary_json(FILE *stream, const void *content)
{
    const results *run = content;
    if (!*run->json) {
        json_t *root = json_summary(run);
        *run->json = allocated(json_dumps(root, JSON_INDENT(2)));
        json_decref(root);
    }
    fprintf(stream, "%s\n", *run->json);
}

/* The name cut to at most LONGEST_NAME letters, and how many it then has. */
static char *short_name(const char *name, int *letters)
{
    size_t size = 0;
    for (*letters = 0; name[size] && *letters < LONGEST_NAME; ++*letters)
        for (size++; (name[size] & 0xc0) == 0x80;)
            size++;
    return allocated(strndup(name, size));
}

static void print_clusters(FILE *stream, const results *run)
{
    const matrix centroids = model_centroids(run->model);
    const size_t clusters = centroids.layout.rows, features = centroids.layout.columns;
    int widths[LINE_WIDTH / NUMBER_WIDTH] = {};
    size_t shown = 0;
    int used = fprintf(stream, "cluster %*s", NUMBER_WIDTH, run->data->weights ? "weight" : "size");
    for (; shown < kmcl_min(features, KMCL_COUNT(widths)) && used <= LINE_WIDTH; shown++) {
        int letters = 0;
        char *name = short_name(run->data->columns.items[shown], &letters);
        widths[shown] = 2 + (letters > NUMBER_WIDTH ? letters : NUMBER_WIDTH);
        used += widths[shown];
        if (used <= LINE_WIDTH) {
            fprintf(stream, "%*s", widths[shown] - letters, "");
            print_inert(stream, name);
        }
        free(name);
    }
    shown -= used > LINE_WIDTH;
    fputc('\n', stream);

    for (size_t i = 0; i < kmcl_min(clusters, MOST_CLUSTERS_SHOWN); i++) {
        fprintf(stream, "%7zu %*.*g", i, NUMBER_WIDTH, run->data->weights ? 8 : 15,
                run->summary->masses[i]);
        for (size_t j = 0; j < shown; j++)
            fprintf(stream, " %*.6g", widths[j] - 1, matrix_at(&centroids, i, j));
        fputc('\n', stream);
    }
    if (clusters > MOST_CLUSTERS_SHOWN || shown < features)
        fprintf(stream, "(%zu of %zu clusters, %zu of %zu columns)\n",
                kmcl_min(clusters, MOST_CLUSTERS_SHOWN), clusters, shown, features);
}

static void print_candidates(FILE *stream, const kmcl_summary *summary)
{
    fprintf(stream, "clusters %16s  silhouette (on %zu point%s)\n", "inertia",
            summary->silhouette_points, plural(summary->silhouette_points));
    for (size_t i = 0; i < summary->candidate_count; i++) {
        const kmcl_candidate *one = &summary->candidates[i];
        fprintf(stream, "%8zu %16.7g  %10.4f%s\n", one->clusters, one->inertia, one->silhouette,
                one->clusters == summary->clusters ? "  <- chosen" : "");
    }
    fputc('\n', stream);
}

void print_summary(FILE *stream, const results *run)
{
    const kmcl_summary *summary = run->summary;
    const kmcl_plan *plan = &summary->plan;
    fprintf(stream, "Data:    %zu point%s, %zu feature%s\n", summary->points,
            plural(summary->points), summary->features, plural(summary->features));
    if (run->fitted) {
        fprintf(stream, "Plan:    %s; labeling %s, masses %s, centroids %s\n", plan->pipeline,
                plan->labeling, plan->mass_update, plan->centroid_update);
        if (summary->streaming.chunk_rows)
            fprintf(stream, "Memory:  streamed in chunks of %zu rows, within %.1f MiB\n",
                    summary->streaming.chunk_rows,
                    (double)summary->streaming.peak_bytes / KMCL_MIB);
        fprintf(stream, "Result:  %zu cluster%s, %sinertia %.10g, ", summary->clusters,
                plural(summary->clusters), is_cosine(run) ? "cosine " : "", summary->inertia);
        if (summary->batches)
            fprintf(stream, "after %zu mini-batch%s of %zu and", summary->batches,
                    summary->batches == 1 ? "" : "es", summary->batch_size);
        else
            fputs(summary->converged ? "converged after" : "not converged after", stream);
        fprintf(stream, " %zu iteration%s\n", summary->iterations, plural(summary->iterations));
    }
    const kmcl_refinement *refined = &summary->refinement;
    if (refined->kept)
        fprintf(stream, "Refined: from inertia %.10g, by %zu of %zu trial%s\n",
                refined->inertia_before, refined->kept, refined->trials, plural(refined->trials));
    fprintf(stream, "Time:    %.3f s (read %.3f, setup %.3f, %s %.3f)\n\n",
            kmcl_seconds() - run->seconds.started, run->seconds.read, run->seconds.setup,
            run->fitted ? "fit" : "predict", run->seconds.fit);
    if (summary->candidate_count)
        print_candidates(stream, summary);
    print_clusters(stream, run);
}
