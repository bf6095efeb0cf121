/* The second half of labeling by sketches on a GPU. The canonical distance to a guess gives each
 * row a limit, and every centroid whose score is within it gets the canonical distance too.
 *
 * A work-group owns GROUP_ROWS rows at a time. It queues the survivors of a few panels in local
 * memory and then deals them out to its teams, so that a row with many does not hold up the rest.
 */
#define BOUND_LANES 1
#include "common/labels.cl"
#include "common/record.cl"
#include "labeling/sketch_bounds.cl"

/* A work-item queues at most one entry per row and panel, so the queue cannot overflow. An entry is
 * the row, the quarter of a panel counted from the round's first, and a bit per column. */
#define QUEUE_ENTRIES (ROUND_PANELS * LOCAL_SIZE * MY_ROWS)
#define ENTRY(row, quarter, columns) ((row) << 24 | (quarter) << 16 | (columns))

#define TEAM_INDEX (LOCAL_ITEM / DISTANCE_TEAM)
#define TEAMS (LOCAL_SIZE / DISTANCE_TEAM)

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

INLINE void queue_survivors(const float scores[MY_COLUMNS], float limit, local const contest *all,
                            uint row, uint first_cluster, uint quarter, local uint *queue,
                            local uint *queued)
{
    float least = scores[0];
    UNROLLED
    for (uint i = 1; i < MY_COLUMNS; i++)
        least = fmin(least, scores[i]);
    if (least > limit)
        return;
    uint columns = 0;
    UNROLLED
    for (uint i = 0; i < MY_COLUMNS; i++)
        columns |= (uint)(scores[i] <= limit) << i;
    if (all[row].guess - first_cluster < MY_COLUMNS)
        columns &= ~(1u << (all[row].guess - first_cluster));
    if (columns)
        queue[atomic_inc(queued)] = ENTRY(row, quarter, columns);
}

/* Settles the rows in `undecided` (their count first), or all if it is null. Their labels so far
 * are the guesses. */
KERNEL settle_sketches(global const real *restrict rows, uint count,
                       global const real *restrict centroids, uint panel_count,
                       global const half *restrict sketches, global const float2 *restrict extents,
                       global const uint *restrict panels, global const float4 *restrict biases,
                       global const centroid_extents *largest, double scale,
                       global const uint *restrict undecided, global label *labels,
                       global const record *records, uint slot)
{
    local contest contests[GROUP_ROWS];
    local uint queue[QUEUE_ENTRIES];
    /* Rounds take turns, so that one count is cleared while the other is read. */
    local uint queued[2];
    const centroid_limits limits = limits_of(largest);
    count = !may_run(records, slot) ? 0 : undecided ? undecided[0] : count;
    OPEN_SCORER(scoring, panels, biases, panel_count, passes_over(count));
    for (uint start = get_group_id(0) * GROUP_ROWS; start < count;
         start += get_num_groups(0) * GROUP_ROWS) {
        const uint present = min((uint)GROUP_ROWS, count - start);
        for (uint i = LOCAL_ITEM; i < GROUP_ROWS; i += LOCAL_SIZE) {
            const uint place = start + min(i, present - 1);
            contests[i].row = undecided ? undecided[1 + place] : place;
            contests[i].guess = contests[i].nearest = labels[contests[i].row];
        }
        if (LOCAL_ITEM == 0)
            queued[0] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = TEAM_INDEX; i < present; i += TEAMS) {
            const distance_value distance =
                canonical_distance(ROW(rows, contests[i].row), ROW(centroids, contests[i].guess));
            if (DISTANCE_MEMBER == 0)
                contests[i].distance = distance;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = LOCAL_ITEM; i < GROUP_ROWS; i += LOCAL_SIZE) {
            const float2 stored = extents[contests[i].row];
            contests[i].limit = i < present
                                    ? score_limit(extent_of(stored.x, stored.y), limits,
                                                  reach_of_distance(contests[i].distance, scale))
                                    : -INFINITY;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        float limit[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++) {
            take_row(&scoring, r, sketches + (size_t)contests[my_row(r)].row * SKETCH_PITCH);
            limit[r] = contests[my_row(r)].limit;
        }
        for (uint first = 0, turn = 0; first < panel_count; first += ROUND_PANELS, turn ^= 1) {
            ROLLED
            for (uint panel = first; panel < min(first + ROUND_PANELS, panel_count);
                 panel += PANELS_AT_ONCE) {
                panel_scores scores;
                score_panels(&scoring, panel, scores);
                UNROLLED
                for (uint i = 0; i < PANELS_AT_ONCE * MY_ROWS; i++) {
                    const uint r = i % MY_ROWS, p = i / MY_ROWS;
                    queue_survivors(scores[p][r], limit[r], contests, my_row(r),
                                    (panel + p) * PANEL + QUARTER * MY_COLUMNS,
                                    (panel + p - first) * 4 + QUARTER, queue, queued + turn);
                }
                CONVERGE();
            }
            if (LOCAL_ITEM == 0)
                queued[turn ^ 1] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);

            /* One flat loop keeps a warp's teams in step, however many columns an entry has. */
            const uint entries = queued[turn];
            uint entry = 0;
            for (uint next = TEAM_INDEX; any_in_warp((ushort)entry || next < entries);) {
                if (!(ushort)entry) {
                    if (next >= entries)
                        continue;
                    entry = queue[next];
                    next += TEAMS;
                }
                challenge(contests + (entry >> 24), rows, centroids,
                          first * PANEL + (entry >> 16 & 0xff) * MY_COLUMNS + lowest_bit(entry));
                entry &= entry - 1;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (uint i = LOCAL_ITEM; i < present; i += LOCAL_SIZE)
            labels[contests[i].row] = contests[i].nearest;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
