/* The sizes here are upper estimates. The pager counts the real ones. */
#include "engine/memory.h"

#include "base/host_memory.h"
#include "base/layout.h"
#include "base/sizes.h"
#include "labeling/grid.h"
#include "runtime/pager.h"

#include <math.h>

/* Compact rows are widened once for the whole call if that takes no more than this. */
constexpr size_t WIDENED_BYTES = 256 * KMCL_MIB;
constexpr int WIDENED_SHARE_OF_GPU = 32;
/* A CPU's chunk stays in its cache from one kernel to the next; a GPU's hides its launches. */
constexpr size_t CPU_CHUNK_BYTES_PER_UNIT = 4 * KMCL_MIB;
constexpr size_t LARGEST_CPU_CHUNK_BYTES = 64 * KMCL_MIB;
constexpr size_t LARGEST_GPU_CHUNK_BYTES = 256 * KMCL_MIB;
/* What PoCL takes to build a program and hand out its binary. It crashes without. */
constexpr size_t COMPILER_BYTES = 512 * KMCL_MIB;
constexpr double SMALL_TABLES_BYTES = 65536.0;
/* The part of the limit that the tables of kmcl_table_room() leave. */
constexpr double FIXED_SHARE = 0.75;

/* Labels, seeding's potentials, keys and the like. */
constexpr int STATE_ROW_BYTES = 32;
/* Two bounds and a label. It is left out where a streamed call has no room for it. */
constexpr int CPU_SIEVE_ROW_BYTES = 12;
constexpr int SKETCH_EXTRA_BYTES = 8;
constexpr int FEW_CLUSTERS = 32;
/* More would spend their time on launches. */
constexpr int MOST_CHUNKS = 4096;
/* Chunks in use take this part of the room, and the rest keeps others. */
constexpr int WORKING_SHARE = 3;

/* In bytes, as doubles, which cannot overflow. */
typedef struct needs {
    double resident; /* the buffers of the data and the weights */
    double tables;
    double whole_row;   /* for each row, if all are on the device */
    double working_row; /* for each row of a chunk, if they are streamed */
} needs;

/* The rest is for the driver, the caller and the file's cache. */
static size_t free_host_memory(void)
{
    const size_t available = kmcl_available_memory();
    return available - kmcl_min(available, kmcl_max(available / 4, COMPILER_BYTES));
}

size_t kmcl_free_memory(const kmcl_context *context, size_t wanted)
{
    if (context->device.info.kind == KMCL_DEVICE_CPU)
        return kmcl_max(KMCL_SURELY_AVAILABLE_BYTES,
                        wanted > KMCL_SURELY_AVAILABLE_BYTES ? free_host_memory() : 0);
    const size_t usable = context->device.info.memory_bytes / 8 * 7;
    return usable - kmcl_min(usable, context->data_bytes);
}

static double table_bytes(const kmcl_context *context, const kmcl_demand *demand)
{
    const double rows = (double)demand->data->rows.count;
    const double features = (double)demand->data->rows.features;
    const double padded = (double)kmcl_round_up(demand->data->rows.features, 16);
    const double size = (double)kmcl_type_size(demand->precision);
    const double clusters = (double)kmcl_round_up(demand->clusters, 16);
    const double limbs = (size == sizeof(float) ? 3 : 4) * (demand->weights ? 1.5 : 1);
    const double scores = context->cpu_kernels ? 320.0 * context->device.info.compute_units : 0;
    /* Copies of a centroid, its sums, its sketches, and a block of keys to refill it from. */
    const double per_cluster = 4 * features * size + 8 * limbs * (padded + 1) + 8 * padded + 1280;
    /* The sample in each of its forms, and the axes of a projection. */
    const double sample = 3 * size * features * fmin(rows, fmax(512, 65536 / features));
    const double axes = features >= 32 ? 8 * padded * fmin(128, padded / 4 + 16) : 0;
    /* The first batch and a later one, on their way too, with their sketches and labels. */
    const double batches = (double)demand->batch_rows * (5 * size * features + 4 * padded + 192);
    return SMALL_TABLES_BYTES + batches + clusters * (per_cluster + scores) + sample + axes +
           rows / 8;
}

/* Few clusters get small grids, and so do streamed rows, though not their batches. */
static double grid_bytes(const kmcl_demand *demand, size_t rows)
{
    return rows > 0 && demand->clusters > FEW_CLUSTERS &&
                   demand->data->rows.features <= KMCL_MOST_GRID_FEATURES
               ? (double)kmcl_grid_room(demand->data->context, rows, demand->clusters)
               : 0;
}

static void add_array(needs *need, const kmcl_context *context, const kmcl_data *data,
                      kmcl_type precision, size_t copies)
{
    const kmcl_stored *store = &data->store;
    const double stored = (double)kmcl_row_bytes(&store->rows);
    const double row = (double)(data->rows.features * kmcl_type_size(precision));
    const double derived = row * (double)((store->rows.precision != precision) + copies);
    const bool in_place = kmcl_is_read_in_place(context, store);
    need->resident += (double)data->device_bytes;
    need->whole_row += derived + (in_place || store->rows.values ? 0 : stored);
    need->working_row += derived + (in_place ? 0 : 2 * stored);
}

