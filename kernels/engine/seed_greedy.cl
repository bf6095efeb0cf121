/* Greedy k-means++: each step tries a few rows, drawn by potential (see tickets.cl), and adopts the
 * one that lowers the total most.
 *
 * Rows are drawn a pool at a time, and steps take their trials from it for as long as it has enough
 * that are still fair draws. So one pass over the sketches can serve several steps: if SCREENED, a
 * row has a bit for each candidate that may be nearer than its centroid. A set of the pool's
 * candidates is such a word of bits too. */
#include "common/transposed.cl"
#include "engine/tickets.cl"
#include "primitives/group.cl"

#define POOL 64
#define MAX_TRIALS 15

/* The host has this type too. */
typedef struct {
    ulong gains[MAX_TRIALS]; /* the tickets that each of `trying` would remove */
    ulong adopted;           /* the new centroid that the potentials do not know of yet, or none */
    ulong trying;
    ulong waiting; /* the fair draws that are left */
    ulong chosen;  /* how many centroids there are */
} greedy_step;

typedef struct {
    global const real *pool;
    ulong adopted, trying;
    int exponent;
    double scale;
    local uint *group_gains;
} visit;

/* Where gains are rare, a GPU's work-item is faster without sums of its own. */
#define OWN_GAINS (CPU_KERNELS || !SCREENED)

INLINE void visit_row(const visit *v, global const real *x, real weight, global double *potential,
                      ulong near, ulong gains[MAX_TRIALS])
{
    double before = *potential;
    if (near & v->adopted) {
        const double after = potential_of(
            canonical_distance(x, ROW(v->pool, lowest_bit(v->adopted))), weight, v->exponent);
        if (after < before && DISTANCE_MEMBER == 0)
            *potential = after;
        before = LESSER(before, after);
    }
    FOR_BITS (candidate, before > 0 ? near & v->trying : 0) {
        const double after =
            potential_of(canonical_distance(x, ROW(v->pool, candidate)), weight, v->exponent);
        const uint trial = popcount(v->trying & ((1UL << candidate) - 1));
        const ulong gain = after < before ? tickets_of(before - after, v->scale) : 0;
        if (OWN_GAINS)
            gains[trial] += gain;
        else if (gain && DISTANCE_MEMBER == 0)
            local_add(v->group_gains + trial, v->group_gains + MAX_TRIALS + trial, gain);
    }
}

#if TRANSPOSED && !SCREENED
#define BATCH_ROWS REAL_LANES
#define BATCH_LANES REAL_LANES
#else
#define BATCH_ROWS (!SCREENED ? 1 : CPU_KERNELS ? 64 : 4)
#define BATCH_LANES 1
#endif

/* visit_row() for a batch of short rows, a row to a lane. It does nothing, and returns false,
 * unless every potential is the plain product of a weight and a distance. */
INLINE bool visit_lanes(const visit *v, global const real *rows, global const real *weights,
                        global double *potentials, VECTOR(long, BATCH_LANES) gains[MAX_TRIALS])
{
#if BATCH_LANES > 1
    typedef VECTOR(double, BATCH_LANES) doubles;
    typedef VECTOR(long, BATCH_LANES) longs;
    reals x[FEATURES], plain[MAX_TRIALS];
    load_transposed(rows, x);
    const reals to_adopted =
        plain_distances(x, ROW(v->pool, lowest_bit(v->adopted ? v->adopted : v->trying)));
    reals least = to_adopted, most = to_adopted, nearest_trial = INFINITY;
    uint trials = 0;
    FOR_BITS (candidate, v->trying) {
        plain[trials] = plain_distances(x, ROW(v->pool, candidate));
        nearest_trial = min(nearest_trial, plain[trials]);
        most = max(most, plain[trials++]);
    }
    least = min(least, nearest_trial);
    const doubles weight =
        WEIGHTED ? CONVERT(double, BATCH_LANES, LOAD(BATCH_LANES, weights)) : (doubles)1;
#define POTENTIALS(distances) (CONVERT(double, BATCH_LANES, distances) * weight)
    const longs clamped = ((POTENTIALS(least) < LEAST_POTENTIAL) & (weight > 0)) |
                          (POTENTIALS(most) > MOST_POTENTIAL);
    if (v->exponent || FOLD(BATCH_LANES, OR, extreme_lanes(least) | extreme_lanes(most)) ||
        (REAL_BYTES == 8 && FOLD(BATCH_LANES, OR, clamped)))
        return false;
    doubles before = LOAD(BATCH_LANES, potentials);
    if (v->adopted && FOLD(BATCH_LANES, OR, POTENTIALS(to_adopted) < before)) {
        before = LESSER(before, POTENTIALS(to_adopted));
        STORE(BATCH_LANES, before, potentials);
    }
    if (FOLD(BATCH_LANES, OR, POTENTIALS(nearest_trial) < before))
        for (uint trial = 0; trial < trials; trial++) {
            const doubles gain = before - POTENTIALS(plain[trial]);
            const doubles tickets = gain * v->scale;
            gains[trial] += gain > 0 ? CONVERT(long, BATCH_LANES, tickets) + 1 : (longs)0;
        }
    return true;
#else
    return false;
#endif
}

/* The rows of a batch that have to be visited. They are fetched meanwhile. */
INLINE ulong rows_to_visit(const visit *v, global const real *rows, global const ulong *near,
                           uint count)
{
    ulong found = 0;
    for (ulong i = 0; i < BATCH_ROWS; i++)
        found |= (ulong)(i < count && (!SCREENED || near[i] & (v->adopted | v->trying))) << i;
    FOR_BITS (i, CPU_KERNELS && SCREENED ? found : 0)
        for (uint byte = 0; byte < LESSER(FEATURES * REAL_BYTES, 256); byte += 64)
            PREFETCH((global const char *)ROW(rows, i) + byte);
    return found;
}

