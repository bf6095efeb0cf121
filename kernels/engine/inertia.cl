/* The inertia, in the bins of docs/guarantees.md. A team takes BATCH_ROWS rows at a time.
 *
 * A work-item keeps the KEPT_BINS bins from its own largest term down. Those include all it has of
 * the bins that count in the end, and cutting a term into bins carries nothing from one to another,
 * so how the rows are shared out makes no difference. */
#include "common/labels.cl"
#include "common/transposed.cl"
#include "primitives/group.cl"

#if TRANSPOSED
#define BATCH_ROWS REAL_LANES
#else
#define BATCH_ROWS DOUBLE_LANES
#endif
#define KEPT_BINS 4
#define BIN_OF_ONE 34
#define OVERFLOW_BIN 66

typedef VECTOR(double, BATCH_ROWS) terms;
typedef VECTOR(long, BATCH_ROWS) counts;

typedef struct {
    int top; /* kept[i] counts units of 2^(32 * (top - i)) */
    counts kept[KEPT_BINS];
    bool overflowed;
} binned_sum;

INLINE void add_terms(binned_sum *sum, terms values)
{
    const double largest = FOLD(BATCH_ROWS, GREATER, values);
    if (largest * power_of_two(-32 * sum->top) >= 0x1p32) {
        if (largest == INFINITY) {
            sum->overflowed = true;
            return;
        }
        CPU_ROLLED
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
        const terms nearest = rest + 0x1p52 - 0x1p52;
        const terms whole = nearest > rest ? nearest - 1 : nearest;
        sum->kept[i] += VECTOR(as_long, BATCH_ROWS)(whole + 0x1p52) - as_long(0x1p52);
        rest = (rest - whole) * 0x1p32;
    }
}

/* The terms of short rows, a row to a lane; false if a distance needs rescaling. */
INLINE bool ordinary_terms(global const real *rows, global const real *weights,
                           global const label *labels, global const real *centroids, uint first,
                           double *each)
{
#if TRANSPOSED
    real own[BATCH_ROWS * FEATURES];
    UNROLLED
    for (uint i = 0; i < BATCH_ROWS * FEATURES; i++)
        own[i] = ROW(centroids, (labels + first)[i / FEATURES])[i % FEATURES];
    reals differences[FEATURES];
    load_flat(ROW(rows, first), differences);
    UNROLLED
    for (uint j = 0; j < FEATURES; j++)
        differences[j] -= LOAD(REAL_LANES, own + j * REAL_LANES);
    transpose(differences);
    reals plain = 0;
    UNROLLED
    for (uint j = 0; j < FEATURES; j++)
        plain = fma(differences[j], differences[j], plain);
    terms values = CONVERT(double, BATCH_ROWS, plain);
    if (WEIGHTED)
        values *= CONVERT(double, BATCH_ROWS, LOAD(BATCH_ROWS, weights + first));
    STORE(BATCH_ROWS, values, each);
    return !FOLD(BATCH_ROWS, OR, extreme_lanes(plain));
#else
    return false;
#endif
}

CPU_OUT_OF_LINE binned_sum sum_share(global const real *rows, uint count,
                                     global const real *weights, global const label *labels,
                                     global const real *centroids, share mine)
{
    binned_sum sum = {KEPT_BINS - 1 - BIN_OF_ONE};
    const uint batches = DIVIDE_UP(count, BATCH_ROWS);
    FOR_SHARE (batch, batches, mine) {
        const uint first = batch * BATCH_ROWS;
        double each[BATCH_ROWS];
        if (first + BATCH_ROWS > count ||
            !ordinary_terms(rows, weights, labels, centroids, first, each)) {
            ROLLED
            for (uint i = 0, row = first; i < BATCH_ROWS; i++, row++)
                each[i] = row < count
                              ? weigh_distance(
                                    canonical_distance(ROW(rows, row), ROW(centroids, labels[row])),
                                    WEIGHT_OF(weights, row), 0)
                              : 0;
        }
        add_terms(&sum, LOAD(BATCH_ROWS, each));
    }
    return sum;
}

KERNEL sum_inertia(global const real *restrict rows, uint count,
                   global const real *restrict weights, global const label *restrict labels,
                   global const real *restrict centroids, global ulong *bins)
{
    local uint low[OVERFLOW_BIN + 1], high[OVERFLOW_BIN + 1];
    CPU_ROLLED
    for (uint bin = LOCAL_ITEM; bin <= OVERFLOW_BIN; bin += LOCAL_SIZE)
        low[bin] = high[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const share mine =
        share_of(DIVIDE_UP(count, BATCH_ROWS), ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 4096);
    const binned_sum sum = sum_share(rows, count, weights, labels, centroids, mine);
    if (DISTANCE_MEMBER == 0) {
        UNROLLED
        for (int i = 0, bin = BIN_OF_ONE + sum.top; i < KEPT_BINS; i++, bin--)
            local_add(low + bin, high + bin, FOLD(BATCH_ROWS, ADD, sum.kept[i]));
        local_add(low + OVERFLOW_BIN, high + OVERFLOW_BIN, sum.overflowed);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    CPU_ROLLED
    for (uint bin = LOCAL_ITEM; bin <= OVERFLOW_BIN; bin += LOCAL_SIZE)
        if (low[bin] | high[bin])
            atom_add(bins + bin, upsample(high[bin], low[bin]));
}
