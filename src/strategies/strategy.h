/* A strategy: where the counters live while rows move between clusters. docs/strategies.md says how
 * to add one. */
#ifndef KMCL_STRATEGIES_STRATEGY_H
#define KMCL_STRATEGIES_STRATEGY_H

#include "runtime/job.h"

#include <kmeans_cl/strategy.h>

/* An update as it is about to be launched. */
typedef struct kmcl_update_shape {
    size_t cells;
    size_t groups;
    size_t teams; /* in each group */
    /* Whether `groups` is only a suggestion, which the strategy may lower. */
    bool groups_free;
    size_t rows_per_cluster;
} kmcl_update_shape;

/* The memory that a strategy wants for it. */
typedef struct kmcl_table_plan {
    size_t groups;
    /* The cells that one launch updates. Fewer than all means a launch per tile, and no fusing. */
    size_t tile_cells;
    size_t global_tables; /* zeroed, each of tile_cells */
    size_t local_copies;  /* of tile_cells, in each group's local memory */
} kmcl_table_plan;

typedef struct kmcl_strategy {
    kmcl_strategy_info info;
    /* Defines the functions of kernels/strategies/table.cl, for both pipelines. */
    const char *device_source;
    /* Has no effects: the planner calls it to see what would fit. Tables in global memory are
     * reduced into the totals after each launch. */
    kmcl_table_plan (*plan)(const kmcl_context *context, const kmcl_update_shape *shape);
} kmcl_strategy;

extern const kmcl_strategy kmcl_global_atomic;
extern const kmcl_strategy kmcl_part_global;
extern const kmcl_strategy kmcl_part_local;
extern const kmcl_strategy kmcl_part_private;

/* NULL if there is none of that name. */
const kmcl_strategy *kmcl_strategy_named(const char *name);

/* For strategies with `per_group` tables in global memory for each work-group. */
kmcl_table_plan kmcl_plan_global_tables(const kmcl_context *context, const kmcl_update_shape *shape,
                                        size_t per_group);

#endif
