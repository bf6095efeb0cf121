/* Before a pass: the centroids' drifts, and the cheapest way through the sieve (see sieve.cl). */
#include "common/record.cl"
#include "labeling/sieve.cl"

/* A drift is 0 only if the centroid is the same. */
OUT_OF_LINE void note_drifts(global const real *restrict centroids, uint clusters, share mine,
                             global real *restrict last, global float *restrict drifts,
                             global const sieve_plan *plan)
{
    FOR_SHARE (cluster, clusters, mine) {
        global const real *now = ROW(centroids, cluster);
        global real *before = ROW(last, cluster);
        const distance_value drift =
            plan->sample_stride ? canonical_distance(now, before) : (distance_value){INFINITY, 0};
        drifts[cluster] = drift.value == 0 ? 0 : UPPER_BOUND(root_of(drift));
        if (drift.value != 0)
            for (uint j = 0; j < FEATURES; j++)
                before[j] = now[j];
    }
}

/* In the units of search_price. Tuned on Zen 5. */
#define SIFTING_PRICE 8
#define LISTING_PRICE 24
#define TIGHTENING_PRICE (60 + FEATURES * REAL_BYTES / 6)
/* Keeping bounds starts when sifting by new ones would take this share of a search, and stops when
 * it would take that. Old bounds hold for fewer rows. */
#define STARTING_SHARE 0.5f
#define STOPPING_SHARE 0.8f
/* Bounds that add no more to a search are always kept. */
#define NEGLIGIBLE_SHARE 0.06f
#define SAMPLED_RUNS 16
#define RUN_ROWS 16

/* Lengths are counted in four bins to a power of two. Bin 0 is for 0, and for what is negative. */
#define BINS 1024
#define BIN_OF(length) (max(as_int(length), 0) >> 21)
/* A slack also wears the bounds down for later passes, so it is judged as if somewhat greater. */
#define WEAR_BINS 2

/* Rows by the slack that their bounds can take. */
typedef struct {
    ushort in_bin[BINS];
    uint count;
    uint restless; /* those of bin 0 whose own centroid has moved */
} margins;

INLINE void sample_margins(margins *sample, global const label *known,
                           global const tile_bounds *bounds, uint count, uint stride,
                           global const float *drifts, bool tightens)
{
    for (uint first = 0; first < count; first += stride) {
        const uint tile = first / TILE_ROWS;
        for (uint i = 0; i < min(count - first, (uint)RUN_ROWS); i++) {
            const float drift = drifts[known[first + i]];
            const float margin = bounds[tile].lower[i] - bounds[tile].upper[i];
            const uint bin = BIN_OF(GREATER(margin - (tightens ? 0 : drift), 0.0f));
            sample->in_bin[bin]++;
            sample->restless += bin == 0 && drift > 0;
            sample->count++;
        }
    }
}

INLINE float price_among(search_price price, uint clusters)
{
    return price.row + price.centroid * (DIVIDE_UP(clusters, price.step) * price.step);
}

/* The cheapest way to sift: its price for a row, and the highest bin of drifts that are not movers.
 */
INLINE float cheapest_sifting(const margins *sample, global const float *drifts, uint clusters,
                              search_price price, uint *last_bin)
{
    uint in_bin[BINS] = {0};
    for (uint cluster = 0; cluster < clusters; cluster++)
        in_bin[BIN_OF(drifts[cluster])]++;
    const float bounded = 1 + price.bounding / price_among(price, clusters);
    const float whole = LISTING_PRICE + bounded * price_among(price, clusters);
    float least = INFINITY;
    uint movers = clusters, failing = 0, counted = 0;
    for (uint bin = 0; bin < BINS; bin++) {
        if (!in_bin[bin])
            continue;
        movers -= in_bin[bin];
        for (; counted <= min(bin + WEAR_BINS, BINS - 1u); counted++)
            failing += sample->in_bin[counted];
        const float open = (float)(bin ? failing : sample->restless) / sample->count;
        const float partial = movers ? LISTING_PRICE + bounded * price_among(price, movers) : 0;
        const float total = SIFTING_PRICE + open * whole + (1 - open) * partial;
        if (total < least && DIVIDE_UP(movers, price.step) * price.step < clusters) {
            least = total;
            *last_bin = bin;
        }
    }
    return least;
}

/* From the bounds of the first chunk. */
OUT_OF_LINE void choose_sifting(global const label *known, global const tile_bounds *bounds,
                                uint count, global const float *drifts, uint clusters,
                                search_price price, global sieve_plan *plan, global uint *order)
{
    const sieve_plan last = *plan;
    const float whole = price_among(price, clusters);
    const bool tightens = whole > 6 * TIGHTENING_PRICE;
    const uint stride = max((uint)TILE_ROWS, 0x80000000u >> clz(count / SAMPLED_RUNS | 1));
    uint last_bin = BINS;
    float sifting = INFINITY;
    if (last.sample_stride && price.pairwise) {
        sifting = 0;
    } else if (last.sample_stride) {
        margins sample = {{0}};
        sample_margins(&sample, known, bounds, count, stride, drifts, tightens);
        sifting = cheapest_sifting(&sample, drifts, clusters, price, &last_bin);
    }
    const bool keeps_bounds =
        price.pairwise || last.sifts || price.bounding < NEGLIGIBLE_SHARE * whole ||
        sifting < (last.keeps_bounds ? STOPPING_SHARE : STARTING_SHARE) * whole;
    const bool sifts = keeps_bounds && last.keeps_bounds && sifting < whole + price.bounding;
    last_bin = sifts ? last_bin : BINS;
    uint movers = 0;
    for (uint cluster = 0; cluster < clusters; cluster++)
        movers += BIN_OF(drifts[cluster]) > last_bin;
    float slack = 0;
    for (uint cluster = 0, early = 0, late = movers; cluster < clusters; cluster++) {
        const bool moves = BIN_OF(drifts[cluster]) > last_bin;
        order[moves ? early : late] = cluster;
        early += moves;
        late += !moves;
        slack = GREATER(moves ? 0 : drifts[cluster], slack);
    }
    *plan = (sieve_plan){stride, keeps_bounds, sifts, movers, tightens, slack};
}

#if !LOOPS
KERNEL measure_drifts(global const real *centroids, uint clusters, global real *last,
                      global float *drifts, global const sieve_plan *plan,
                      global const record *records, uint slot)
{
    if (may_run(records, slot))
        note_drifts(centroids, clusters, share_of(clusters, ITEM, ITEMS, 256), last, drifts, plan);
}

KERNEL plan_sieve(global const label *known, global const tile_bounds *bounds, uint count,
                  global const float *drifts, uint clusters, search_price price,
                  global sieve_plan *plan, global uint *order, global const record *records,
                  uint slot)
{
    if (ITEM == 0 && may_run(records, slot))
        choose_sifting(known, bounds, count, drifts, clusters, price, plan, order);
}
#endif
