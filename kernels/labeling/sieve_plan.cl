/* Before a pass: the centroids' drifts, and the cheapest way through the sieve (see sieve.cl). */
#include "common/record.cl"
#include "labeling/sieve.cl"

/* A drift is 0 only if the centroid is the same. */
KERNEL measure_drifts(global const real *restrict centroids, uint clusters,
                      global real *restrict last, global float *restrict drifts,
                      global const sieve_plan *plan, global const record *records, uint slot)
{
    clusters = may_run(records, slot) ? clusters : 0;
    const share mine = share_of(clusters, ITEM, ITEMS, 256);
    FOR_SHARE (cluster, clusters, mine) {
        global const real *now = ROW(centroids, cluster);
        global real *before = ROW(last, cluster);
        const distance_value drift =
            plan->has_bounds ? canonical_distance(now, before) : (distance_value){INFINITY, 0};
        drifts[cluster] = drift.value == 0 ? 0 : UPPER_BOUND(root_of(drift));
        if (drift.value != 0)
            for (uint j = 0; j < FEATURES; j++)
                before[j] = now[j];
    }
}

/* kmcl_search_price on the host. */
typedef struct {
    float row, centroid;
    uint step;
} search_price;

/* In the same units. Tuned on Zen 5. */
#define SIFTING_PRICE 8
#define LISTING_PRICE 24
#define TIGHTENING_PRICE (60 + FEATURES * REAL_BYTES / 6)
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
                           global const tile_bounds *bounds, uint count, global const float *drifts,
                           bool tightens)
{
    const uint tiles = DIVIDE_UP(count, TILE_ROWS), runs = min(tiles, (uint)SAMPLED_RUNS);
    for (uint run = 0; run < runs; run++) {
        const uint tile = (ulong)run * tiles / runs, first = tile * TILE_ROWS;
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

/* The highest bin of drifts that are not movers, or BINS if searching every row is cheaper. */
INLINE uint cheapest_bin(const margins *sample, global const float *drifts, uint clusters,
                         search_price price)
{
    uint in_bin[BINS] = {0};
    for (uint cluster = 0; cluster < clusters; cluster++)
        in_bin[BIN_OF(drifts[cluster])]++;
    const float whole = price.row + price.centroid * (DIVIDE_UP(clusters, price.step) * price.step);
    float least = whole;
    uint cheapest = BINS, movers = clusters, failing = 0, counted = 0;
    for (uint bin = 0; bin < BINS; bin++) {
        if (!in_bin[bin])
            continue;
        movers -= in_bin[bin];
        for (; counted <= min(bin + WEAR_BINS, BINS - 1u); counted++)
            failing += sample->in_bin[counted];
        const float open = (float)(bin ? failing : sample->restless) / sample->count;
        const uint compared = DIVIDE_UP(movers, price.step) * price.step;
        const float partial = movers ? LISTING_PRICE + price.row + price.centroid * compared : 0;
        const float total = SIFTING_PRICE + open * (LISTING_PRICE + whole) + (1 - open) * partial;
        if (total < least && compared < clusters) {
            least = total;
            cheapest = bin;
        }
    }
    return cheapest;
}

/* By one work-item, from the bounds of the first chunk. */
KERNEL plan_sieve(global const label *known, global const tile_bounds *bounds, uint count,
                  global const float *drifts, uint clusters, search_price price,
                  global sieve_plan *plan, global uint *order, global const record *records,
                  uint slot)
{
    if (ITEM > 0 || !may_run(records, slot))
        return;
    const bool tightens = price.row + price.centroid * clusters > 6 * TIGHTENING_PRICE;
    uint last_bin = BINS;
    if (plan->has_bounds) {
        margins sample = {{0}};
        sample_margins(&sample, known, bounds, count, drifts, tightens);
        last_bin = cheapest_bin(&sample, drifts, clusters, price);
    }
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
    *plan = (sieve_plan){true, last_bin < BINS, movers, tightens, slack};
}
