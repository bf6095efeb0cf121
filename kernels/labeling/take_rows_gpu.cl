/* Hands a group's rows to the scorer (see scores_gpu.cl), and fetches those of its next turn. */

#define GROUPS_STRIDE ((uint)get_num_groups(0) * GROUP_ROWS)
#define FOR_GROUP_ROWS(start, count)                                                               \
    for (uint start = get_group_id(0) * GROUP_ROWS; start < (count); start += GROUPS_STRIDE)

INLINE void take_rows(scorer *s, global const half *sketches, global const float2 *extents,
                      uint start, uint count)
{
    if (start >= count)
        return;
    UNROLLED
    for (uint r = 0; r < MY_ROWS; r++)
        take_row(s, r, sketches + (size_t)min(start + my_row(r), count - 1) * SKETCH_PITCH);
    const uint next = start + GROUPS_STRIDE;
    if (SKETCH_PITCH <= 128 && next + GROUP_ROWS <= count) {
        PREFETCH_FOR_GROUP(sketches + (size_t)next * SKETCH_PITCH, GROUP_ROWS * SKETCH_PITCH * 2);
        PREFETCH_FOR_GROUP(extents + next, GROUP_ROWS * 8);
    }
}
