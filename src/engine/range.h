/* Choosing among a range of numbers of clusters. */
#ifndef KMCL_ENGINE_RANGE_H
#define KMCL_ENGINE_RANGE_H

#include "engine/result.h"

/* NULL if the job fails. */
kmcl_result *kmcl_fit_range(kmcl_job *job, kmcl_problem *problem, kmcl_settings settings,
                            const kmcl_fit_extras *extras, kmcl_reporter reporter);

#endif