static needs needs_of(const kmcl_context *context, const kmcl_demand *demand)
{
    const double pitch = (double)kmcl_round_up(demand->data->rows.features, 32);
    const bool short_rows = demand->data->rows.features <= 16;
    const double sketch = (short_rows ? 32 : 2 * pitch) + SKETCH_EXTRA_BYTES;
    const bool likely_sketched = !short_rows || demand->clusters > FEW_CLUSTERS;
    const double sieve = context->cpu_kernels ? CPU_SIEVE_ROW_BYTES : 0;
    const size_t count = demand->data->rows.count;
    const double grid = grid_bytes(demand, count) / (double)kmcl_max(count, 1);
    needs need = {.tables = table_bytes(context, demand) + grid_bytes(demand, demand->batch_rows),
                  .whole_row = fmax((likely_sketched ? sketch : 0) + sieve, grid) + STATE_ROW_BYTES,
                  .working_row = 1.5 * sketch + 2 * STATE_ROW_BYTES};
    add_array(&need, context, demand->data, demand->precision, demand->copies);
    if (demand->weights)
        add_array(&need, context, demand->weights, demand->precision, 1);
    return need;
}

static bool must_stay_compact(const kmcl_context *context, const kmcl_rows *shape,
                              const kmcl_data *data)
{
    const size_t room = context->device.info.kind == KMCL_DEVICE_CPU
                            ? WIDENED_BYTES
                            : context->device.info.memory_bytes / WIDENED_SHARE_OF_GPU;
    return kmcl_is_compact(data->store.rows.precision) &&
           shape->count * kmcl_row_bytes(shape) > room;
}

static size_t largest_chunk_rows(const kmcl_context *context, const kmcl_rows *shape)
{
    const size_t bytes =
        context->device.info.kind == KMCL_DEVICE_CPU
            ? kmcl_min(CPU_CHUNK_BYTES_PER_UNIT * context->device.info.compute_units,
                       LARGEST_CPU_CHUNK_BYTES)
            : LARGEST_GPU_CHUNK_BYTES;
    const size_t rows = bytes / kmcl_max(kmcl_row_bytes(shape), STATE_ROW_BYTES);
    return kmcl_min(rows, kmcl_min(shape->chunk_rows, kmcl_round_up(shape->count, KMCL_ROW_BLOCK)));
}

static size_t as_size(double bytes)
{
    return (size_t)fmin(ceil(fmax(bytes, 0)), (double)(SIZE_MAX / 2));
}

void kmcl_plan_memory(kmcl_job *job, const kmcl_demand *demand)
{
    const kmcl_context *context = job->context;
    const kmcl_data *data = demand->data;
    const kmcl_rows shape =
        kmcl_rows_shaped(context, demand->precision, data->rows.count, data->rows.features);
    const needs need = needs_of(context, demand);
    const double added = need.tables + (double)shape.count * need.whole_row;
    const double optional = (double)shape.count * (double)kmcl_row_bytes(&shape);
    const size_t asked = demand->limit ? demand->limit : data->memory_limit;
    const size_t present =
        as_size(need.resident) + kmcl_free_memory(context, as_size(2 * added + optional));
    const bool compact = must_stay_compact(context, &shape, data);

    /* Nothing is counted if all fits, so a limit that was asked for needs a margin. */
    job->memory_limit = asked;
    if (shape.count == 0 || (!compact && need.resident + added <= (double)present &&
                             (!asked || need.resident + 2 * added <= (double)asked))) {
        job->spare_bytes = as_size((double)(asked ? kmcl_min(asked, present) : present) -
                                   need.resident - 2 * added);
        return;
    }

    const size_t fewest_rows =
        kmcl_round_up(kmcl_divide_up(shape.count, MOST_CHUNKS), KMCL_ROW_BLOCK);
    const size_t least = as_size(
        (need.resident + need.tables + (double)fewest_rows * need.working_row) / FIXED_SHARE);
    if (asked && asked < least)
        KMCL_JOB_FAIL(job, KMCL_ERROR_MEMORY,
                      "memory_limit is %zu bytes, but %zu bytes (%zu MiB) are needed for %zu x %zu "
                      "values and %zu clusters%s",
                      asked, least, kmcl_divide_up(least, KMCL_MIB), shape.count, shape.features,
                      demand->clusters,
                      need.resident > (double)least / 2
                          ? ", as the data is on the device: give the limit when creating the data"
                          : "");

    const size_t limit = kmcl_max(least, asked ? kmcl_min(asked, present) : present);
    const double room = (double)limit - need.resident - need.tables;
    const size_t rows =
        kmcl_min(kmcl_max(as_size(room / WORKING_SHARE / need.working_row), fewest_rows),
                 largest_chunk_rows(context, &shape));
    job->memory_limit = limit;
    kmcl_start_paging(
        job, &(kmcl_paging){.limit = limit,
                            .strict = limit == asked,
                            .taken = as_size(need.resident),
                            .chunk_rows = kmcl_max(rows / KMCL_ROW_BLOCK, 1) * KMCL_ROW_BLOCK,
                            .lean_row_bytes =
                                compact ? kmcl_row_bytes(&data->store.rows) + SKETCH_EXTRA_BYTES
                                        : SIZE_MAX});
}
