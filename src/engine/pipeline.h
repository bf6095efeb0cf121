/* Labeling and updating, fused or in three stages: the part of an iteration that reads the rows. */
#ifndef KMCL_ENGINE_PIPELINE_H
#define KMCL_ENGINE_PIPELINE_H

#include "engine/problem.h"
#include "labeling/labeler.h"

/* record in kernels/common/record.cl. */
typedef struct kmcl_record {
    cl_ulong moved;
    cl_ulong shift;
    cl_ulong empty;
} kmcl_record;

/* Its parts point at one another, so it is never copied. */
typedef struct kmcl_stages {
    kmcl_sums sums;
    kmcl_labeler labeler;
    kmcl_updater fused;
    kmcl_updater masses; /* may update both, and is then the only one that runs */
    kmcl_updater centroids;
    cl_mem *labels;
    /* During an update in three stages, the labels that the sums still belong to. */
    cl_mem *previous;
    bool labeled;
} kmcl_stages;

/* Chooses the method, strategies and pipeline that the settings leave open, or fails with why they
 * cannot work. `centroids` are a start, to judge the labeling methods by. */
void kmcl_plan_stages(kmcl_job *job, kmcl_stages *stages, kmcl_problem *problem, size_t clusters,
                      const kmcl_settings *settings, cl_mem centroids);

kmcl_plan kmcl_plan_of(const kmcl_stages *stages);

/* Takes every row out of its cluster. */
void kmcl_clear_stages(kmcl_job *job, kmcl_stages *stages);

/* Labels the rows and brings the sums up to date. The moved rows are counted in records[slot], and
 * nothing happens if the record before it says so. */
void kmcl_assign_rows(kmcl_job *job, kmcl_stages *stages, cl_mem centroids, cl_mem records,
                      size_t slot);

/* Moves the given rows to the given clusters. */
void kmcl_move_rows(kmcl_job *job, kmcl_stages *stages, const uint64_t *rows,
                    const uint32_t *clusters, size_t count);

#endif
