/* Greedy k-means++. A row's potential is its weight times its distance to the nearest centroid so
 * far. Each step draws a few candidates in proportion to it, and adopts the one that lowers the
 * total most.
 *
 * Potentials are drawn and compared as whole tickets, scaled so that the largest has `ticket_bits`
 * bits: sums of integers are the same in any order. Step s has one `seeding_step`, zeroed at first.
 */
#include "common/random.cl"
#include "common/transposed.cl"
#include "primitives/group.cl"

#define MAX_TRIALS 15
#define SECTION_BLOCKS 256

typedef struct {
    ulong gains[MAX_TRIALS]; /* the tickets that each candidate would remove */
    uint largest;            /* the high word of the largest potential before the step */
    uint unused;
} seeding_step;

#define TEAM_SHARE(count) share_of(count, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 16384)

INLINE double ticket_scale(global const seeding_step *step, int ticket_bits)
{
    return step->largest ? power_of_two(ticket_bits + 1022 - (int)(step->largest >> 20)) : 0;
}

/* Any positive potential has a ticket. */
INLINE ulong tickets_of(double potential, double scale)
{
    return (long)(potential * scale) + (potential > 0);
}

/* Before the first centroid, a row's potential is its weight. */
KERNEL start_potentials(global const real *weights, uint count, int exponent,
                        global double *potentials, global seeding_step *steps)
{
    local uint scratch[1];
    double largest = 0;
    const share mine = share_of(count, ITEM, ITEMS, 16384);
    FOR_SHARE (row, count, mine) {
        potentials[row] = potential_of((distance_value){1, 0}, WEIGHT_OF(weights, row), exponent);
        largest = GREATER(largest, potentials[row]);
    }
    group_max(&steps->largest, as_uint2(largest).y, scratch);
}

/* Sums the tickets of each block of rows, and adds them to the block's section. A work-item owns a
 * block; blocks are counted over all chunks. */
KERNEL count_tickets(global const double *potentials, uint count, ulong first_block,
                     global const seeding_step *steps, uint step, int ticket_bits,
                     global ulong *blocks, global ulong *sections)
{
    const double scale = ticket_scale(steps + step, ticket_bits);
    const uint block_count = DIVIDE_UP(count, ROW_BLOCK);
    const share mine = share_of(block_count, ITEM, ITEMS, SECTION_BLOCKS);
    FOR_SHARE (block, block_count, mine) {
        const size_t last = min(count, (block + 1) * ROW_BLOCK);
        ulong tickets = 0;
        for (size_t row = block * ROW_BLOCK; row < last; row++)
            tickets += tickets_of(potentials[row], scale);
        blocks[first_block + block] = tickets;
        atom_add(sections + (first_block + block) / SECTION_BLOCKS, tickets);
    }
}

/* The entry, from `index` on, that holds the ticket, which becomes its number within that entry. */
INLINE ulong find_ticket(global const ulong *entries, ulong index, ulong *ticket)
{
    while (*ticket >= entries[index])
        *ticket -= entries[index++];
    return index;
}

/* A work-group draws one candidate, and copies it if it lies in this chunk. Once every row sits on
 * a centroid there are no tickets, and the earlier candidates stay. Where ranks share the rows,
 * `all_tickets` counts those of every rank and `earlier_tickets` those before this one's. */
KERNEL draw_candidates(global const real *rows, uint count, global const double *potentials,
                       ulong first_block, global const seeding_step *steps, uint step,
                       int ticket_bits, global const ulong *blocks, global const ulong *sections,
                       uint section_count, ulong earlier_tickets, ulong all_tickets, ulong key,
                       global real *candidates)
{
    const uint trial = get_group_id(0);
    ulong total = 0;
    for (uint section = 0; section < section_count; section++)
        total += sections[section];
    ulong ticket =
        mul_hi(random_bits(key, (ulong)step * MAX_TRIALS + trial), max(total, all_tickets)) -
        earlier_tickets;
    if (ticket >= total)
        return;
    const ulong section = find_ticket(sections, 0, &ticket);
    const ulong block = find_ticket(blocks, section * SECTION_BLOCKS, &ticket) - first_block;
    if (block >= DIVIDE_UP(count, ROW_BLOCK))
        return;
    const double scale = ticket_scale(steps + step, ticket_bits);
    uint row = block * ROW_BLOCK;
    while (ticket >= tickets_of(potentials[row], scale))
        ticket -= tickets_of(potentials[row++], scale);
    for (uint j = LOCAL_ITEM; j < FEATURES; j += LOCAL_SIZE)
        ROW(candidates, trial)[j] = ROW(rows, row)[j];
}

/* Tries the candidates on a row. Returns a bit for each that would take it. */
INLINE uint try_row(global const real *x, real weight, double before, global const real *candidates,
                    uint trials, int exponent, double scale, ulong gains[MAX_TRIALS])
{
    uint takers = 0;
    for (uint trial = 0; trial < trials && before > 0; trial++) {
        /* The next row arrives meanwhile, a part with each trial. */
        for (uint byte = 64 * trial; CPU_KERNELS && byte < FEATURES * REAL_BYTES;
             byte += 64 * trials)
            PREFETCH((global const char *)x + GREATER(FEATURES * REAL_BYTES, 1024) + byte);
        const double after =
            potential_of(canonical_distance(x, ROW(candidates, trial)), weight, exponent);
        if (after < before) {
            takers |= 1u << trial;
            gains[trial] += tickets_of(before - after, scale);
        }
    }
    return takers;
}

