/* Leaving a local optimum: trials that move centroids from where they are least needed to where the
 * error is greatest, run Lloyd's loop, and are kept if the inertia falls. */
#ifndef KMCL_ENGINE_REFINE_H
#define KMCL_ENGINE_REFINE_H

#include "engine/survey.h"

/* Runs Lloyd's loop from its start into `outcome`, and refines that. Nothing but the shape, the key
 * and what the runs themselves give decides a trial, or how many there are. */
void kmcl_run_and_refine(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_refine effort, uint64_t key,
                         const kmcl_reporter *reporter, kmcl_outcome *outcome);

#endif