CPU_OUT_OF_LINE void visit_share(visit v, global const real *rows, uint count,
                                 global const real *weights, global double *potentials,
                                 global const ulong *near, uint batches, share mine,
                                 ulong gains[MAX_TRIALS],
                                 VECTOR(long, BATCH_LANES) lane_gains[MAX_TRIALS])
{
    FOR_SHARE (batch, batches, mine) {
        const uint first = batch * BATCH_ROWS;
        if (first + BATCH_ROWS <= count &&
            visit_lanes(&v, ROW(rows, first), weights + first, potentials + first, lane_gains))
            continue;
        FOR_BITS (i, rows_to_visit(&v, ROW(rows, first), near + first, count - first))
            visit_row(&v, ROW(rows, first + i), WEIGHT_OF(weights, first + i),
                      potentials + first + i, SCREENED ? near[first + i] : ULONG_MAX, gains);
    }
}

/* Lowers the potentials to the adopted candidate, and adds up the gains of those being tried. A
 * team owns a batch. */
KERNEL try_candidates(global const real *restrict rows, uint count,
                      global const real *restrict weights, global double *restrict potentials,
                      global const ulong *restrict near, global const real *restrict pool,
                      int exponent, global const tally *counted, int ticket_bits,
                      global greedy_step *step)
{
    local uint group_gains[2 * MAX_TRIALS];
    CPU_ROLLED
    for (uint i = LOCAL_ITEM; i < 2 * MAX_TRIALS; i += LOCAL_SIZE)
        group_gains[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const visit v = {
        pool,       step->adopted, step->trying, exponent, ticket_scale(counted, ticket_bits),
        group_gains};
    ulong gains[MAX_TRIALS] = {0};
    VECTOR(long, BATCH_LANES) lane_gains[MAX_TRIALS] = {0};
    const uint batches = v.adopted | v.trying ? DIVIDE_UP(count, BATCH_ROWS) : 0;
    const share mine = share_of(batches, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 1024);
    visit_share(v, rows, count, weights, potentials, near, batches, mine, gains, lane_gains);
    CPU_ROLLED
    for (uint trial = 0; OWN_GAINS && DISTANCE_MEMBER == 0 && trial < popcount(v.trying); trial++) {
        const ulong gain = gains[trial] + FOLD(BATCH_LANES, ADD, lane_gains[trial]);
        if (gain)
            local_add(group_gains + trial, group_gains + MAX_TRIALS + trial, gain);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    CPU_ROLLED
    for (uint i = LOCAL_ITEM; i < MAX_TRIALS; i += LOCAL_SIZE)
        if (group_gains[i] | group_gains[MAX_TRIALS + i])
            atom_add(step->gains + i, upsample(group_gains[MAX_TRIALS + i], group_gains[i]));
}

INLINE ulong best_of(global const greedy_step *step)
{
    ulong best = 0, most = 0;
    uint trial = 0;
    FOR_BITS (candidate, step->trying) {
        if (!best || step->gains[trial] > most) {
            best = 1UL << candidate;
            most = step->gains[trial];
        }
        trial++;
    }
    return best;
}

/* The first `count` of a set, or none if it has fewer. */
INLINE ulong first_of(ulong set, uint count)
{
    ulong rest = set;
    CPU_ROLLED
    for (uint i = 0; i < count; i++)
        rest &= rest - 1;
    return popcount(set) >= count ? set ^ rest : 0;
}

/* Adopts the best of those that were tried, and takes the next trials: from a new pool if
 * `opening`. One work-group does it. Once every row sits on a centroid, the first is repeated. */
KERNEL choose_candidate(global const real *restrict pool, global const lot *restrict lots,
                        global const tally *counted, uint opening, uint trials, uint clusters,
                        int exponent, global greedy_step *step, global real *centroids)
{
    local uint rejected[2];
    const ulong adopted = best_of(step), waiting = opening ? ULONG_MAX : step->waiting;
    const bool exhausted = opening && counted->largest == 0;
    const ulong first_new = step->chosen,
                chosen = exhausted ? clusters : first_new + (adopted != 0);
    if (LOCAL_ITEM == 0)
        rejected[0] = rejected[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    global const real *centroid = adopted ? ROW(pool, lowest_bit(adopted)) : centroids;
    CPU_ROLLED
    for (ulong cluster = first_new; cluster < chosen; cluster++)
        for (uint j = LOCAL_ITEM; j < FEATURES; j += LOCAL_SIZE)
            ROW(centroids, cluster)[j] = centroid[j];
    CPU_ROLLED
    for (uint i = LOCAL_ITEM / DISTANCE_TEAM; i < POOL; i += LOCAL_SIZE / DISTANCE_TEAM)
        if (adopted && waiting >> i & 1 &&
            potential_of(canonical_distance(ROW(pool, i), centroid), (real)lots[i].weight,
                         exponent) <= lots[i].threshold)
            atomic_or(rejected + i / 32, 1u << i % 32);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (LOCAL_ITEM == 0) {
        const ulong fair = chosen < clusters ? waiting & ~upsample(rejected[1], rejected[0]) : 0;
        const ulong trying = first_of(fair, trials);
        *step = (greedy_step){{0}, adopted, trying, fair ^ trying, chosen};
    }
}
