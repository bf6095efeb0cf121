/* Distances from rows to every centroid, as values of OUTPUT_BYTES: Euclidean, or 1 - cos between
 * directions. A GPU's team owns a pair. A CPU's work-item owns a tile of rows, and takes a group of
 * centroids at a time, one to a lane. */
#include "common/blocked.cl"
#include "common/transposed.cl"

#if OUTPUT_BYTES == 4
#define output float
#else
#define output double
#endif

#define PARAMETERS                                                                                 \
    global const real *rows, uint first, uint count, global const real *centroids, uint clusters,  \
        uint cosine, global output *distances, ulong first_distance

INLINE output distance_between(global const real *row, global const real *centroid, bool cosine)
{
    const distance_value distance = canonical_distance(row, centroid);
    return (output)(cosine ? weigh_distance(distance, 0.5f, 0)
                           : sqrt((double)distance.value) * power_of_two(distance.exponent / 2));
}

#if CPU_KERNELS

/* The tile's rows and distances stay in the cache from one group to the next. */
#define TILE_ROWS 32
#if TRANSPOSED
#define GROUP REAL_LANES
#else
#define GROUP BLOCKED_ROWS
#endif

typedef VECTOR(real, GROUP) group_reals;

/* Row by row, from the `members` centroids of a group. The lanes past them repeat the last. */
INLINE void square_distances(global const real *rows, uint count, global const real *group,
                             uint members, group_reals squares[TILE_ROWS])
{
#if TRANSPOSED
    real columns[FEATURES][GROUP];
    ROLLED
    for (uint i = 0; i < GROUP; i++)
        for (uint j = 0; j < FEATURES; j++)
            columns[j][i] = ROW(group, LESSER(i, members - 1))[j];
    reals lanes[FEATURES];
    UNROLLED
    for (uint j = 0; j < FEATURES; j++)
        lanes[j] = LOAD(GROUP, columns[j]);
    ROLLED
    for (uint row = 0; row < count; row++)
        squares[row] = plain_distances(lanes, ROW(rows, row));
#else
    global const real *lanes[GROUP];
    UNROLLED
    for (uint i = 0; i < GROUP; i++)
        lanes[i] = ROW(group, LESSER(i, members - 1));
    ROLLED
    for (uint row = 0; row < count; row += 2) {
        const blocked_distances both =
            distances_to_two(lanes, ROW(rows, row), ROW(rows, LESSER(row + 1, count - 1)), false);
        squares[row] = both.even;
        squares[row + 1] = both.odd;
    }
#endif
}

/* A group that is not full is still stored whole where the tile goes on, so it has to come first.
 */
INLINE void write_group(global const real *rows, uint count, global const real *group, uint members,
                        bool cosine, global output *distances, size_t pitch)
{
    group_reals squares[TILE_ROWS];
    square_distances(rows, count, group, members, squares);
    VECTOR(real_int, GROUP) extreme = 0;
    ROLLED
    for (uint row = 0; row < count; row++) {
        extreme |= squares[row] < TINY | squares[row] == INFINITY;
        const VECTOR(double, GROUP) wide = CONVERT(double, GROUP, squares[row]);
        const VECTOR(output, GROUP) values = CONVERT(output, GROUP, cosine ? wide / 2 : sqrt(wide));
        if ((count - 1 - row) * pitch + members >= GROUP) {
            STORE(GROUP, values, distances + row * pitch);
        } else {
            output each[GROUP];
            STORE(GROUP, values, each);
            ROLLED
            for (uint i = 0; i < members; i++)
                distances[row * pitch + i] = each[i];
        }
    }
    if (!FOLD(GROUP, OR, extreme))
        return;
    for (uint row = 0; row < count; row++) {
        ROLLED
        for (uint i = 0; i < members; i++)
            if (!is_ordinary(((const real *)squares)[row * GROUP + i]))
                distances[row * pitch + i] =
                    distance_between(ROW(rows, row), ROW(group, i), cosine);
    }
}

KERNEL transform_rows(PARAMETERS)
{
    const uint tiles = DIVIDE_UP(count, TILE_ROWS);
    /* Long runs, so that each thread faults in pages of its own. */
    const uint each = DIVIDE_UP(tiles, ITEMS);
    for (uint tile = ITEM * each; tile < LESSER((ITEM + 1) * each, tiles); tile++) {
        const uint present = LESSER(count - tile * TILE_ROWS, TILE_ROWS);
        global const real *own = ROW(rows, first + tile * TILE_ROWS);
        global output *target = distances + first_distance + (size_t)tile * TILE_ROWS * clusters;
        ROLLED
        for (uint end = clusters, start; end > 0; end = start) {
            start = (end - 1) / GROUP * GROUP;
            write_group(own, present, ROW(centroids, start), end - start, cosine, target + start,
                        clusters);
        }
        for (uint row = 0; cosine && row < present; row++)
            if (is_blank(ROW(own, row)))
                for (uint cluster = 0; cluster < clusters; cluster++)
                    target[(size_t)row * clusters + cluster] = 1;
    }
}

#else

KERNEL transform_rows(PARAMETERS)
{
    const uint pairs = count * clusters;
    const share mine = share_of(pairs, ITEM / DISTANCE_TEAM, ITEMS / DISTANCE_TEAM, 1);
    FOR_SHARE (pair, pairs, mine) {
        global const real *row = ROW(rows, first + pair / clusters);
        const bool blank = cosine && is_blank(row);
        const output distance = distance_between(row, ROW(centroids, pair % clusters), cosine);
        if (DISTANCE_MEMBER == 0)
            distances[first_distance + pair] = blank ? 1 : distance;
    }
}

#endif
