/* The size of a grid, and its price. */
#include "labeling/grid.h"

#include <math.h>

/* A block holds a whole vector of cells, or a warp's, and the blocks make whole vectors too. */
constexpr int FEWEST_BLOCK_BITS = 4;
constexpr int FEWEST_CELL_BITS = 5;
constexpr int MOST_BLOCK_BITS = 14;
constexpr int MOST_BITS = 22;
/* The room for the tables, for each row and each cluster. */
constexpr int CPU_ROW_BYTES = 16;
constexpr int GPU_ROW_BYTES = 32;
constexpr int CLUSTER_BYTES = 2048;
constexpr int CACHE_BYTES = 131072;
/* With fewer, the lists overflow where centroids are dense. */
constexpr int FEWEST_CELLS_PER_CLUSTER = 2;

/* How far past its box a list reaches, on usual data, in widths of the box. */
constexpr double REACH = 2.7;

/* A pair is a fixed part, and one for each feature. */
typedef struct prices {
    double laid_row[2], laid_cell[2];
    double launches; /* on a CPU, for each core that waits for them */
    double test[2];  /* a centroid against a box, in both rounds */
    double cell[2];
    double row;
    double missed_row; /* more, once the lists outgrow the nearest cache */
    double quad[2];
    double overflowing[2];
    double unevenness; /* a factor on the lists of blocks, for the wait for the longest */
} prices;

/* Tuned on Zen 3 and on an H200. */
static const prices cpu_prices = {
    .laid_row = {35, 10},
    .laid_cell = {0, 550},
    .launches = 5.5e5,
    .test = {5.5, 7},
    .cell = {48, 7},
    .row = 11,
    .quad = {19, 5.5},
    .overflowing = {4, 2},
    .unevenness = 1,
};
static const prices gpu_prices = {
    .laid_row = {100, 80},
    .laid_cell = {0, 800},
    .launches = 1e9,
    .test = {20, 12},
    .cell = {60, 30},
    .row = 135,
    .missed_row = 230,
    .quad = {160, 40},
    .overflowing = {300, 200},
    .unevenness = 2,
};

static const prices *prices_of(const kmcl_context *context)
{
    return context->cpu_kernels ? &cpu_prices : &gpu_prices;
}

static double at(const double price[2], const kmcl_labeler *labeler)
{
    return price[0] + price[1] * (double)labeler->rows->features;
}

double kmcl_price_of_grid(const kmcl_context *context, const kmcl_labeler *labeler,
                          kmcl_grid_shape shape, kmcl_grid_work work)
{
    const prices *price = prices_of(context);
    const double test = at(price->test, labeler) *
                        (double)kmcl_type_size(labeler->rows->precision) /
                        (double)(sizeof(float) * (context->cpu_kernels ? context->lanes : 1));
    const double listed = (double)kmcl_grid_cells(shape) * work.filled;
    const double listing = test * shape.blocks * (double)labeler->clusters +
                           listed * (at(price->cell, labeler) * (1 + work.more_quads) +
                                     test * price->unevenness * work.block_list);
    const bool cached =
        4 * kmcl_label_bytes(labeler->clusters) * kmcl_grid_cells(shape) <= CACHE_BYTES;
    const double row = price->row + (cached ? 0 : price->missed_row) +
                       (work.open + work.more_quads) * at(price->quad, labeler) +
                       work.overflowing * at(price->overflowing, labeler);
    const double waiting = context->cpu_kernels ? context->device.info.compute_units : 1;
    return waiting * price->launches + listing + row * (double)labeler->rows->count;
}

/* For one of so many boxes. */
static double likely_list(const kmcl_labeler *labeler, double boxes)
{
    const double features = (double)labeler->rows->features, clusters = (double)labeler->clusters;
    const double across = pow(clusters / boxes, 1 / features);
    return fmin(pow(1 + REACH * across, features), clusters);
}

size_t kmcl_grid_room(const kmcl_context *context, size_t rows, size_t clusters)
{
    return rows * (context->cpu_kernels ? CPU_ROW_BYTES : GPU_ROW_BYTES) + clusters * CLUSTER_BYTES;
}

static size_t bytes_of(const kmcl_labeler *labeler, kmcl_grid_shape shape)
{
    const size_t label_bytes = kmcl_label_bytes(labeler->clusters);
    return kmcl_grid_cells(shape) *
               (2 * labeler->rows->features * sizeof(cl_uint) + 4 * label_bytes * shape.quads) +
           label_bytes * shape.blocks * shape.room;
}

static kmcl_grid_plan plan_of(const kmcl_context *context, const kmcl_labeler *labeler,
                              const double lists[], size_t block_bits, size_t bits)
{
    const double block_list = lists[block_bits], cell_list = lists[bits];
    const kmcl_grid_shape shape = {
        .blocks = 1U << block_bits,
        .cell_bits = (cl_uint)(bits - block_bits),
        .quads = (cl_uint)kmcl_clamp((size_t)cell_list + 1, 2, 32),
        .room = (cl_uint)kmcl_min((size_t)(8 * block_list), labeler->clusters)};
    const kmcl_grid_work work = {.filled = 0.8,
                                 .block_list = block_list,
                                 .open = 1 - 1 / cell_list,
                                 .more_quads = (cell_list - 1) * (cell_list - 1) / cell_list / 4};
    const prices *price = prices_of(context);
    const double rows = (double)labeler->rows->count;
    return (kmcl_grid_plan){shape,
                            rows * at(price->laid_row, labeler) +
                                fmin(rows, (double)kmcl_grid_cells(shape)) *
                                    at(price->laid_cell, labeler),
                            kmcl_price_of_grid(context, labeler, shape, work)};
}

kmcl_grid_plan kmcl_plan_grid(const kmcl_context *context, const kmcl_labeler *labeler)
{
    const kmcl_rows *rows = labeler->rows;
    const double passes =
        (double)kmcl_likely_passes(rows->count, labeler->clusters, labeler->passes);
    const size_t room = kmcl_min(kmcl_grid_room(context, rows->count, labeler->clusters),
                                 context->device.max_buffer_bytes);
    double lists[MOST_BITS + 1];
    for (size_t bits = 0; bits <= MOST_BITS; bits++)
        lists[bits] = likely_list(labeler, (double)(1U << bits));
    double least = INFINITY;
    kmcl_grid_plan best =
        plan_of(context, labeler, lists, FEWEST_BLOCK_BITS, FEWEST_BLOCK_BITS + FEWEST_CELL_BITS);
    for (size_t block_bits = FEWEST_BLOCK_BITS; !rows->paged && block_bits <= MOST_BLOCK_BITS;
         block_bits++)
        for (size_t bits = block_bits + FEWEST_CELL_BITS; bits <= MOST_BITS; bits++) {
            const kmcl_grid_plan plan = plan_of(context, labeler, lists, block_bits, bits);
            const double price = plan.laying + passes * plan.pass;
            if (price < least && bytes_of(labeler, plan.shape) <= room &&
                (size_t)1 << bits >= FEWEST_CELLS_PER_CLUSTER * labeler->clusters) {
                best = plan;
                least = price;
            }
        }
    return best;
}
