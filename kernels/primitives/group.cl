/* Combining values across a work-group. Integer sums and maxima do not depend on the order. */
#include "common/base.cl"

/* Adds to a 64-bit counter kept as two words: 64-bit atomics on local memory are a retry loop on
 * most GPUs. The counter is right once every addition has finished. */
INLINE void local_add(local uint *low, local uint *high, ulong value)
{
    atomic_add(high, (uint)((value + atomic_add(low, (uint)value)) >> 32));
}

/* Every work-item of the group calls these. `scratch` is two words, used by nothing else. */
INLINE void group_add(global ulong *total, ulong value, local uint *scratch)
{
#if LOCAL_SIZE > 1
    if (LOCAL_ITEM == 0)
        scratch[0] = scratch[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    local_add(scratch, scratch + 1, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = LOCAL_ITEM == 0 ? upsample(scratch[1], scratch[0]) : 0;
#endif
    if (value)
        atom_add(total, value);
}

INLINE void group_max(global uint *largest, uint value, local uint *scratch)
{
#if LOCAL_SIZE > 1
    if (LOCAL_ITEM == 0)
        scratch[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(scratch, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = LOCAL_ITEM == 0 ? scratch[0] : 0;
#endif
    if (value)
        atomic_max(largest, value);
}
