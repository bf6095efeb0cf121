/* Moving a row between clusters, on whichever strategy's table was included before. Both pipelines
 * update through these two functions. Cells outside the table's tile are left to another launch. */
#include "common/labels.cl"

/* Loads issued before the first is used: a GPU would otherwise wait for each in turn. */
#define LOADS_AHEAD (CPU_KERNELS ? 1 : LESSER(4, DIVIDE_UP(FEATURES, TEAM)))

#define TEAM_FEATURES (LOADS_AHEAD * TEAM * SUM_LANES)

/* Where load `i` lies. A warp's teams take theirs in turns, or they would all meet in the same
 * banks of a table in local memory. */
#define TURN (!CPU_KERNELS && TEAM > 1 && TEAM < 32 ? LOCAL_ITEM / TEAM : 0)
#define FEATURE_OF_LOAD(start, i) ((start) + ((i) + TURN) % LOADS_AHEAD * TEAM * SUM_LANES)

#ifndef TABLE_ADDS_VECTORS
INLINE void table_add_vector(const table *t, uint cell, sum_longs values)
{
    long lanes[SUM_LANES];
    STORE(SUM_LANES, values, lanes);
    UNROLLED
    for (uint lane = 0; lane < SUM_LANES; lane++)
        table_add(t, cell + lane, lanes[lane]);
}
#endif

/* TWO_LIMBS says that the sums have the usual number, so that it can be a constant. */
#define IN_TILE(t, cell) (!TILED || (cell) < (t)->cells)

INLINE void note_visit(const table *t, sum_format format, uint cluster)
{
    const uint cell = format.visits_start + cluster - t->first;
    if (cluster != NO_LABEL && IN_TILE(t, cell))
        table_add(t, cell, 1);
}

INLINE void move_mass(const table *t, sum_format format, real weight, uint from, uint to)
{
    if (CPU_KERNELS && !COUNTING && format.visits_start) {
        note_visit(t, format, from);
        note_visit(t, format, to);
    }
    const int limbs = WEIGHTED ? format.mass_limbs : 1;
    digit_source source = start_digits((sum_reals)weight, 1, limbs, format.mass_base, format.bits);
    for (int limb = limbs - 1; limb >= 0; limb--) {
        long lanes[SUM_LANES];
        STORE(SUM_LANES, next_digits(&source, format.bits), lanes);
        const long digit = WEIGHTED ? lanes[0] : 1;
        const uint gains = to * limbs + limb - t->first;
        const uint loses = from * limbs + limb - t->first;
        if (IN_TILE(t, gains))
            table_add(t, gains, digit);
        if (from != NO_LABEL && IN_TILE(t, loses))
            table_add(t, loses, -digit);
    }
}

/* Adds or subtracts one limb's digits. */
INLINE void add_digits(const table *t, uint cell, uint start, const sum_longs digits[LOADS_AHEAD],
                       bool subtract)
{
    UNROLLED
    for (uint i = 0; i < LOADS_AHEAD; i++) {
        const uint feature = FEATURE_OF_LOAD(start, i);
        if ((FEATURES % TEAM_FEATURES == 0 || feature < FEATURES) && IN_TILE(t, cell + feature))
            table_add_vector(t, cell + feature, subtract ? -digits[i] : digits[i]);
    }
}

/* The compiler cannot tell that no load passes the row's end. */
INLINE sum_reals load_to_move(global const real *row, uint feature)
{
    return FEATURES % TEAM_FEATURES == 0 ? LOAD(SUM_LANES, row + feature)
                                         : load_sum_reals(row, feature);
}

/* Called by the whole team. */
INLINE void move_sums(const table *t, sum_format format, global const real *row, real weight,
                      uint from, uint to)
{
    if (TWO_LIMBS)
        format.sum_limbs = 2;
    const uint span = format.sum_limbs * SUM_PITCH;
    const uint gains = format.sums_start + to * span - t->first;
    const uint loses = format.sums_start + from * span - t->first;
    const uint reach = t->cells + span;
    if (TILED && gains + span >= reach && (from == NO_LABEL || loses + span >= reach))
        return;

    for (uint first = 0; first < FEATURES; first += TEAM_FEATURES) {
        const uint start = first + LOCAL_ITEM % TEAM * SUM_LANES;
        digit_source sources[LOADS_AHEAD];
        UNROLLED
        for (uint i = 0; i < LOADS_AHEAD; i++)
            sources[i] = start_digits(load_to_move(row, FEATURE_OF_LOAD(start, i)), weight,
                                      format.sum_limbs, format.sum_base, format.bits);
        bool spent = false;
#if TWO_LIMBS && CPU_KERNELS
        UNROLLED
#else
        ROLLED
#endif
        for (int limb = format.sum_limbs - 1; limb >= 0 && !spent; limb--) {
            sum_longs digits[LOADS_AHEAD];
            spent = true;
            UNROLLED
            for (uint i = 0; i < LOADS_AHEAD; i++) {
                digits[i] = next_digits(&sources[i], format.bits);
                spent &= IS_SPENT(sources[i]);
            }
            add_digits(t, gains + limb * SUM_PITCH, start, digits, false);
            if (from != NO_LABEL)
                add_digits(t, loses + limb * SUM_PITCH, start, digits, true);
        }
    }
}
