/* Scoring only the panels that a row's boxes (see boxes.cl) leave. A row gets a guess, the centroid
 * of its least score, and a floor for each panel under the scores of all other centroids. */
#include "labeling/boxes.cl"
#include "labeling/sketch_state_cpu.cl"

#if BATCH_ROWS != BOUND_LANES || !MANY_PANELS || ZOOMS || PAIRWISE
#error "boxes are for short sketches and many panels"
#endif

/* For one row. Tuned on Zen 3; the factor for AVX-512 is an estimate. */
#define PANEL_PRICE (PANEL_VECTORS * (SKETCH_WIDTH + 3))
#define LONE_PANEL_PRICE (PANEL_PRICE * (FLOAT_LANES == 16 ? 4 : 3) / 2 + 100)
#define FLOORS_PRICE (4 * SKETCH_WIDTH + 20)
/* A batch without boxes pays this part of its price off their debt. */
#define REPAID_PART 64
/* What boxes have saved counts for no more than the price of so many batches. */
#define CREDIT_BATCHES 16

/* Boxes serve the next batch unless they have lately cost more than scoring all panels would. */
INLINE bool boxes_pay(const search *s, uint rows)
{
    global box_account *account = ACCOUNT_OF(s);
    const long panels = s->groups * GROUP_PANELS;
    const long whole = rows * (panels * PANEL_PRICE + LONE_PANEL_PRICE);
    const long debt =
        max(account->debt + (long)account->lone_panels * LONE_PANEL_PRICE, -CREDIT_BATCHES * whole);
    const long floors = rows * DIVIDE_UP(panels, FLOAT_LANES) * FLOORS_PRICE;
    *account = (box_account){debt <= 0 ? debt + floors - whole : debt - whole / REPAID_PART, 0};
    return debt <= 0;
}

/* Returns the panel of the lowest floor. */
INLINE uint lay_floors(const search *s, uint row, global ints *floors)
{
    const int panels = s->groups * GROUP_PANELS;
    float sketch[SKETCH_WIDTH];
    for (uint j = 0; j < SKETCH_WIDTH; j++)
        sketch[j] = ((global const short *)sketch_of(s, row))[j];
    ints lowest = INT_MAX, place = 0;
    ROLLED
    for (int i = 0; i * FLOAT_LANES < panels; i++) {
        const ints numbers = numbered_lanes(i * FLOAT_LANES);
        const ints found = floors_of((global const boxes *)s->boxes + i, sketch, s->extents[row].x);
        floors[i] = numbers < panels ? found : (ints)INT_MAX;
        place = floors[i] < lowest ? numbers : place;
        lowest = min(lowest, floors[i]);
    }
    place = lowest == FOLD(FLOAT_LANES, min, lowest) ? place : (ints)INT_MAX;
    return FOLD(FLOAT_LANES, min, place);
}

/* The panel of a row's least score so far, and its two least, as rank_panel() makes them. */
typedef struct {
    uint panel;
    int first, second;
} leader;

/* Raises the panel's floor to its least score. */
INLINE leader score_lone_panel(const search *s, uint row, uint panel, global ints *floors)
{
    ints scores[PANEL_VECTORS];
    score_row(sketch_of(s, row), PANEL_AT(s->coordinates, panel), BIASES_AT(s->biases, panel),
              scores);
    const least_scores least = rank_panel(scores, 0);
    const int first = FOLD(FLOAT_LANES, min, least.first);
    const ints others = least.first == first ? least.second : least.first;
    ((global int *)floors)[panel] = first & ~COLUMN_BITS;
    ACCOUNT_OF(s)->lone_panels++;
    return (leader){panel, first, FOLD(FLOAT_LANES, min, others)};
}

/* Scores the panels whose floors lie under the leader's. */
INLINE leader find_leader(const search *s, uint row, leader best, global ints *floors)
{
    const uint panels = s->groups * GROUP_PANELS;
    for (uint first = 0; first < panels; first += 64) {
        ulong lower = 0;
        ROLLED
        for (uint i = 0; i < min(panels - first, 64u); i += FLOAT_LANES)
            lower |= true_lanes(floors[(first + i) / FLOAT_LANES] < (best.first & ~COLUMN_BITS))
                     << i;
        FOR_BITS (i, lower) {
            const leader next = score_lone_panel(s, row, first + i, floors);
            const bool leads = next.first < best.first;
            best = (leader){leads ? next.panel : best.panel, min(next.first, best.first),
                            leads ? next.second : best.second};
        }
    }
    return best;
}

/* A batch of BOUND_LANES rows from `at` on. Among the movers, rows keep their own for a guess. */
INLINE void score_by_boxes(const search *s, request asked, uint at, least_scores least[BOUND_LANES],
                           findings *found)
{
    const uint present = min(asked.count - at, (uint)BOUND_LANES);
    const uint *rows = asked.list + at;
    leader leaders[BOUND_LANES];
    for (uint r = 0; r < BOUND_LANES; r++)
        least[r].first = INT_MAX;
    ROLLED
    for (uint r = 0; r < present; r++) {
        prefetch_inputs(s, rows[SKETCHES_AHEAD + r]);
        leaders[r].panel = lay_floors(s, rows[r], s->scratch + r * s->pitch);
    }
    if (asked.movers)
        return;
    ROLLED
    for (uint r = 0; r < present; r++) {
        if (PROJECTED)
            prefetch_row(s->rows, rows[r]);
        leaders[r] = score_lone_panel(s, rows[r], leaders[r].panel, s->scratch + r * s->pitch);
    }
    ROLLED
    for (uint r = 0; r < present; r++) {
        global ints *floors = s->scratch + r * s->pitch;
        const leader best = find_leader(s, rows[r], leaders[r], floors);
        ((global int *)floors)[best.panel] = best.second & ~COLUMN_BITS;
        least[r].first = best.first | COLUMN_BITS;
        found->nearest[at + r] = cluster_in(s, best.panel * PANEL + (best.first & COLUMN_BITS));
    }
}
