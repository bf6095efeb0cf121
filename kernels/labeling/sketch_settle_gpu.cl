/* The second half of labeling by sketches on a GPU. The canonical distance to a guess gives each
 * row a limit, and every centroid whose score is within it gets the canonical distance too.
 *
 * A warp owns WARP_ROWS rows at a time. It queues the survivors in local memory and then deals them
 * out to its teams, so that a row with many does not hold up the rest. */
#define BOUND_LANES 1
#include "common/labels.cl"
#include "common/record.cl"
#include "labeling/sketch_bounds.cl"

/* An entry is the row, the quarter of a panel counted from the last time that the queue was
 * emptied, and a bit per column. A work-item queues at most one per row and panel. */
#define ENTRY(row, quarter, columns) ((row) << 26 | (quarter) << 16 | (columns))
#define MOST_PANELS_QUEUED 252
#define STEP_ENTRIES (32 * MY_ROWS * PANELS_AT_ONCE)
#define QUEUE_ENTRIES (QUEUE_STEPS * STEP_ENTRIES)

#define TEAM_INDEX (LANE / DISTANCE_TEAM)
#define TEAMS (32 / DISTANCE_TEAM)

typedef struct {
    uint row;
    uint guess;
    distance_value distance; /* to the guess */
    float limit;
    uint nearest;
} contest;

/* Makes `cluster` the row's nearest unless a better one is. Only the index can be swapped
 * atomically, so a rival's distance is computed again; few get that far. */
INLINE void challenge(local contest *c, global const real *rows, global const real *centroids,
                      uint cluster)
{
    global const real *x = ROW(rows, c->row);
    distance_value own, rival = c->distance;
    uint holder = c->guess;
    for (uint measured = cluster;; measured = holder) {
        const distance_value distance = canonical_distance(x, ROW(centroids, measured));
        if (measured == cluster)
            own = distance;
        else
            rival = distance;
        if (!comes_first(own, cluster, rival, holder))
            return;
        const uint found =
            team_read(DISTANCE_MEMBER == 0 ? atomic_cmpxchg(&c->nearest, holder, cluster) : 0, 0);
        if (found == holder)
            return;
        holder = found;
    }
}

/* For atomic_inc(), NVIDIA's compiler first counts the warp's lanes, which costs more than it saves
 * where there is seldom more than one. */
INLINE uint next_place(local uint *count)
{
#if TENSOR_CORES
    uint before;
    __asm__ volatile("atom.shared.inc.u32 %0, [%1], 0xffff;"
                     : "=r"(before)
                     : "r"((uint)(size_t)count)
                     : "memory");
    return before;
#else
    return atomic_inc(count);
#endif
}

INLINE bool any_survivor(const float scores[MY_COLUMNS], float limit)
{
    float least = scores[0];
    UNROLLED
    for (uint i = 1; i < MY_COLUMNS; i++)
        least = lower_score(least, scores[i]);
    return least <= (TENSOR_CORES ? fmax(limit, 0.0f) : limit);
}

INLINE void queue_survivors(const float scores[MY_COLUMNS], float limit, local const contest *all,
                            uint row, uint first_cluster, uint quarter, local uint *queue,
                            local uint *queued)
{
    /* The signs of the differences, shifted in one after another. */
    uint beyond = 0;
    UNROLLED
    for (uint i = MY_COLUMNS; i-- > 0;)
        beyond = (uint)(upsample(beyond, as_uint(limit - scores[i])) >> 31);
    uint columns = beyond ^ ((1u << MY_COLUMNS) - 1);
    if (all[row].guess - first_cluster < MY_COLUMNS)
        columns &= ~(1u << (all[row].guess - first_cluster));
    if (columns)
        queue[next_place(queued)] = ENTRY(row, quarter, columns);
}

/* One flat loop keeps the teams in step, however many columns an entry has. */
INLINE void empty_queue(local const uint *queue, uint entries, uint first_panel, local contest *all,
                        global const real *rows, global const real *centroids)
{
    uint entry = 0;
    for (uint next = TEAM_INDEX; any_in_warp((ushort)entry || next < entries);) {
        if (!(ushort)entry) {
            if (next >= entries)
                continue;
            entry = queue[next];
            next += TEAMS;
        }
        challenge(all + (entry >> 26), rows, centroids,
                  first_panel * PANEL + (entry >> 16 & 0x3ff) * MY_COLUMNS + lowest_bit(entry));
        entry &= entry - 1;
    }
}

