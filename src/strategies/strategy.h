/* The built-in strategies, and looking one up. */
#ifndef KMCL_STRATEGIES_STRATEGY_H
#define KMCL_STRATEGIES_STRATEGY_H

#include <kmeans_cl/strategy.h>

extern const kmcl_strategy kmcl_global_atomic;
extern const kmcl_strategy kmcl_part_global;
extern const kmcl_strategy kmcl_part_local;
extern const kmcl_strategy kmcl_part_private;

/* NULL if there is none of that name. */
const kmcl_strategy *kmcl_strategy_named(const char *name);

/* For strategies with `per_group` tables in global memory for each work-group. */
kmcl_table_plan kmcl_plan_global_tables(const kmcl_update_shape *shape, size_t per_group);

#endif
