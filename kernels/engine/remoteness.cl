/* Each row's distance from its centroid, as a key for refilling empty clusters: 0 for a row that
 * must not be taken. A team owns a row. */
#include "common/distance.cl"
#include "common/labels.cl"

KERNEL measure_remoteness(global const real *rows, uint count, global const real *weights,
                          global const label *labels, global const real *centroids, int exponent,
                          global double *keys)
{
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        const distance_value distance =
            canonical_distance(ROW(rows, row), ROW(centroids, labels[row]));
        if (DISTANCE_MEMBER == 0)
            keys[row] = potential_of(distance, WEIGHT_OF(weights, row) > 0, exponent);
    }
}