#if TRANSPOSED
#define BATCH_ROWS REAL_LANES
#else
#define BATCH_ROWS 1
#endif

/* The same for a batch of short rows, a row to a lane. It does nothing, and returns false, unless
 * every potential is the plain product of a weight and a distance. */
INLINE bool try_batch(global const real *rows, global const real *weights,
                      global const double *potentials, global ushort *improved,
                      global const real *candidates, uint trials, int exponent, double scale,
                      VECTOR(long, BATCH_ROWS) gains[MAX_TRIALS])
{
#if TRANSPOSED
    typedef VECTOR(double, BATCH_ROWS) doubles;
    typedef VECTOR(long, BATCH_ROWS) longs;
    reals x[FEATURES], plain[MAX_TRIALS];
    load_transposed(rows, x);
    reals least = INFINITY, most = 0;
    for (uint trial = 0; trial < trials; trial++) {
        plain[trial] = plain_distances(x, ROW(candidates, trial));
        least = min(least, plain[trial]);
        most = max(most, plain[trial]);
    }
    const doubles weight =
        WEIGHTED ? CONVERT(double, BATCH_ROWS, LOAD(BATCH_ROWS, weights)) : (doubles)1;
    const doubles lowest = CONVERT(double, BATCH_ROWS, least) * weight;
    const longs clamped = (lowest<LEAST_POTENTIAL & weight> 0) |
                          CONVERT(double, BATCH_ROWS, most) * weight > MOST_POTENTIAL;
    if (exponent || FOLD(BATCH_ROWS, OR, extreme_lanes(least) | extreme_lanes(most)) ||
        (REAL_BYTES == 8 && FOLD(BATCH_ROWS, OR, clamped)))
        return false;
    const doubles before = LOAD(BATCH_ROWS, potentials);
    longs takers = 0;
    for (uint trial = 0; trial < (FOLD(BATCH_ROWS, OR, lowest < before) ? trials : 0); trial++) {
        const doubles gain = before - CONVERT(double, BATCH_ROWS, plain[trial]) * weight;
        gains[trial] += gain > 0 ? CONVERT(long, BATCH_ROWS, gain *scale) + 1 : (longs)0;
        takers |= (gain > 0) & 1L << trial;
    }
    STORE(BATCH_ROWS, CONVERT(ushort, BATCH_ROWS, takers), improved);
    return true;
#else
    return false;
#endif
}

/* Finds each candidate's gain, and marks in `improved` which candidates would take each row. A team
 * owns a batch. */
KERNEL try_candidates(global const real *restrict rows, uint count,
                      global const real *restrict weights, global const double *restrict potentials,
                      global ushort *restrict improved, global const real *restrict candidates,
                      uint trials, int exponent, global seeding_step *steps, uint step,
                      int ticket_bits)
{
    local uint scratch[2 * MAX_TRIALS];
    const double scale = ticket_scale(steps + step, ticket_bits);
    ulong gains[MAX_TRIALS] = {0};
    VECTOR(long, BATCH_ROWS) lane_gains[MAX_TRIALS] = {0};
    const uint batches = DIVIDE_UP(count, BATCH_ROWS);
    const share mine = TEAM_SHARE(batches);
    FOR_SHARE (batch, batches, mine) {
        const uint first = batch * BATCH_ROWS;
        if (first + BATCH_ROWS <= count &&
            try_batch(ROW(rows, first), weights + first, potentials + first, improved + first,
                      candidates, trials, exponent, scale, lane_gains))
            continue;
        for (uint row = first; row < min(first + BATCH_ROWS, count); row++) {
            const uint takers = try_row(ROW(rows, row), WEIGHT_OF(weights, row), potentials[row],
                                        candidates, trials, exponent, scale, gains);
            if (DISTANCE_MEMBER == 0)
                improved[row] = takers;
        }
    }
    UNROLLED
    for (uint trial = 0; trial < MAX_TRIALS; trial++)
        group_add(&steps[step].gains[trial],
                  DISTANCE_MEMBER == 0 ? gains[trial] + FOLD(BATCH_ROWS, ADD, lane_gains[trial])
                                       : 0,
                  scratch + 2 * trial);
}

/* Makes the best candidate centroid number `step`, and lowers the potentials. The first centroid
 * takes every row. A team owns a row. */
KERNEL adopt_candidate(global const real *restrict rows, uint count,
                       global const real *restrict weights, global double *restrict potentials,
                       global const ushort *restrict improved,
                       global const real *restrict candidates, uint trials, int exponent,
                       global seeding_step *steps, uint step, global real *restrict centroids)
{
    local uint scratch[1];
    uint best = 0;
    for (uint trial = 1; trial < trials; trial++)
        best = steps[step].gains[trial] > steps[step].gains[best] ? trial : best;
    global const real *adopted = ROW(candidates, best);
    for (uint j = ITEM; j < FEATURES; j += ITEMS)
        ROW(centroids, step)[j] = adopted[j];

    double largest = 0;
    const share mine = TEAM_SHARE(count);
    FOR_SHARE (row, count, mine) {
        double potential;
        if (step == 0 || improved[row] >> best & 1) {
            potential = potential_of(canonical_distance(ROW(rows, row), adopted),
                                     WEIGHT_OF(weights, row), exponent);
            if (DISTANCE_MEMBER == 0)
                potentials[row] = potential;
        } else {
            potential = potentials[row];
        }
        largest = GREATER(largest, potential);
    }
    group_max(&steps[step + 1].largest, as_uint2(largest).y, scratch);
}
