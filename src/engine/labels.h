/* Handing a per-row array of labels to the caller, as 32-bit integers. */
#ifndef KMCL_ENGINE_LABELS_H
#define KMCL_ENGINE_LABELS_H

#include "runtime/rows.h"

void kmcl_labels_to_host(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                         size_t clusters, int32_t *target);
void kmcl_labels_to_buffer(kmcl_job *job, const kmcl_rows *rows, const cl_mem *labels,
                           size_t clusters, cl_mem target, size_t offset);

#endif
