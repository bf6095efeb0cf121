/* Drawing rows in proportion to their potentials; see kernels/engine/tickets.cl. */
#ifndef KMCL_ENGINE_LOTTERY_H
#define KMCL_ENGINE_LOTTERY_H

#include "engine/problem.h"

constexpr int KMCL_LOT_BYTES = 2 * sizeof(cl_double);

typedef struct kmcl_lottery {
    const kmcl_rows *rows;
    const cl_mem *potentials; /* a double per row */
    int exponent;             /* for potential_of() in the kernels */
    int ticket_bits;
    cl_mem tally;
    cl_mem blocks;
} kmcl_lottery;

/* The potentials start in proportion to the weights. */
kmcl_lottery kmcl_lottery_create(kmcl_job *job, const kmcl_problem *problem);

/* Copies rows, drawn with replacement, to `drawn`, and their lots to `lots` unless that is NULL. If
 * every potential is 0, `drawn` means nothing. Only enqueues, unless the rows are shared. */
void kmcl_draw_rows(kmcl_job *job, const kmcl_lottery *lottery, size_t count, uint64_t key,
                    cl_mem drawn, cl_mem lots);

/* Points that rows may lie nearer to than their potentials say. */
typedef struct kmcl_newcomers {
    cl_mem points;
    size_t count;         /* that the labels are sized for */
    const cl_mem *labels; /* each row's nearest; NULL: the first, whatever the potential was */
    /* If not NULL, gets `first_number` plus its label for each row whose potential falls. */
    const cl_mem *owners;
    size_t first_number;
} kmcl_newcomers;

void kmcl_lower_potentials(kmcl_job *job, const kmcl_lottery *lottery, const kmcl_newcomers *near);

#endif
