/* Folding an array into one answer, for the file included before, which defines the types `partial`
 * and `answer` and these functions:
 *
 *   start(value, index)            the partial of one element
 *   extend(partial, value, index)  adds a later element
 *   join(partial, partial)
 *   fold_run(values, first, end)   the partial of at least one element, on one work-item
 *   finish(partial, initial, has_initial)
 *
 * No identity is needed. A kernel writes partials if it is given a place for them, and otherwise
 * has only one, from which it makes the answer. */
#define OUTPUT_PARAMETERS                                                                          \
    global partial *partials, global answer *result, ulong result_at, element initial,             \
        uint has_initial

#define DELIVER(place, folded)                                                                     \
    if (partials)                                                                                  \
        partials[place] = folded;                                                                  \
    else                                                                                           \
        result[result_at] = finish(folded, initial, has_initial)

/* A work-item owns a block of `length`. */
KERNEL fold_blocks(global const element *values, ulong first, ulong count, ulong length,
                   OUTPUT_PARAMETERS)
{
    const ulong blocks = DIVIDE_UP(count, length);
    const ulong each = DIVIDE_UP(blocks, ITEMS);
    for (ulong block = ITEM * each; block < LESSER(blocks, (ITEM + 1) * each); block++) {
        const partial folded =
            fold_run(values + first, block * length, LESSER(count, (block + 1) * length));
        DELIVER(block, folded);
    }
}

#if CPU_KERNELS

KERNEL fold_partials(global const partial *parts, uint count, OUTPUT_PARAMETERS)
{
    partial folded = parts[0];
    for (uint i = 1; i < count; i++)
        folded = join(folded, parts[i]);
    DELIVER(0, folded);
}

#else

#define BRANCHES 16

/* A tree of two levels over the first `active` work-items. Work-item 0 gets the result. */
INLINE partial fold_group(partial mine, uint active, local partial *shared)
{
    shared[LOCAL_ITEM] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ITEM < BRANCHES) {
        for (uint i = LOCAL_ITEM + BRANCHES; i < active; i += BRANCHES)
            mine = join(mine, shared[i]);
        shared[LOCAL_ITEM] = mine;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 1; LOCAL_ITEM == 0 && i < LESSER(active, BRANCHES); i++)
        mine = join(mine, shared[i]);
    return mine;
}

/* Adds a work-item's elements of one tile: those from `next` on, but the first `skipped`. */
INLINE partial extend_by_tile(partial mine, global const element *values, ulong next, ulong count,
                              uint skipped, bool whole)
{
    element loaded[LOADS_PER_ITEM];
    UNROLLED
    for (uint i = skipped; i < LOADS_PER_ITEM; i++)
        loaded[i] = whole || next + i * LOCAL_SIZE < count ? values[next + i * LOCAL_SIZE] : 0;
    UNROLLED
    for (uint i = skipped; i < LOADS_PER_ITEM; i++)
        if (whole || next + i * LOCAL_SIZE < count)
            mine = extend(mine, loaded[i], next + i * LOCAL_SIZE);
    return mine;
}

/* There are no more groups than tiles. */
KERNEL fold_tiles(global const element *values, ulong first, ulong count, OUTPUT_PARAMETERS)
{
    local partial shared[LOCAL_SIZE];
    values += first;
    const ulong own_tile = get_group_id(0) * (ulong)GROUP_TILE;
    const ulong stride = get_num_groups(0) * (ulong)GROUP_TILE;
    ulong next = own_tile + LOCAL_ITEM;
    partial mine = start(values[LESSER(next, count - 1)], next);
    mine = extend_by_tile(mine, values, next, count, 1, false);
    for (next += stride; next + GROUP_TILE < count; next += stride)
        mine = extend_by_tile(mine, values, next, count, 0, true);
    mine = extend_by_tile(mine, values, next, count, 0, false);
    mine = fold_group(mine, LESSER(count - own_tile, LOCAL_SIZE), shared);
    if (LOCAL_ITEM == 0) {
        DELIVER(get_group_id(0), mine);
    }
}

/* On one group. */
KERNEL fold_partials(global const partial *parts, uint count, OUTPUT_PARAMETERS)
{
    local partial shared[LOCAL_SIZE];
    partial mine = parts[LESSER(LOCAL_ITEM, count - 1)];
    for (uint i = LOCAL_ITEM + LOCAL_SIZE; i < count; i += LOCAL_SIZE)
        mine = join(mine, parts[i]);
    mine = fold_group(mine, LESSER(count, LOCAL_SIZE), shared);
    if (LOCAL_ITEM == 0) {
        DELIVER(0, mine);
    }
}

#endif
