/* Iterations that share one launch on a CPU; see kernels/engine/loop_cpu.cl. */
#ifndef KMCL_ENGINE_LOOP_CPU_H
#define KMCL_ENGINE_LOOP_CPU_H

#include "engine/lloyd.h"

bool kmcl_loops_in_kernel(const kmcl_job *job, const kmcl_lloyd *lloyd);

/* Enqueues up to `count` iterations from `first` on, which fill the records from slot 1 on and stop
 * as others do. `moved` of slot 0 is how many ran. Unless it `divides`, there is only one, and it
 * only labels. */
void kmcl_loop_in_kernel(kmcl_job *job, kmcl_lloyd *lloyd, size_t first, size_t count,
                         bool divides);

#endif
