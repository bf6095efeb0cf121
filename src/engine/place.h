/* Putting data where a job's kernels can read it. */
#ifndef KMCL_ENGINE_PLACE_H
#define KMCL_ENGINE_PLACE_H

#include "engine/data.h"

/* The shape of the data's rows in this job, after kmcl_plan_memory(). */
kmcl_rows kmcl_shape_in_job(const kmcl_job *job, const kmcl_data *data, kmcl_type precision);

/* The data's values, scaled, in the precision and the chunks of `shape`. */
cl_mem *kmcl_place(kmcl_job *job, const kmcl_data *data, kmcl_scaling scaling,
                   const kmcl_rows *shape);

#endif
