/* The rows that a call works on: in its precision, scaled, weighted, and checked. */
#ifndef KMCL_ENGINE_PROBLEM_H
#define KMCL_ENGINE_PROBLEM_H

#include "engine/data.h"
#include "primitives/reduce.h"
#include "primitives/sample.h"
#include "runtime/ranks.h"

typedef struct kmcl_problem {
    kmcl_rows rows;
    kmcl_metric metric;
    size_t blank_rows;        /* of all ranks; counted only for the cosine */
    bool is_checked;          /* and so has its value_range */
    bool may_have_overflowed; /* in being narrowed or scaled */
    kmcl_range value_range;
    kmcl_range weight_range;
    kmcl_sample sample; /* taken when first needed */
} kmcl_problem;

/* After kmcl_plan_memory(). `weights` may be NULL, and so may `link`, whose ranks otherwise share
 * the problem. */
kmcl_problem kmcl_problem_create(kmcl_job *job, const kmcl_data *data, const kmcl_data *weights,
                                 kmcl_type precision, kmcl_scaling scaling, kmcl_metric metric,
                                 kmcl_link *link);

/* Its first two steps, which make a Euclidean problem without weights. The second refuses NaN and
 * infinity. */
kmcl_problem kmcl_unchecked_problem(kmcl_job *job, const kmcl_data *data, kmcl_type precision,
                                    kmcl_scaling scaling, kmcl_link *link);
void kmcl_check_values(kmcl_job *job, kmcl_problem *problem);

/* `count` unweighted rows in one buffer, as long and as precise as those of `like`. */
kmcl_rows kmcl_rows_of_buffer(const kmcl_rows *like, cl_mem *buffer, size_t count);

/* The power of two that brings values below 2^top well inside the range of the potentials of
 * kernels/common/distance.cl. */
int kmcl_potential_exponent(const kmcl_problem *problem, int top);

/* Every squared distance between rows and their means is below 2^this. */
int kmcl_distance_top(const kmcl_problem *problem);

#endif
