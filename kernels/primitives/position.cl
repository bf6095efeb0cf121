/* The lowest position that any work-item reports. */
#include "common/base.cl"

#define NOWHERE ULONG_MAX

/* By every work-item, first. A lone group saves the host a command by storing `none` itself. */
INLINE void open_position(global ulong *position, ulong none)
{
    if (position && ITEM == 0 && get_num_groups(0) == 1)
        *position = none;
    barrier(CLK_GLOBAL_MEM_FENCE);
}

#if defined(cl_khr_int64_extended_atomics) && !PORTABLE
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define HAS_ATOM_MIN
#endif

INLINE void report_position(global ulong *position, ulong found)
{
#ifdef HAS_ATOM_MIN
    if (found != NOWHERE)
        atom_min(position, found);
#else
    for (ulong expected = NOWHERE, seen; found < expected; expected = seen)
        if ((seen = atom_cmpxchg(position, expected, found)) == expected)
            break;
#endif
}
