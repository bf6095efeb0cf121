/* What refining has to know about each cluster: its error, a row that adds to it, and the cost of
 * doing without its centroid. */
#include "common/distance.cl"
#include "common/labels.cl"
#include "common/random.cl"

/* A lot holds a row's index under the leading bits of its priority. */
#define ROW_BITS 48

INLINE void raise_to(global ulong *highest, ulong lot)
{
    for (ulong seen = *highest, before; lot > seen; seen = before)
        if ((before = atom_cmpxchg(highest, seen, lot)) == seen)
            break;
}

/* Sums each cluster's terms of the inertia as whole tickets, 2^61 to a `unit`, in the group's
 * table. Each cluster also keeps its highest lot: a row's priority is its tickets over a uniform
 * variate. The tables follow the lots. A team owns a row. */
KERNEL survey_rows(global const real *restrict rows, uint count,
                   global const real *restrict weights, global const label *restrict labels,
                   global const real *restrict centroids, double per_unit, ulong first_row,
                   ulong key, uint table_count, uint stride, global ulong *lots)
{
    global ulong *errors = lots + (1 + get_group_id(0) % table_count) * stride;
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        const uint cluster = labels[row];
        const distance_value distance = canonical_distance(ROW(rows, row), ROW(centroids, cluster));
        const double tickets =
            weigh_distance(distance, WEIGHT_OF(weights, row), 0) * per_unit * 0x1p61;
        if (DISTANCE_MEMBER != 0 || tickets < 1)
            continue;
        atom_add(errors + cluster, (long)tickets);
        const double priority =
            tickets / (double)(long)(random_bits(key, first_row + row) >> 40 | 1);
        raise_to(lots + cluster,
                 (ulong)(as_uint((float)priority) >> 15) << ROW_BITS | (first_row + row));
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
