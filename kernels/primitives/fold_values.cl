/* Reducing by evaluate(a, b), in any order. */
#include "primitives/element.cl"

typedef element partial;
typedef element answer;

#define start(value, index) (value)
#define extend(folded, value, index) evaluate(folded, value)
#define join evaluate
#define finish(folded, initial, has_initial) ((has_initial) ? evaluate(initial, folded) : (folded))

/* Independent chains, enough for a few vectors. */
#define CHAINS (CPU_KERNELS ? 64 : 1)

#if X86
#define VECTORISED _Pragma("clang loop vectorize(enable) unroll(disable)")
#else
#define VECTORISED
#endif

INLINE partial fold_run(global const element *values, ulong first, ulong end)
{
    element folded = values[first++];
    if (end - first >= CHAINS) {
        element chains[CHAINS];
        for (uint i = 0; i < CHAINS; i++)
            chains[i] = values[first + i];
        for (first += CHAINS; first + CHAINS <= end; first += CHAINS) {
            VECTORISED
            for (uint i = 0; i < CHAINS; i++)
                chains[i] = evaluate(chains[i], values[first + i]);
        }
        ROLLED
        for (uint i = 0; i < CHAINS; i++)
            folded = evaluate(folded, chains[i]);
    }
    ROLLED
    for (; first < end; first++)
        folded = evaluate(folded, values[first]);
    return folded;
}

#include "primitives/fold.cl"
