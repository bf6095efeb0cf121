/* Ordering the centroids so that their boxes (see boxes.cl) are small: as the leaves of a k-d tree.
 * The order changes only the time. */
#include "labeling/sketch_make.cl"

#define SAMPLED_MEMBERS 16
/* More than the tree is deep. */
#define MOST_PENDING 40

/* A key over a cluster's number, so no two are equal. */
typedef ulong member;

typedef struct {
    uint first, end;
} columns_range;

INLINE float coordinate_of(global const real *centroids, member m, sketch_map map, uint j)
{
    const real x = ROW(centroids, (uint)m)[j];
    return PROJECTED ? x : INTO_BOX(real, x, map.origin[j], map.scale);
}

INLINE uint widest_axis(global const real *centroids, sketch_map map, global const member *members,
                        uint count)
{
    float sums[SKETCH_WIDTH] = {0}, squares[SKETCH_WIDTH] = {0};
    ROLLED
    for (ulong i = 0; i < SAMPLED_MEMBERS; i++)
        for (uint j = 0; j < SKETCH_WIDTH; j++) {
            const float x = coordinate_of(centroids, members[i * count / SAMPLED_MEMBERS], map, j);
            sums[j] += x;
            squares[j] += x * x;
        }
    uint axis = 0;
    float widest = 0;
    ROLLED
    for (uint j = 0; j < SKETCH_WIDTH; j++) {
        const float spread = SAMPLED_MEMBERS * squares[j] - sums[j] * sums[j];
        axis = spread > widest ? j : axis;
        widest = GREATER(spread, widest);
    }
    return axis;
}

/* Brings the `wanted` least to the front, with no branch on a comparison. */
INLINE void select_least(global member *members, uint count, uint wanted)
{
    for (uint first = 0, end = count; first < wanted && wanted < end;) {
        const uint middle = first + (end - first) / 2;
        const member pivot = members[middle];
        members[middle] = members[end - 1];
        uint less = first;
        ROLLED
        for (uint i = first; i < end - 1; i++) {
            const member next = members[i];
            members[i] = members[less];
            members[less] = next;
            less += next < pivot;
        }
        members[end - 1] = members[less];
        members[less] = pivot;
        first = less < wanted ? less + 1 : first;
        end = less < wanted ? end : less;
    }
}

/* Orders the columns that are `wanted`, in panels of `span`, and keeps the movers first. `given`
 * may be NULL. Each caller splits the top of the tree for itself, in its own `members`. */
OUT_OF_LINE void order_columns(global const real *centroids, uint clusters, sketch_map map,
                               global const uint *given, uint movers, uint span,
                               columns_range wanted, global member *members, global uint *order)
{
    CPU_ROLLED
    for (uint i = 0; i < clusters; i++)
        members[i] = given ? given[i] : i;
    columns_range pending[MOST_PENDING] = {{0, movers}, {movers, clusters}};
    for (uint left = 2; left > 0;) {
        const columns_range next = pending[--left];
        const uint split = (next.first / span + DIVIDE_UP(next.end, span)) / 2 * span;
        if (split <= next.first || next.end <= wanted.first || wanted.end <= next.first)
            continue;
        const uint axis = widest_axis(centroids, map, members + next.first, next.end - next.first);
        ROLLED
        for (uint i = next.first; i < next.end; i++) {
            const uint bits = rising_bits(coordinate_of(centroids, members[i], map, axis));
            members[i] = (member)bits << 32 | (uint)members[i];
        }
        select_least(members + next.first, next.end - next.first, split - next.first);
        pending[left++] = (columns_range){next.first, split};
        pending[left++] = (columns_range){split, next.end};
    }
    CPU_ROLLED
    for (uint i = wanted.first; i < min(wanted.end, clusters); i++)
        order[i] = (uint)members[i];
}
