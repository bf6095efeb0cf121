/* Where a labeling kernel's results go. Unless FUSED, it writes every label. If FUSED, it writes
 * those that changed and moves their rows at once, on the strategy included before. */
#include "common/distance.cl"
#include "common/labels.cl"
#include "common/record.cl"

#if FUSED
#include "primitives/group.cl"
#include "strategies/move.cl"

typedef struct {
    global label *labels;
    global const real *weights;
    sum_format format;
    table counters;
    uint moved;
} sink;

#define SINK_PARAMETERS                                                                            \
    global label *labels, global record *records, uint slot, global const real *weights,           \
        TABLE_PARAMETERS

/* A kernel that must not run still opens and closes, so that its barriers stay unconditional. */
#define OPEN_SINK(name, count)                                                                     \
    local uint sink_scratch[2];                                                                    \
    sink name = {labels, weights, format, TABLE_OF_PARAMETERS, 0};                                 \
    count = may_run(records, slot) ? count : 0;                                                    \
    table_open(&name.counters)

#define CLOSE_SINK(name)                                                                           \
    table_close(&name.counters);                                                                   \
    group_add(&records[slot].moved, name.moved, sink_scratch)

/* Called by the whole team. */
INLINE void relabel(sink *out, global const real *rows, uint row, uint to)
{
    const bool leads = LOCAL_ITEM % TEAM == 0;
    const uint from = team_read(leads ? out->labels[row] : 0, 0);
    if (from == to)
        return;
    const real weight = WEIGHT_OF(out->weights, row);
    if (leads) {
        out->labels[row] = to;
        out->moved++;
        move_mass(&out->counters, out->format, weight, from, to);
    }
    move_sums(&out->counters, out->format, ROW(rows, row), weight, from, to);
}

#else

typedef struct {
    global label *labels;
    global uint *not_finite; /* see cpu_pass.cl */
} sink;

#define SINK_PARAMETERS global label *labels, global const record *records, uint slot
#define OPEN_SINK(name, count)                                                                     \
    sink name = {labels};                                                                          \
    count = may_run(records, slot) ? count : 0
#define CLOSE_SINK(name)

INLINE void relabel(sink *out, global const real *rows, uint row, uint to)
{
    if (DISTANCE_MEMBER == 0)
        out->labels[row] = to;
}

#endif

/* The label of a row that the plain distances left open. Most such rows simply equal `guess`, which
 * is the first of any centroids that are alike. */
INLINE uint settle_extreme(global const real *x, global const real *centroids, uint clusters,
                           uint guess)
{
    bool equal = true;
    for (uint j = 0; j < FEATURES; j++)
        equal &= x[j] == ROW(centroids, guess)[j];
    return equal ? guess : nearest_centroid(x, centroids, clusters);
}
