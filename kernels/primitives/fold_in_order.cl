/* The left fold by evaluate(a, b), on one work-item. */
#include "primitives/element.cl"

#define LOADED_AT_ONCE 32

KERNEL fold_in_order(global const element *values, ulong first, ulong count, global element *result,
                     ulong result_at, element folded)
{
    if (ITEM != 0)
        return;
    const ulong end = first + count;
    for (; first + LOADED_AT_ONCE <= end; first += LOADED_AT_ONCE) {
        element loaded[LOADED_AT_ONCE];
        PREFETCH(values + LESSER(first + 32 * LOADED_AT_ONCE, end - 1));
        UNROLLED
        for (uint i = 0; i < LOADED_AT_ONCE; i++)
            loaded[i] = values[first + i];
        UNROLLED
        for (uint i = 0; i < LOADED_AT_ONCE; i++)
            folded = evaluate(folded, loaded[i]);
    }
    for (; first < end; first++)
        folded = evaluate(folded, values[first]);
    result[result_at] = folded;
}
