/* What refining has to know about each cluster: where to split it and what that may gain, and the
 * cost of doing without its centroid. */
#include "common/distance.cl"
#include "common/labels.cl"
#include "common/random.cl"

/* A lot holds a row's index under the leading bits of its priority. */
#define ROW_BITS 48

/* A plain load saves most of the atomics, but OpenCL lets it tear. On x86 and NVIDIA it does not.
 */
#define PEEK(word) (X86 || TENSOR_CORES ? *(word) : 0)

INLINE void raise_to(global ulong *highest, ulong lot)
{
    for (ulong seen = PEEK(highest), before; lot > seen; seen = before)
        if ((before = atom_cmpxchg(highest, seen, lot)) == seen)
            break;
}

#define ROW_PARAMETERS                                                                             \
    global const real *restrict rows, uint count, global const real *restrict weights,             \
        global const label *restrict labels, global const real *restrict centroids,                \
        double per_unit, uint place, uint skipping

/* A sample of large data, in runs of rows. */
#define IS_SKIPPED(row) ((place + (row)) & skipping)

/* A term of the inertia, 2^61 to a unit. */
INLINE double tickets_of(distance_value distance, real weight, double per_unit)
{
    return weigh_distance(distance, weight, 0) * per_unit * 0x1p61;
}

/* Keeps each cluster's highest lot: a row's priority is its tickets over a uniform variate. A team
 * owns a row. The tickets of a sample are summed after the lots. */
KERNEL draw_probes(ROW_PARAMETERS, ulong first_row, ulong key, uint clusters, global ulong *lots)
{
    long seen = 0;
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        if (IS_SKIPPED(row))
            continue;
        const uint cluster = labels[row];
        const double tickets =
            tickets_of(canonical_distance(ROW(rows, row), ROW(centroids, cluster)),
                       WEIGHT_OF(weights, row), per_unit);
        const double priority =
            tickets / (double)(long)(random_bits(key, first_row + row) >> 40 | 1);
        if (DISTANCE_MEMBER == 0 && tickets >= 1)
            raise_to(lots + cluster,
                     (ulong)(as_uint((float)priority) >> 15) << ROW_BITS | (first_row + row));
        seen += tickets >= 1 ? (long)tickets : 0;
    }
    if (DISTANCE_MEMBER == 0 && skipping && seen)
        atom_add(lots + clusters, seen);
}

/* Sums, in the group's table, each cluster's error along the line from its centroid to its probe.
 * The law of cosines gives that part of a row's error. A team owns a row. */
KERNEL measure_spreads(ROW_PARAMETERS, global const real *restrict probes, uint table_count,
                       uint stride, global ulong *tables)
{
    global ulong *spreads = tables + get_group_id(0) % table_count * stride;
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        if (IS_SKIPPED(row))
            continue;
        const uint cluster = labels[row];
        global const real *centroid = ROW(centroids, cluster), *probe = ROW(probes, cluster);
        const distance_value own = canonical_distance(ROW(rows, row), centroid);
        const double to_centroid = weigh_distance(own, 1, 0);
        const double to_probe = weigh_distance(canonical_distance(ROW(rows, row), probe), 1, 0);
        const double line = weigh_distance(canonical_distance(probe, centroid), 1, 0);
        const double product = (to_centroid - to_probe + line) * 0.5;
        const double squared_cosine = product / to_centroid * (product / line);
        const double tickets = tickets_of(own, WEIGHT_OF(weights, row), per_unit);
        if (DISTANCE_MEMBER == 0 && tickets >= 1)
            atom_add(spreads + cluster,
                     (long)(tickets * (squared_cosine < 1 ? squared_cosine : 1)));
    }
}

typedef struct {
    double cost;
    ulong partner;
} merger;

/* For each cluster, the other whose merging with it adds least to the inertia (Ward's criterion).
 * A team owns a cluster. */
KERNEL find_mergers(global const real *restrict centroids, uint clusters,
                    global const double *restrict masses, global merger *restrict mergers)
{
    const share mine = share_of(clusters, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 64);
    FOR_SHARE (cluster, clusters, mine) {
        const double mass = masses[cluster];
        merger best = {mass > 0 ? INFINITY : 0, cluster};
        for (uint other = 0; mass > 0 && other < clusters; other++) {
            const double distance = weigh_distance(
                canonical_distance(ROW(centroids, cluster), ROW(centroids, other)), 1, 0);
            /* Half the lesser mass is a bound that saves most of the divisions. */
            if (other == cluster || masses[other] == 0 ||
                distance * LESSER(mass, masses[other]) * 0.5 >= best.cost)
                continue;
            const double cost = distance * (mass * (masses[other] / (mass + masses[other])));
            if (cost < best.cost)
                best = (merger){cost, other};
        }
        if (DISTANCE_MEMBER == 0)
            mergers[cluster] = best;
    }
}
