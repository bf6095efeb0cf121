/* A strategy set to work on some of a fit's counters. */
#ifndef KMCL_STRATEGIES_UPDATER_H
#define KMCL_STRATEGIES_UPDATER_H

#include "config/settings.h"
#include "runtime/launch.h"
#include "strategies/strategy.h"
#include "strategies/sums.h"

typedef enum kmcl_update_part {
    KMCL_UPDATE_MASSES,
    KMCL_UPDATE_FIRST_MASSES, /* of rows that all come from no cluster */
    KMCL_UPDATE_SUMS,
    KMCL_UPDATE_BOTH,
    KMCL_UPDATE_FUSED, /* both, from inside a labeling kernel */
} kmcl_update_part;

/* How a kernel takes its rows, where the settings leave that open. */
typedef struct kmcl_row_walk {
    size_t team;
    size_t vector_length;
    size_t items;
    /* The local memory that the kernel takes for itself: in each group, and for each work-item. */
    size_t group_bytes;
    size_t item_bytes;
} kmcl_row_walk;

/* table_tile in the kernels. */
typedef struct kmcl_tile {
    cl_uint first;
    cl_uint cells;
    cl_uint stride;
} kmcl_tile;

typedef struct kmcl_updater {
    const kmcl_strategy *strategy;
    const kmcl_sums *sums;
    kmcl_update_part part;
    size_t first_cell;
    size_t cells;
    size_t local_size;
    kmcl_row_walk walk;
    kmcl_table_plan tables;
    cl_mem scratch;
    const kmcl_kernel *kernel;
} kmcl_updater;

/* The walk of a separate mass or centroid update. */
kmcl_row_walk kmcl_update_walk(const kmcl_context *context, const kmcl_sums *sums,
                               kmcl_update_part part);

/* Refuses sizes that the device cannot launch. `key` is the settings' section. */
void kmcl_check_update_settings(kmcl_job *job, const char *key,
                                const kmcl_update_settings *settings);

/* Only decides, the strategy too if the settings name none. Their sizes win over `walk`. The job
 * fails if the strategy's plan cannot be run. */
kmcl_updater kmcl_updater_plan(kmcl_job *job, const kmcl_sums *sums, kmcl_update_part part,
                               const kmcl_update_settings *settings, kmcl_row_walk walk);

static inline bool kmcl_updater_fits(const kmcl_updater *updater)
{
    return updater->tables.tile_cells == updater->cells;
}

/* Moves the rows whose labels differ from the previous ones, in kernels of its own. The counters
 * are up to date after the last chunk. The mass update comes last: it also makes the labels the
 * previous ones, and adds the number of rows that moved to counts[count], unless that is NULL. */
void kmcl_update_chunk(kmcl_job *job, kmcl_updater *updater, const cl_mem *previous,
                       const cl_mem *labels, size_t chunk, cl_mem counts, size_t count);

/* For other kernels: the start of their recipe; a launch on the tile that starts at `cell`, with
 * the weights and the table's arguments appended; and the reduction after the tile's last chunk. */
kmcl_recipe kmcl_updater_recipe(const kmcl_updater *updater);
void kmcl_launch_on_tile(kmcl_job *job, kmcl_updater *updater, const kmcl_kernel *kernel,
                         size_t chunk, size_t cell, kmcl_arguments *arguments);
void kmcl_combine_tile(kmcl_job *job, const kmcl_updater *updater, size_t cell);

/* The same for a fused kernel, whose one tile is the whole table. */
void kmcl_launch_fused(kmcl_job *job, kmcl_updater *updater, const kmcl_kernel *kernel,
                       size_t chunk, kmcl_arguments *arguments);
void kmcl_combine_fused(kmcl_job *job, const kmcl_updater *updater);

#endif
