/* Moving items through an index map: to indexed[map[i]] from plain[i] if SCATTER, and the other way
 * if not. An item is one element or, if ROWS, `width` that a team of `team` copies.
 *
 * The indexed array may come in chunks. A launch serves the `window` indices from `window_first`
 * on, and reports one outside them if it is given a place for that. */
#include "primitives/element.cl"
#include "primitives/position.cl"

#define map_index UNSIGNED_OF(INDEX_BYTES)
#define MOVED_AT_ONCE (CPU_KERNELS || ROWS ? 1 : 4)

#if SCATTER
#define MOVE scatter
#else
#define MOVE gather
#endif

#if CPU_KERNELS && !ROWS

#define RUN 16
#define PREFETCH_DISTANCE 64
/* A smaller array stays in the caches, and prefetching it only costs time. Tuned on Zen 5. */
#define PREFETCHED_BYTES (4 << 20)

/* Moves whole runs until one has an index outside the window, and returns where it stopped. */
INLINE ulong move_runs(global element *indexed, ulong window_first, ulong window,
                       global const map_index *map, global element *plain, ulong next, ulong end)
{
    for (; next + RUN <= end; next += RUN) {
        const VECTOR(map_index, RUN) indices = LOAD(RUN, map + next);
        if (FOLD(RUN, max, indices) - window_first >= window ||
            (window_first && FOLD(RUN, min, indices) < window_first))
            break;
        if (window * ELEMENT_BYTES > PREFETCHED_BYTES && next + PREFETCH_DISTANCE + RUN <= end) {
            UNROLLED
            for (uint i = 0; i < RUN; i++)
                PREFETCH((size_t)indexed +
                         (size_t)map[next + PREFETCH_DISTANCE + i] * ELEMENT_BYTES);
        }
        /* Volatile, since a vector made piece by piece takes longer. */
        volatile global element *base = indexed - window_first;
        volatile global const map_index *places = map + next;
        UNROLLED
        for (uint i = 0; i < RUN; i++)
            if (SCATTER)
                base[places[i]] = plain[next + i];
            else
                ((volatile global element *)plain)[next + i] = base[places[i]];
    }
    return next;
}

#else
#define move_runs(indexed, window_first, window, map, plain, next, end) (next)
#endif

#if CPU_KERNELS && ROWS && LOCAL_SIZE == 1

#define ROWS_AHEAD 8

/* Moves the whole vectors of item `next`, and returns the element to go on from. */
INLINE uint move_vectors(global element *indexed, ulong window_first, ulong window,
                         global const map_index *map, global element *plain, ulong next, ulong end,
                         uint width)
{
    const ulong place = map[next] - window_first;
    if (place >= window)
        return width - 1;
    const ulong later = map[LESSER(next + ROWS_AHEAD, end - 1)] - window_first;
    global const element *ahead = indexed + (later < window ? later : place) * width;
    global element *own = indexed + place * width, *listed = plain + next * width;
    uint word = 0;
    ROLLED
    for (; word + 16 <= width; word += 16) {
        PREFETCH(ahead + word);
        STORE(16, LOAD(16, (SCATTER ? listed : own) + word), (SCATTER ? own : listed) + word);
    }
    PREFETCH(ahead + width - 1);
    return word;
}

#else
#define move_vectors(indexed, window_first, window, map, plain, next, end, width) (ITEM % team)
#endif

KERNEL MOVE(global element *indexed, ulong indexed_first, ulong window_first, ulong window,
            global const map_index *map, ulong map_first, ulong count, global element *plain,
            ulong plain_first, uint width, uint team, global ulong *first_bad, ulong first_bad_at)
{
    indexed += indexed_first;
    map += map_first;
    plain += plain_first;
    width = ROWS ? width : 1;
    team = ROWS ? team : 1;
    first_bad = first_bad ? first_bad + first_bad_at : first_bad;
    open_position(first_bad, count);

    const ulong each = CPU_KERNELS ? DIVIDE_UP(count, ITEMS) : 1;
    const ulong end = CPU_KERNELS ? LESSER((ITEM + 1) * each, count) : count;
    const ulong gap = CPU_KERNELS ? 1 : ITEMS / team;
    ulong bad = NOWHERE;
    for (ulong next = move_runs(indexed, window_first, window, map, plain, ITEM / team * each, end);
         next < end; next += MOVED_AT_ONCE * gap) {
        ulong places[MOVED_AT_ONCE];
        UNROLLED
        for (uint i = 0; i < MOVED_AT_ONCE; i++)
            places[i] = next + i * gap < end ? map[next + i * gap] - window_first : NOWHERE;
        CPU_ROLLED
        for (uint word = move_vectors(indexed, window_first, window, map, plain, next, end, width);
             word < width; word += team) {
            element moved[MOVED_AT_ONCE];
            UNROLLED
            for (uint i = 0; i < MOVED_AT_ONCE; i++)
                if (SCATTER ? next + i * gap < end : places[i] < window)
                    moved[i] = SCATTER ? plain[(next + i * gap) * width + word]
                                       : indexed[places[i] * width + word];
            UNROLLED
            for (uint i = 0; i < MOVED_AT_ONCE; i++) {
                if (places[i] >= window)
                    bad = LESSER(bad, next + i * gap);
                else if (SCATTER)
                    indexed[places[i] * width + word] = moved[i];
                else
                    plain[(next + i * gap) * width + word] = moved[i];
            }
        }
    }
    report_position(first_bad, first_bad && bad < end ? bad : NOWHERE);
}
