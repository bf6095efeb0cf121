/* The registry of update strategies. A strategy says where the counters live while masses and
 * centroid sums are updated. It changes the time and nothing else. docs/strategies.md is the guide
 * to writing one. */
#ifndef KMEANS_CL_STRATEGY_H
#define KMEANS_CL_STRATEGY_H

#include <kmeans_cl/device.h>

/* Tables and tiles are multiples of this many cells. A cell is a 64-bit counter. */
#define KMCL_CELL_ALIGNMENT 8

typedef struct kmcl_strategy_info {
    const char *name;
    const char *description;
} kmcl_strategy_info;

/* The options under `mass_update` or `centroid_update`. NULL and 0 stand for `auto`. */
typedef struct kmcl_update_settings {
    const char *strategy;
    size_t global_size;
    size_t local_size;
    size_t vector_length;
} kmcl_update_settings;

/* An update as it is about to be launched. */
typedef struct kmcl_update_shape {
    const kmcl_device_info *device;
    size_t local_bytes;  /* the local memory that a group's table may take */
    size_t global_bytes; /* what all tables in global memory should stay within */
    size_t cells;
    size_t rows_per_cluster;
    size_t groups;
    size_t local_size;
    size_t teams;     /* in each group; the work-items of a team share a row */
    bool groups_free; /* `groups` is only a suggestion */
    bool counting;    /* every value is 1, and a launch adds fewer than 2^32 */
} kmcl_update_shape;

/* The launch and the memory that a strategy wants for it. */
typedef struct kmcl_table_plan {
    size_t groups;
    /* The cells that one launch updates. Fewer than all means a launch per tile, and no fusing. */
    size_t tile_cells;
    /* Zeroed tables of tile_cells, which the library adds to the totals after the launch. */
    size_t global_tables;
    size_t local_bytes; /* for each group */
    size_t copies;      /* for the strategy's own use: COPIES in its device source */
} kmcl_table_plan;

typedef struct kmcl_strategy {
    kmcl_strategy_info info;
    /* OpenCL C that defines table_open, table_add and table_close, for both pipelines. */
    const char *device_source;
    /* Has no effects: it is called on any thread, also just to see what would fit. */
    kmcl_table_plan (*plan)(const kmcl_update_shape *shape);
} kmcl_strategy;

/* Adds a copy of the strategy for the rest of the process, from any thread. Options set afterwards
 * can name it. A name is up to 63 of a-z, 0-9 and _, and can be taken only once. */
KMCL_API kmcl_status kmcl_strategy_register(const kmcl_strategy *strategy);

/* An entry of the registry; NULL past the last. */
KMCL_API const kmcl_strategy_info *kmcl_strategy_at(size_t index);

#endif
