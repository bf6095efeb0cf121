/* What the two searches share. A search gives each row a centroid, and lists it for
 * sketch_settle_gpu.cl unless the bound rules out all others. A work-group owns GROUP_ROWS rows at
 * a time. A row's scores lie with four work-items, its quarters, of which one decides it. */
#define BOUND_LANES 1
#include "common/labels.cl"
#include "common/record.cl"
#include "labeling/sketch_bounds.cl"
#include "labeling/take_rows_gpu.cl"

/* Of MY_ROWS, a work-item decides those of number 4 * i + QUARTER. */
#define OWN_ROWS DIVIDE_UP(MY_ROWS, 4)

/* See SCORE_OFFSET. */
#if TENSOR_CORES
typedef int ranked;
#define as_ranked as_int
#define UNRANKED INT_MAX
#else
typedef float ranked;
#define as_ranked as_float
#define UNRANKED FLT_MAX
#endif

#define SEARCH_PARAMETERS                                                                          \
    uint count, uint cluster_count, uint panel_count, global const half *restrict sketches,        \
        global const float2 *restrict extents, global const uint *restrict panels,                 \
        global const float4 *restrict biases, global const centroid_extents *largest,              \
        global open_row *restrict undecided, uint has_guesses, global label *restrict labels,      \
        global const record *records, uint slot

#define COUNTER_WORDS (TENSOR_CORES ? 1 : LOCAL_SIZE)

/* The word that a quarter of the same rows has. The whole group calls it. */
INLINE uint word_of_quarter(uint word, uint quarter, local uint counter[COUNTER_WORDS])
{
#if TENSOR_CORES
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 0x1c1f, -1;" : "+r"(word) : "r"(quarter));
    return word;
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    counter[LOCAL_ITEM] = word;
    barrier(CLK_LOCAL_MEM_FENCE);
    return counter[LOCAL_ITEM - QUARTER + quarter];
#endif
}

/* Defines name(rows, counter), which joins the quarters of MY_ROWS values and leaves those of the
 * work-item's own rows. Of each two, a work-item gives one to a neighbour and joins the other. */
#define DEFINE_JOINING(name, type, join)                                                           \
    INLINE void name##_by(type *rows, uint count, uint bit, local uint *counter)                   \
    {                                                                                              \
        UNROLLED                                                                                   \
        for (uint r = 0; r < count; r += 2) {                                                      \
            const type even = rows[r], odd = rows[min(r + 1, count - 1)];                          \
            union {                                                                                \
                type value;                                                                        \
                uint words[sizeof(type) / 4];                                                      \
            } traded = {QUARTER & bit ? even : odd};                                               \
            UNROLLED                                                                               \
            for (uint i = 0; i < sizeof(type) / 4; i++)                                            \
                traded.words[i] = word_of_quarter(traded.words[i], QUARTER ^ bit, counter);        \
            rows[r / 2] = join(QUARTER & bit ? odd : even, traded.value);                          \
        }                                                                                          \
    }                                                                                              \
    INLINE void name(type rows[MY_ROWS], local uint *counter)                                      \
    {                                                                                              \
        name##_by(rows, MY_ROWS, 1, counter);                                                      \
        name##_by(rows, MY_ROWS / 2, 2, counter);                                                  \
    }

INLINE uint own_row(uint start, uint i)
{
    return start + my_row(4 * i + QUARTER % MY_ROWS);
}

INLINE bool decides(uint row, uint count)
{
    return QUARTER < MY_ROWS && row < count;
}

INLINE float limit_by_reach(row_extent extent, centroid_limits limits, float lowest, bool coarse)
{
    extent.coarse = coarse;
    return score_limit(extent, limits, reach_of_score(extent, limits, lowest));
}

/* Up to this length, a centroid lies among the rows; see HALF_RADIUS on the host. */
#define USUAL_LENGTH 512

/* No centroid with a higher score is the row's nearest. Among short rows, finding a tight limit
 * would take longer than it saves. */
INLINE float limit_of_lowest(float2 stored, centroid_limits limits, float lowest)
{
    const row_extent extent = extent_of(stored.x, stored.y);
    float limit;
    if (SKETCH_PITCH > 32)
        limit = fmin(limit_by_reach(extent, limits, lowest, false),
                     rival_limit(extent, limits, lowest));
    else if (limits.length <= USUAL_LENGTH)
        limit = limit_by_reach(extent, limits, lowest, true);
    else
        limit = limit_by_reach(extent, limits, lowest, false);
    return TENSOR_CORES && lowest < 1 ? SCORE_CAP : limit;
}

/* A group lists its open rows at its end: one counter in global memory, taken for each, would set
 * the pace of the whole search. */
#define WAITING_ROWS (4 * LOCAL_SIZE)

typedef struct {
    uint count, place;
    open_row rows[WAITING_ROWS];
} waiting_list;

INLINE void start_list(local waiting_list *waiting)
{
    if (LOCAL_ITEM == 0)
        waiting->count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void leave_open(local waiting_list *waiting, global open_row *undecided, open_row row)
{
    const uint place = atomic_inc(&waiting->count);
    if (place < WAITING_ROWS)
        waiting->rows[place] = row;
    else
        undecided[1 + atomic_inc(&undecided->row)] = row;
}

INLINE void finish_list(local waiting_list *waiting, global open_row *undecided)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint count = min(waiting->count, (uint)WAITING_ROWS);
    if (LOCAL_ITEM == 0 && count > 0)
        waiting->place = atomic_add(&undecided->row, count);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = LOCAL_ITEM; i < count; i += LOCAL_SIZE)
        undecided[1 + waiting->place + i] = waiting->rows[i];
}
