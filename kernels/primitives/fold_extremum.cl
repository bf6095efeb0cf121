/* Finding the first element that no other comes before, by evaluate(a, b). */
#include "primitives/element.cl"

/* kmcl_find_extremum() leaves room for 16 bytes. */
typedef struct {
    element value;
    ulong index;
} partial;
typedef ulong answer;

#define start(value, index) ((partial){value, index})
#define finish(best, initial, has_initial) (best).index

INLINE bool precedes(element a, element b)
{
    return (a == a) & ((b != b) | evaluate(a, b));
}

INLINE partial extend(partial best, element value, ulong index)
{
    const bool better = precedes(value, best.value);
    return (partial){better ? value : best.value, better ? index : best.index};
}

INLINE partial join(partial a, partial b)
{
    return a.index < b.index ? extend(a, b.value, b.index) : extend(b, a.value, a.index);
}

INLINE partial extend_by_run(partial best, global const element *values, ulong first, ulong end)
{
    ROLLED
    for (ulong i = first; i < end; i++)
        best = extend(best, values[i], i);
    return best;
}

/* Most stretches hold nothing better. */
INLINE partial fold_run(global const element *values, ulong first, ulong end)
{
    partial best = {values[first], first};
    for (; CPU_KERNELS && first + TESTED_AT_ONCE <= end; first += TESTED_AT_ONCE) {
        element_bits better = 0;
        for (size_t i = 0; i < TESTED_AT_ONCE; i++)
            better |= precedes(values[first + i], best.value);
        if (better)
            best = extend_by_run(best, values, first, first + TESTED_AT_ONCE);
    }
    return extend_by_run(best, values, first, end);
}

#include "primitives/fold.cl"
