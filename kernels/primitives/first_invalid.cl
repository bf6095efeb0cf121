/* Finds the first row with a value that is not finite, or is negative where that is refused. */
#include "common/real.cl"

KERNEL find_first_invalid(global const real *rows, uint count, uint features, uint refuse_negative,
                          global uint *first)
{
    for (uint row = ITEM; row < count; row += ITEMS)
        for (uint j = 0; j < features; j++) {
            const real value = rows[(size_t)row * features + j];
            if (!isfinite(value) || (refuse_negative && value < 0)) {
                atomic_min(first, row);
                return;
            }
        }
}
