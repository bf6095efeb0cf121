/* What a search by sketches on a CPU works with. */
#include "labeling/cpu_tile.cl"
#include "labeling/scores_cpu.cl"
#include "labeling/sketch_point.cl"

#define SKETCH_BYTES (2 * SKETCH_PITCH)
#define SKETCHES_AHEAD (SKETCH_BYTES <= 256 ? ROWS_AHEAD : SKETCH_BYTES <= 512 ? 16 : 8)

/* If PAIRWISE; see PAIR_UNIT. */
typedef struct {
    global ushort *bounds, *travels;
    global const int *sketches; /* of the centroids, one after another */
    uint clusters;
} pair_bounds;

#define PAIR_BOUNDS_OF(pairs, row)                                                                 \
    ((pairs)->bounds + (size_t)(row) * (DIVIDE_UP((pairs)->clusters, 16) * 16))

/* If BOXES; see boxes_pay(). */
typedef struct {
    long debt;
    uint lone_panels; /* scored for one row each, and not yet in the debt */
} box_account;

typedef struct {
    global const real *rows, *centroids;
    global const uint *order; /* the cluster in each column of the panels; NULL: its number */
    /* If FLEETING, these are the work-item's own, and hold one tile's. */
    global int *sketches;
    global float2 *extents;
    global const real *origin;
    global const ints *coordinates, *biases;
    uint groups;
    centroid_limits limits;
    double scale, unit;
    global ints *scratch;
    size_t pitch;
    ulong *tally; /* kmcl_tally on the host */
    pair_bounds pairs;
    global const void *boxes;
    bool boxed; /* whether this batch is searched by them */
} search;

#define IS_BOXED(s) (BOXES && (s)->boxed)
/* It lasts from pass to pass. */
#define ACCOUNT_OF(s) ((global box_account *)((s)->scratch + BATCH_ROWS * (s)->pitch))

INLINE uint cluster_in(const search *s, uint column)
{
    return (SIEVES || BOXES) && MANY_PANELS && s->order ? s->order[column] : column;
}

INLINE global const int *sketch_of(const search *s, uint row)
{
    return s->sketches + (size_t)row * PAIRS;
}

INLINE void prefetch_inputs(const search *s, uint row)
{
    prefetch_start(sketch_of(s, row), SKETCH_BYTES);
    PREFETCH(s->extents + row);
}
