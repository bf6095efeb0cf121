/* `algorithm: minibatch`, and the step that it shares with kmcl_partial_fit(). */
#ifndef KMCL_ENGINE_MINIBATCH_H
#define KMCL_ENGINE_MINIBATCH_H

#include "engine/lloyd.h"
#include "engine/urn.h"

typedef struct kmcl_batching {
    size_t init_size;
    size_t batch_size;
    size_t batches; /* 0: the fit is Lloyd's */
} kmcl_batching;

/* Refuses keys that do not go together, for a fit or a partial one. */
kmcl_status kmcl_check_batching(const kmcl_settings *settings, bool partial);

/* Resolves what the settings leave open, from the shape alone. */
kmcl_batching kmcl_batching_for(const kmcl_settings *settings, const kmcl_rows *rows);

/* The most rows that the fit, or those of its range, will gather at once. */
size_t kmcl_most_rows_drawn(kmcl_settings settings, const kmcl_rows *rows);

/* Whether a checkpoint goes on among the batches, which then need no start. */
bool kmcl_resumes_in_batches(kmcl_job *job, kmcl_checkpoint *checkpoint);

/* Takes `centroids` through the batches, in place. */
void kmcl_run_batches(kmcl_job *job, const kmcl_urn *urn, const kmcl_settings *settings,
                      uint64_t key, const kmcl_reporter *reporter, cl_mem centroids);

/* Moves each centroid of the loop's start to the mean of itself, with its mass in `seen`, and of
 * its rows. Adds their mass to `seen`. */
void kmcl_absorb_rows(kmcl_job *job, kmcl_lloyd *lloyd, double *seen);

#endif
