/* Small fits on a CPU, whose iterations share one launch; see kernels/engine/alone.cl. */
#ifndef KMCL_ENGINE_ALONE_H
#define KMCL_ENGINE_ALONE_H

#include "engine/lloyd.h"

/* Whether one work-item does all of a plain iteration anyway. */
bool kmcl_iterates_alone(const kmcl_job *job, const kmcl_lloyd *lloyd);

/* Enqueues `count` iterations from `first` on, which fill the records from slot 1 on and stop as
 * others do. Unless it `divides`, there is only one, and it only labels. */
void kmcl_iterate_alone(kmcl_job *job, kmcl_lloyd *lloyd, size_t first, size_t count, bool divides);

#endif
