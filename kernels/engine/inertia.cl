/* The inertia, in the bins of docs/guarantees.md. A team takes DOUBLE_LANES rows at a time.
 *
 * A work-item keeps the KEPT_BINS bins from its own largest term down. Those include all it has of
 * the bins that count in the end, and cutting a term into bins carries nothing from one to another,
 * so how the rows are shared out makes no difference. */
#include "common/distance.cl"
#include "common/labels.cl"
#include "primitives/group.cl"

#define KEPT_BINS 4
#define BIN_OF_ONE 34
#define OVERFLOW_BIN 66

typedef VECTOR(double, DOUBLE_LANES) terms;
typedef VECTOR(long, DOUBLE_LANES) counts;

typedef struct {
    int top; /* kept[i] counts units of 2^(32 * (top - i)) */
    counts kept[KEPT_BINS];
    bool overflowed;
} binned_sum;

INLINE void add_terms(binned_sum *sum, terms values)
{
    const double largest = FOLD(DOUBLE_LANES, GREATER, values);
    if (largest * power_of_two(-32 * sum->top) >= 0x1p32) {
        if (largest == INFINITY) {
            sum->overflowed = true;
            return;
        }
        for (const int top = ((int)(as_ulong(largest) >> 52) - 1023) >> 5; sum->top < top;
             sum->top++) {
            UNROLLED
            for (int i = KEPT_BINS - 1; i > 0; i--)
                sum->kept[i] = sum->kept[i - 1];
            sum->kept[0] = 0;
        }
    }
    terms rest = values * power_of_two(-32 * sum->top);
    UNROLLED
    for (int i = 0; i < KEPT_BINS; i++) {
        const terms whole = floor(rest);
        sum->kept[i] += VECTOR(as_long, DOUBLE_LANES)(whole + 0x1p52) - as_long(0x1p52);
        rest = (rest - whole) * 0x1p32;
    }
}

KERNEL sum_inertia(global const real *restrict rows, uint count,
                   global const real *restrict weights, global const label *restrict labels,
                   global const real *restrict centroids, global ulong *bins)
{
    local uint low[OVERFLOW_BIN + 1], high[OVERFLOW_BIN + 1];
    for (uint bin = LOCAL_ITEM; bin <= OVERFLOW_BIN; bin += LOCAL_SIZE)
        low[bin] = high[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    binned_sum sum = {KEPT_BINS - 1 - BIN_OF_ONE};
    const uint batches = DIVIDE_UP(count, DOUBLE_LANES);
    const share mine = share_of(batches, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 4096);
    FOR_SHARE (batch, batches, mine) {
        double values[DOUBLE_LANES];
#if FEATURES <= CHAIN
        UNROLLED
#else
        ROLLED
#endif
        for (uint i = 0, row = batch * DOUBLE_LANES; i < DOUBLE_LANES; i++, row++)
            values[i] = row < count
                            ? weigh_distance(
                                  canonical_distance(ROW(rows, row), ROW(centroids, labels[row])),
                                  WEIGHT_OF(weights, row), 0)
                            : 0;
        add_terms(&sum, LOAD(DOUBLE_LANES, values));
    }

    if (DISTANCE_MEMBER == 0) {
        UNROLLED
        for (int i = 0, bin = BIN_OF_ONE + sum.top; i < KEPT_BINS; i++, bin--)
            local_add(low + bin, high + bin, FOLD(DOUBLE_LANES, ADD, sum.kept[i]));
        local_add(low + OVERFLOW_BIN, high + OVERFLOW_BIN, sum.overflowed);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = LOCAL_ITEM; bin <= OVERFLOW_BIN; bin += LOCAL_SIZE)
        if (low[bin] | high[bin])
            atom_add(bins + bin, upsample(high[bin], low[bin]));
}
