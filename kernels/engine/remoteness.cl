/* Each row's distance from its centroid, as a key for refilling empty clusters: 0 for a row that
 * must not be taken. A double cannot hold every float64 distance, so a launch serves only the tiny
 * (`range` -1), the ordinary (0) or the infinite ones (1). A team owns a row. */
#include "common/distance.cl"
#include "common/labels.cl"

KERNEL measure_remoteness(global const real *rows, uint count, global const real *weights,
                          global const label *labels, global const real *centroids, int range,
                          global double *keys)
{
    const share mine = share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384);
    FOR_SHARE (row, count, mine) {
        const distance_value distance =
            canonical_distance(ROW(rows, row), ROW(centroids, labels[row]));
        const double key = REAL_BYTES == 4 ? weigh_distance(distance, 1, 0)
                           : clamp(distance.exponent, -1, 1) == range ? distance.value
                                                                      : 0;
        if (DISTANCE_MEMBER == 0)
            keys[row] = WEIGHT_OF(weights, row) > 0 ? key : 0;
    }
}
