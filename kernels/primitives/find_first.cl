/* The first i below `count` for which evaluate(values[i], values[i + GAP]) holds. A work-item goes
 * through its elements in order, and stops at its first match. */
#include "primitives/element.cl"
#include "primitives/position.cl"

#define MATCHES(values, i) evaluate((values)[i], (values)[(i) + GAP])

#if CPU_KERNELS

/* Between blocks, a work-item sees whether another has made the rest needless. */
#define BLOCK 65536

INLINE ulong search_run(global const element *values, ulong first, ulong end)
{
    for (; first + TESTED_AT_ONCE <= end; first += TESTED_AT_ONCE) {
        element_bits any_match = 0;
        for (size_t i = 0; i < TESTED_AT_ONCE; i++)
            any_match |= MATCHES(values + first, i);
        if (any_match)
            break;
    }
    ROLLED
    for (; first < end; first++)
        if (MATCHES(values, first))
            return first;
    return NOWHERE;
}

INLINE ulong search(global const element *values, ulong count, global ulong *position)
{
    ulong found = NOWHERE;
    for (ulong block = ITEM * (ulong)BLOCK;
         block < count && found == NOWHERE && block < atom_add(position, 0);
         block += ITEMS * (ulong)BLOCK)
        found = search_run(values, block, LESSER(block + BLOCK, count));
    return found;
}

#else

INLINE uint matches_in_tile(global const element *values, ulong left, bool whole)
{
    uint matches = 0;
    UNROLLED
    for (uint i = 0; i < LOADS_PER_ITEM; i++)
        if (whole || i * LOCAL_SIZE < left)
            matches |= (uint)MATCHES(values, i * LOCAL_SIZE) << i;
    return matches;
}

INLINE ulong search(global const element *values, ulong count, global ulong *position)
{
    for (ulong next = get_group_id(0) * (ulong)GROUP_TILE + LOCAL_ITEM; next < count;
         next += get_num_groups(0) * (ulong)GROUP_TILE) {
        const uint matches = count - next >= GROUP_TILE
                                 ? matches_in_tile(values + next, 0, true)
                                 : matches_in_tile(values + next, count - next, false);
        if (matches)
            return next + lowest_bit(matches) * LOCAL_SIZE;
    }
    return NOWHERE;
}

#endif

KERNEL find_first(global const element *values, ulong first, ulong count, global ulong *position,
                  ulong position_at)
{
    position += position_at;
    open_position(position, count + GAP);
    report_position(position, search(values + first, count, position));
}
