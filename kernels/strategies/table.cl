/* What a strategy's device code is given, and has to define. docs/strategies.md makes it public.
 *
 *   void table_open(table *t)                              by every work-item, first
 *   void table_add(const table *t, uint cell, long value)  any number of times; cell < t->cells
 *   void table_close(const table *t)                       by every work-item, last
 *
 * and, if it defines TABLE_ADDS_VECTORS, table_add_vector() for SUM_LANES cells at once. Once the
 * host side has combined the tables, each value must have been added to totals[first + cell].
 *
 * TEAM neighbouring work-items share a row, and never add to the same cell. If COUNTING, every
 * value is 1. */
#include "strategies/digits.cl"

/* kmcl_tile on the host: the cells that this launch updates. */
typedef struct {
    uint first;
    uint cells;
    uint stride; /* between tables in `scratch` */
} table_tile;

typedef struct {
    global long *totals;
    global long *scratch; /* zeroed, if the strategy asked for any */
    local uint *shared;   /* undefined; the bytes that it asked for */
    uint first, cells, stride;
    uint turn; /* may differ between a work-item's successive additions */
} table;

#define TABLE_PARAMETERS                                                                           \
    sum_format format, global long *totals, global long *scratch, local uint *shared,              \
        table_tile tile_bounds
#define TABLE_OF_PARAMETERS                                                                        \
    ((table){totals, scratch, shared, tile_bounds.first, tile_bounds.cells, tile_bounds.stride, 0})
