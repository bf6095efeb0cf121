/* The sieve: on a CPU, a pass looks only at the rows whose nearest centroid may have changed.
 *
 * A row keeps its nearest centroid, an upper bound on the distance to it, and a lower bound on the
 * distance to every other. A centroid's drift is how far it has moved since the last pass. By the
 * triangle inequality, the upper bound grows by the own centroid's drift, and the lower one shrinks
 * by the greatest drift. So that a few long drifts do not spoil every bound, their centroids are
 * set apart as the movers, and rows whose bounds hold among the rest are compared with them alone.
 * If PAIRWISE, the bounds of sketch_pairs_cpu.cl stand for the lower one, and there are no movers.
 *
 * A bound is wider than the true distance by more than the canonical one can err, so upper < lower
 * decides a label. Nothing here depends on the fit's labels, which others may change at will. */
#include "common/distance.cl"
#include "common/labels.cl"

#define TILE_ROWS 64

#define BOUND_MARGIN 0x1p-15f
/* Covers whatever underflows in a float, and keeps infinity out of the lower bounds. */
#define LEAST_BOUND 0x1p-50f
#define GREATEST_BOUND 0x1p60f
#define UPPER_BOUND(distance) ((distance) * (1 + BOUND_MARGIN) + LEAST_BOUND)
#define LOWER_BOUND(distance) (LESSER(distance, GREATEST_BOUND) * (1 - BOUND_MARGIN) - LEAST_BOUND)

typedef struct {
    float upper[TILE_ROWS], lower[TILE_ROWS];
} tile_bounds;

/* Starts zeroed. The tiles of the sample always keep bounds, which show when the others should. */
typedef struct {
    uint sample_stride; /* in rows; a power of two */
    uint keeps_bounds;
    uint sifts;    /* or else the pass searches every row */
    uint movers;   /* they come first in the order of the centroids */
    uint tightens; /* whether a row's own distance is worth measuring before a search */
    float slack;   /* the greatest drift among the rest */
} sieve_plan;

/* kmcl_search_price on the host. */
typedef struct {
    float row, centroid, bounding;
    uint step;
    uint pairwise;
} search_price;

INLINE float root_of(distance_value distance)
{
    return (float)(sqrt((double)distance.value) * power_of_two(distance.exponent / 2));
}
