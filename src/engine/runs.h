/* The best of `n_init` runs. */
#ifndef KMCL_ENGINE_RUNS_H
#define KMCL_ENGINE_RUNS_H

#include "engine/outcome.h"

/* Prepares `lloyd`, and counts the runs in `reporter`. */
kmcl_outcome kmcl_best_run(kmcl_job *job, kmcl_lloyd *lloyd, kmcl_problem *problem,
                           const kmcl_settings *settings, const kmcl_fit_extras *extras,
                           kmcl_reporter *reporter);

#endif
