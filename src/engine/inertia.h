#ifndef KMCL_ENGINE_INERTIA_H
#define KMCL_ENGINE_INERTIA_H

#include "runtime/rows.h"

/* The inertia of these labels, or infinity if it overflows. Waits for all enqueued work. */
double kmcl_measure_inertia(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                            cl_mem centroids, size_t clusters);

/* Fails the job if the inertia has overflowed. */
void kmcl_check_inertia(kmcl_job *job, double inertia);

#endif
