/* The canonical distance of docs/guarantees.md. reference.c includes this once per precision, with
 * REAL, FMA, NAME(), TINY, TINY_SHIFT and INFINITE_SHIFT defined. */

/* Rescaling before and after the subtraction; a factor of 1 changes nothing. */
typedef struct {
    const REAL *x;
    const REAL *c;
    size_t features;
    REAL before;
    REAL after;
} NAME(pair);

static inline REAL NAME(chain_step)(const NAME(pair) * pair, size_t j, REAL sum)
{
    const REAL difference = (pair->x[j] * pair->before - pair->c[j] * pair->before) * pair->after;
    return FMA(difference, difference, sum);
}

/* Adds to each lane its sum over the `span` features from `first` on. */
WITH_HARDWARE_FMA static void NAME(add_span)(const NAME(pair) * pair, size_t first, size_t span,
                                             REAL *lanes)
{
    const size_t end = first + span < pair->features ? first + span : pair->features;
    REAL sums[LANES] = {};
    if (span == CHAIN_SPAN) {
        size_t j = first;
        for (; j + LANES <= end; j += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                sums[lane] = NAME(chain_step)(pair, j + lane, sums[lane]);
        for (; j < end; j++)
            sums[j % LANES] = NAME(chain_step)(pair, j, sums[j % LANES]);
    } else {
        for (size_t j = first; j < end; j += span / 16)
            NAME(add_span)(pair, j, span / 16, sums);
    }
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] += sums[lane];
}

WITH_HARDWARE_FMA static REAL NAME(sum_of_squares)(NAME(pair) pair)
{
    if (pair.features <= LANES) {
        REAL sum = 0;
        for (size_t j = 0; j < pair.features; j++)
            sum = NAME(chain_step)(&pair, j, sum);
        return sum;
    }
    size_t span = CHAIN_SPAN;
    while (span < pair.features)
        span *= 16;
    REAL lanes[LANES] = {};
    NAME(add_span)(&pair, 0, span, lanes);
    for (size_t step = 1; step < LANES; step *= 2)
        for (size_t lane = 0; lane < LANES; lane += 2 * step)
            lanes[lane] += lanes[lane + step];
    return lanes[0];
}

static distance NAME(distance)(const REAL *x, const REAL *c, size_t features)
{
    NAME(pair) pair = {x, c, features, 1, 1};
    const REAL plain = NAME(sum_of_squares)(pair);
    if (plain < TINY) {
        pair.after = (REAL)ldexp(1, TINY_SHIFT);
        return (distance){NAME(sum_of_squares)(pair), -2 * TINY_SHIFT};
    }
    if (isinf(plain)) {
        pair.before = (REAL)ldexp(1, -INFINITE_SHIFT);
        return (distance){NAME(sum_of_squares)(pair), 2 * INFINITE_SHIFT};
    }
    return (distance){plain, 0};
}

#undef REAL
#undef FMA
#undef NAME
#undef TINY
#undef TINY_SHIFT
#undef INFINITE_SHIFT
