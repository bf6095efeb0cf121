/* The passes of kmeans|| that labeling and the lottery leave. */
#include "common/distance.cl"
#include "common/labels.cl"

/* Hands each row to its nearest among the round's candidates, if that lowers its potential. Without
 * labels, there is one candidate. `owners` may be NULL. A team owns a row. */
KERNEL lower_potentials(global const real *restrict rows, uint count,
                        global const real *restrict weights, global const label *restrict labels,
                        global const real *restrict candidates, uint first_candidate, int exponent,
                        global double *restrict potentials, global uint *restrict owners)
{
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        const uint nearest = labels ? labels[row] : 0;
        const double potential =
            potential_of(canonical_distance(ROW(rows, row), ROW(candidates, nearest)),
                         WEIGHT_OF(weights, row), exponent);
        if (DISTANCE_MEMBER == 0 && (!labels || potential < potentials[row])) {
            potentials[row] = potential;
            if (owners)
                owners[row] = first_candidate + nearest;
        }
    }
}

/* Sums the weights of each candidate's rows, times 2^exponent and rounded up. */
KERNEL weigh_candidates(global const real *weights, uint count, global const uint *owners,
                        int exponent, global ulong *masses)
{
    const share mine = share_of(count, ITEM, ITEMS, 16384);
    FOR_SHARE (row, count, mine)
        atom_add(masses + owners[row],
                 WEIGHTED ? (long)ldexp((double)weights[row], exponent) + (weights[row] > 0) : 1);
}
