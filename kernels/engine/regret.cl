/* What it would cost each row to leave its centroid for another: its weight times the rise in its
 * squared distance, times 2^exponent. A team owns a row. */
#include "common/distance.cl"

/* `choices` holds each row's own centroid, then the other. `weights` is null if all are 1. */
KERNEL measure_regret(global const real *rows, uint count, global const real *weights,
                      global const real *centroids, global const uint *choices, int exponent,
                      global double *regrets)
{
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 4096);
    FOR_SHARE (row, count, mine) {
        const real weight = weights ? weights[row] : 1;
        const distance_value own =
            canonical_distance(ROW(rows, row), ROW(centroids, choices[2 * row]));
        const distance_value other =
            canonical_distance(ROW(rows, row), ROW(centroids, choices[2 * row + 1]));
        if (DISTANCE_MEMBER == 0)
            regrets[row] =
                potential_of(other, weight, exponent) - potential_of(own, weight, exponent);
    }
}
