/* What an iteration reports; kmcl_record on the host. Several iterations are enqueued at once, and
 * each does its work only if the one before left nothing for the host to decide. */
#include "common/base.cl"

#define SHIFT_LIMIT (1UL << 40)

typedef struct {
    ulong moved; /* rows that changed cluster */
    ulong shift; /* within the tolerance if at most SHIFT_LIMIT */
    ulong empty; /* clusters with no mass */
} record;

/* Outside a fit there are no records. */
INLINE bool may_run(global const record *records, uint slot)
{
    global const record *last = records + slot - 1;
    return !records || (last->moved > 0 && last->shift > SHIFT_LIMIT && last->empty == 0);
}

/* Of doubles from 0 to 2^51, which AVX2 would convert one by one. A lane that is true is -1. */
#if CPU_KERNELS
#define TRUNCATED(lanes, x)                                                                        \
    (VECTOR(as_long, lanes)((x) + 0x1p52) - as_long(0x1p52) + ((x) + 0x1p52 - 0x1p52 > (x)))
#else
#define TRUNCATED(lanes, x) CONVERT(long, lanes, x)
#endif

/* Defines name(units, shift, shift_scale), which adds a vector's squared shifts in whole units, so
 * that they sum in any order. Past the limit it saturates. */
#define DEFINE_SHIFT_ADDER(name, lanes)                                                            \
    INLINE VECTOR(long, lanes)                                                                     \
        name(VECTOR(long, lanes) units, VECTOR(double, lanes) shift, double shift_scale)           \
    {                                                                                              \
        const VECTOR(double, lanes) zero = 0, most = SHIFT_LIMIT + 1;                              \
        const VECTOR(double, lanes) scaled = shift == 0 ? zero : shift * shift_scale;              \
        const VECTOR(double, lanes) square = LESSER(scaled * scaled, most);                        \
        return min(units + TRUNCATED(lanes, square), (VECTOR(long, lanes))(SHIFT_LIMIT + 1));      \
    }
