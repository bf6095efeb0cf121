/* Leaving a local optimum: trials that move centroids from where they are least needed to where the
 * error is greatest, run Lloyd's loop, and are kept if the inertia falls. */
#ifndef KMCL_ENGINE_REFINE_H
#define KMCL_ENGINE_REFINE_H

#include "engine/survey.h"

/* With the outcome, `search` is all that one step hands to the next. */
typedef struct kmcl_refiner {
    struct {
        size_t most_moves;
        size_t failures; /* trials since the last one that gained anything to speak of */
    } search;
    bool thorough;
    uint64_t key;
    size_t budget; /* iterations */
    size_t patience;
    kmcl_survey survey;
    const kmcl_outcome *surveyed; /* whose mergers it has */
    kmcl_outcome wanderer;
} kmcl_refiner;

/* `outcome` is that of a first run. Nothing but the shape, the key and what the runs themselves
 * give decides a trial, or how many there are. */
kmcl_refiner kmcl_refiner_start(const kmcl_lloyd *lloyd, const kmcl_outcome *outcome,
                                kmcl_refine effort, uint64_t key);

/* Makes one step, of one trial or a walk of several, or returns false if refining is over. */
bool kmcl_refine_once(kmcl_job *job, kmcl_refiner *refiner, kmcl_lloyd *lloyd,
                      const kmcl_reporter *reporter, kmcl_outcome *outcome);

#endif
