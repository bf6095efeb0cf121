/* A search (see search_gpu.cl) among many centroids. Each row gets the centroid of its lowest
 * score, and is left open if the bound does not rule out the second lowest.
 *
 * Tracking the lowest two of all scores takes four operations a score. Instead, scores are dealt
 * into lines of SLOTS, and only the minima of each line and of each slot are ranked. The lowest
 * score is where the lowest line and slot cross, and any other lies in another line or slot. */
#include "labeling/search_gpu.cl"

#define LINES (MY_COLUMNS / SLOTS)

/* The last bits of `first` say which one it is. */
typedef struct {
    ranked first, second;
} lowest_two;

INLINE void merge_lowest(lowest_two *lowest, lowest_two other)
{
    lowest->second = min(min(lowest->second, other.second), max(lowest->first, other.first));
    lowest->first = min(lowest->first, other.first);
}

/* `count` is 1, or even. */
INLINE void rank(lowest_two *lowest, const ranked *scores, uint count)
{
#define NUMBERED(i) as_ranked((as_uint(scores[i]) & ~(count - 1)) | (i))
    UNROLLED
    for (uint i = 0; i < count; i += 2) {
        const ranked a = NUMBERED(i), b = count > 1 ? NUMBERED(i + 1) : UNRANKED;
        merge_lowest(lowest, (lowest_two){min(a, b), max(a, b)});
    }
}

typedef struct {
    lowest_two lines;
    uint panel; /* of the lowest line */
    ranked slots[SLOTS];
} ranking;

INLINE void start_ranking(ranking *row)
{
    row->lines = (lowest_two){UNRANKED, UNRANKED};
    row->panel = 0;
    UNROLLED
    for (uint slot = 0; slot < SLOTS; slot++)
        row->slots[slot] = UNRANKED;
}

INLINE void rank_panel(ranking *row, const float scores[MY_COLUMNS], uint panel)
{
    const ranked before = row->lines.first;
    ranked lines[LINES];
    UNROLLED
    for (uint i = 0; i < MY_COLUMNS; i++) {
        const ranked score = as_ranked(scores[i]);
        row->slots[i % SLOTS] = min(row->slots[i % SLOTS], score);
        lines[i / SLOTS] = i % SLOTS ? min(lines[i / SLOTS], score) : score;
    }
    rank(&row->lines, lines, LINES);
    row->panel = row->lines.first < before ? panel : row->panel;
}

typedef struct {
    lowest_two scores;
    uint cluster;
} verdict;

/* If line and slot do not cross at one score, two are too close to tell apart. */
INLINE verdict finish_ranking(const ranking *row)
{
    lowest_two slots = {UNRANKED, UNRANKED};
    rank(&slots, row->slots, SLOTS);
    return (verdict){{row->lines.first, min(row->lines.second, slots.second)},
                     row->panel * PANEL + QUARTER * MY_COLUMNS +
                         as_uint(row->lines.first) % LINES * SLOTS + as_uint(slots.first) % SLOTS};
}

INLINE verdict joined(verdict kept, verdict other)
{
    kept.cluster = other.scores.first < kept.scores.first ? other.cluster : kept.cluster;
    merge_lowest(&kept.scores, other.scores);
    return kept;
}

DEFINE_JOINING(join_verdicts, verdict, joined)

/* If `undecided` is null, all rows are left open. */
KERNEL search_sketches(SEARCH_PARAMETERS)
{
    local uint counter[COUNTER_WORDS];
    local waiting_list waiting;
    start_list(&waiting);
    count = may_run(records, slot) ? count : 0;
    OPEN_SCORER(scoring, panels, biases, panel_count, passes_over(count));
    const centroid_limits limits = limits_of(largest);
    FOR_GROUP_ROWS(start, count)
    {
        /* Loaded this early so that it has arrived when it is needed. */
        const float2 first_extent = extents[min(own_row(start, 0), count - 1)];
        take_rows(&scoring, sketches, extents, start, count);
        ranking rows[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++)
            start_ranking(&rows[r]);
        ROLLED
        for (uint panel = 0; panel < panel_count; panel += PANELS_AT_ONCE) {
            panel_scores scores;
            score_panels(&scoring, panel, scores);
            UNROLLED
            for (uint i = 0; i < PANELS_AT_ONCE * MY_ROWS; i++)
                rank_panel(&rows[i % MY_ROWS], scores[i / MY_ROWS][i % MY_ROWS],
                           panel + i / MY_ROWS);
        }

        verdict verdicts[MY_ROWS];
        UNROLLED
        for (uint r = 0; r < MY_ROWS; r++)
            verdicts[r] = finish_ranking(&rows[r]);
        join_verdicts(verdicts, counter);
        UNROLLED
        for (uint i = 0; i < OWN_ROWS; i++) {
            const uint row = own_row(start, i);
            if (!decides(row, count))
                continue;
            labels[row] = min(verdicts[i].cluster, cluster_count - 1);
            if (!undecided)
                continue;
            const float limit = limit_of_lowest(i == 0 ? first_extent : extents[row], limits,
                                                as_float(verdicts[i].scores.first));
            if (as_float(verdicts[i].scores.second) <= limit)
                leave_open(&waiting, undecided, (open_row){row, limit});
        }
        CONVERGE();
    }
    finish_list(&waiting, undecided);
}
