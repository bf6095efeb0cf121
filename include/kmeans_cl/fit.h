/* Fitting, and what a fit returns. */
#ifndef KMEANS_CL_FIT_H
#define KMEANS_CL_FIT_H

#include <kmeans_cl/data.h>
#include <kmeans_cl/model.h>
#include <kmeans_cl/ranks.h>

typedef enum kmcl_stage {
    KMCL_STAGE_SEEDING,
    KMCL_STAGE_BATCHES,
    KMCL_STAGE_ITERATING,
    KMCL_STAGE_REFINING,
} kmcl_stage;

typedef struct kmcl_progress {
    kmcl_stage stage;
    size_t run;     /* from 0 */
    size_t runs;    /* n_init for each number of clusters, or 1 from a given start */
    size_t step;    /* centroids chosen, batches or iterations done, or the trial under way */
    size_t steps;   /* clusters, batches, max_iter, or the most trials if none gains any more */
    uint64_t moved; /* rows that changed cluster in this iteration */
} kmcl_progress;

/* Called on the fitting thread after each step. Return false to cancel. */
typedef bool (*kmcl_progress_callback)(const kmcl_progress *progress, void *user);

typedef enum kmcl_checkpoint_event {
    KMCL_CHECKPOINT_SAVED,
    KMCL_CHECKPOINT_RESUMED,
    KMCL_CHECKPOINT_PASSED_OVER, /* the fit starts from the beginning; only this has a reason */
} kmcl_checkpoint_event;

/* Says what a fit does with the file that the option `checkpoint` names; on the first rank only. */
typedef void (*kmcl_checkpoint_callback)(kmcl_checkpoint_event event, const char *reason,
                                         void *user);

/* A checkpoint's name ends in this while it is being written. */
#define KMCL_CHECKPOINT_DRAFT ".partial"

/* What a fit takes beside data and options. Zero what you do not use. */
typedef struct kmcl_fit_extras {
    /* One column on the same context: none negative, not all zero. Weights are rounded to the
     * precision of the data. */
    const kmcl_data *weights;
    /* Centroids to start from, in the input's units. They replace `init` and `n_init`, and set the
     * number of clusters: if the option `clusters` is set, it must agree, and not be a range. */
    const kmcl_model *start;
    /* Applied to the data, and kept in the model. */
    kmcl_scaling scaling;
    kmcl_progress_callback progress;
    kmcl_checkpoint_callback checkpoint;
    void *user; /* for both callbacks */
    /* If the data is one rank's share. Every rank calls kmcl_fit() with the same options, start and
     * scaling, and gets the same status and result, but for the labels, which are of its own rows.
     */
    const kmcl_ranks *ranks;
} kmcl_fit_extras;

/* The names of what ran. */
typedef struct kmcl_plan {
    const char *pipeline;
    const char *labeling;
    const char *mass_update;
    const char *centroid_update;
} kmcl_plan;

/* All zero unless the rows went through the device in chunks, to save memory. */
typedef struct kmcl_streaming {
    size_t chunk_rows;
    size_t peak_bytes; /* the most device memory in use, which the option `memory_limit` bounds */
    uint64_t moved_bytes; /* of chunks, between the host and the device */
} kmcl_streaming;

/* One kernel launch, timed by its OpenCL event. */
typedef struct kmcl_measurement {
    size_t run;
    size_t iteration; /* from 1; 0 before the first */
    const char *kernel;
    const char *strategy; /* "" for a kernel that belongs to none */
    size_t global_size;
    size_t local_size;
    size_t vector_length;
    double seconds;
} kmcl_measurement;

/* The fit at one number of a range such as `clusters: 2..20`. */
typedef struct kmcl_candidate {
    size_t clusters;
    double inertia;
    double silhouette; /* from -1 to 1; the highest wins, and the fewest clusters on a tie */
} kmcl_candidate;

/* What the option `refine` did after the iterations. */
typedef struct kmcl_refinement {
    size_t trials;
    size_t kept;       /* those that lowered the inertia */
    size_t iterations; /* of all trials */
    double inertia_before;
} kmcl_refinement;

typedef struct kmcl_summary {
    size_t points;
    size_t features;
    size_t clusters;
    size_t clusters_in_use; /* those of positive mass */
    double inertia;
    size_t iterations; /* before refining */
    bool converged;
    const double *masses;  /* per cluster: its row count, or its total weight */
    const uint64_t *moved; /* per iteration: the rows that changed cluster */
    kmcl_refinement refinement;
    size_t batches;    /* that came before the iterations, with `algorithm: minibatch`; else 0 */
    size_t batch_size; /* 0 if there were none */
    kmcl_plan plan;
    kmcl_streaming streaming;
    const char *note; /* something a person should know about this result, or NULL */
    const kmcl_measurement *measurements; /* if the option `output.measurements` is set */
    size_t measurement_count;
    const kmcl_candidate *candidates; /* if `clusters` is a range: one per number, ascending */
    size_t candidate_count;
    size_t silhouette_points; /* the rows that their silhouettes were measured on */
} kmcl_summary;

typedef struct kmcl_result kmcl_result;

/* Runs on the data's context, in the data's precision. `extras` may be NULL. */
KMCL_API kmcl_status kmcl_fit(const kmcl_data *data, const kmcl_options *options,
                              const kmcl_fit_extras *extras, kmcl_result **result);

/* One mini-batch step on all of `data`, for rows that come in pieces. Each centroid moves to the
 * mean of itself, weighted by `seen`, and of its rows, whose mass is added to `seen`. That has a
 * value per cluster, and is left alone by a failure.
 *
 * Without a start, the centroids are first chosen among the rows, and `seen` counts as zeros. Give
 * each later call the last result's model as its start; it may then have fewer rows than clusters.
 * The result's labels, masses and inertia are those of `data` under the moved centroids. */
KMCL_API kmcl_status kmcl_partial_fit(const kmcl_data *data, const kmcl_options *options,
                                      const kmcl_fit_extras *extras, double *seen,
                                      kmcl_result **result);

KMCL_API void kmcl_result_free(kmcl_result *result);

/* Both belong to the result. */
KMCL_API const kmcl_summary *kmcl_result_summary(const kmcl_result *result);
KMCL_API kmcl_model *kmcl_result_model(kmcl_result *result);

/* Hands the model over, for the caller to free; the result then has none. */
KMCL_API kmcl_model *kmcl_result_take_model(kmcl_result *result);

/* One label per row. They stay on the device until asked for. */
KMCL_API kmcl_status kmcl_result_labels(const kmcl_result *result, int32_t *labels);
KMCL_API kmcl_status kmcl_result_labels_to_buffer(const kmcl_result *result, struct _cl_mem *labels,
                                                  size_t offset);

#endif