/* Gives `present` rows, from place `start` in the list on, their guess and their limit. */
INLINE void open_contests(local contest *all, uint start, uint present,
                          global const open_row *undecided, global const label *labels,
                          global const real *rows, global const real *centroids,
                          global const float2 *extents, centroid_limits limits, double scale)
{
    for (uint i = LANE; i < WARP_ROWS; i += 32) {
        const open_row open = i >= present ? (open_row){0, -INFINITY}
                              : undecided  ? undecided[1 + start + i]
                                           : (open_row){start + i, SCORE_CAP};
        all[i].row = open.row;
        all[i].limit = open.limit;
        all[i].guess = all[i].nearest = i < present ? labels[all[i].row] : 0;
        for (uint byte = 0; i < present && byte < LESSER(FEATURES * REAL_BYTES, 512); byte += 128)
            PREFETCH((global const char *)ROW(rows, all[i].row) + byte);
    }
    WARP_BARRIER();
    for (uint i = TEAM_INDEX; i < present; i += TEAMS) {
        const distance_value distance =
            canonical_distance(ROW(rows, all[i].row), ROW(centroids, all[i].guess));
        if (DISTANCE_MEMBER == 0)
            all[i].distance = distance;
    }
    WARP_BARRIER();
    for (uint i = LANE; i < present; i += 32) {
        const float2 stored = extents[all[i].row];
        all[i].limit = fmin(all[i].limit, score_limit(extent_of(stored.x, stored.y), limits,
                                                      reach_of_distance(all[i].distance, scale)));
    }
    WARP_BARRIER();
}

/* Settles the rows in `undecided` , or all if it is null. Their labels so far
 * are the guesses. */
KERNEL settle_sketches(global const real *restrict rows, uint count,
                       global const real *restrict centroids, uint panel_count,
                       global const half *restrict sketches, global const float2 *restrict extents,
                       global const uint *restrict panels, global const float4 *restrict biases,
                       global const centroid_extents *largest, double scale,
                       global const open_row *restrict undecided, global label *labels,
                       global const record *records, uint slot)
{
    local contest all_contests[GROUP_ROWS];
    local uint queues[LOCAL_SIZE / 32][QUEUE_ENTRIES];
    local uint queue_lengths[LOCAL_SIZE / 32];
    local contest *contests = all_contests + WARP_START;
    local uint *queue = queues[LOCAL_ITEM / 32];
    local uint *queued = queue_lengths + LOCAL_ITEM / 32;
    const centroid_limits limits = limits_of(largest);
    count = !may_run(records, slot) ? 0 : undecided ? undecided->row : count;
    OPEN_SCORER(scoring, panels, biases, panel_count, passes_over(count));
    if (LANE == 0)
        *queued = 0;
    for (uint start = get_group_id(0) * GROUP_ROWS; start < count;
         start += get_num_groups(0) * GROUP_ROWS) {
        const uint present = min((uint)WARP_ROWS, sub_sat(count, start + WARP_START));
        open_contests(contests, start + WARP_START, present, undecided, labels, rows, centroids,
                      extents, limits, scale);
        float limit[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            local const contest *mine = all_contests + my_row(r);
            take_row(&scoring, r, sketches + (size_t)mine->row * SKETCH_PITCH);
            limit[r] = mine->limit;
        }
        for (uint first = 0, panel = 0; first < panel_count; first = panel) {
            /* A warp that can wait for itself goes on while there is room. */
            const uint most = TENSOR_CORES ? MOST_PANELS_QUEUED : QUEUE_STEPS * PANELS_AT_ONCE;
            const uint end = min(first + most, panel_count);
            ROLLED
            for (bool is_full = false; panel < end && !is_full; panel += PANELS_AT_ONCE) {
                panel_scores scores;
                score_panels(&scoring, panel, scores);
                bool survives[PANELS_AT_ONCE * MY_ROWS], any = false;
                UNROLLED
                for (uint i = 0; i < PANELS_AT_ONCE * MY_ROWS; i++)
                    any |= survives[i] =
                        any_survivor(scores[i / MY_ROWS][i % MY_ROWS], limit[i % MY_ROWS]);
                /* A projection leaves some in nearly every panel. */
                if (TENSOR_CORES && !PROJECTED && !any_in_warp(any))
                    continue;
                UNROLLED
                for (uint i = 0; i < PANELS_AT_ONCE * MY_ROWS; i++) {
                    const uint r = i % MY_ROWS, p = i / MY_ROWS;
                    if (survives[i])
                        queue_survivors(scores[p][r], limit[r], contests, my_row(r) - WARP_START,
                                        (panel + p) * PANEL + QUARTER * MY_COLUMNS,
                                        (panel + p - first) * 4 + QUARTER, queue, queued);
                }
                CONVERGE();
                is_full = TENSOR_CORES && any_in_warp(*queued > QUEUE_ENTRIES - STEP_ENTRIES);
            }
            WARP_BARRIER();
            const uint entries = *queued;
            WARP_BARRIER();
            if (LANE == 0)
                *queued = 0;
            empty_queue(queue, entries, first, contests, rows, centroids);
            WARP_BARRIER();
        }
        for (uint i = LANE; i < present; i += 32)
            labels[contests[i].row] = contests[i].nearest;
        WARP_BARRIER();
    }
}
