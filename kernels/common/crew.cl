/* A crew: the work-items of one launch on a CPU, going through phases together. A phase is cut into
 * parts. A member takes its own parts first and then those that others have not begun.
 *
 * OpenCL does not promise that work-groups run side by side, and nothing here needs it. A member
 * waits only for parts that another has begun, and leaves for good once its patience is spent.
 * Whoever finishes a phase goes on to the next, and does all of it if need be. A member that comes
 * late finds the earlier phases taken and finished, and passes through them.
 *
 * A PORTABLE crew has one member, since only a CPU's caches let groups see each other's writes. */
#include "common/base.cl"

/* Each has cache lines to itself, and starts at 0. */
typedef struct {
    volatile ulong value;
    ulong unused[15];
} crew_counter;

typedef struct {
    /* The parts finished in all phases; the members that have left; then for each member, a phase
     * over the number of that member's parts begun in it. */
    global crew_counter *counters;
    uint member, members;
    uint patience;
    uint phase, parts;
    uint passed_over; /* the members that have no part left in this phase */
    ulong parts_so_far;
    bool left;
} crew;

#define NO_PART UINT_MAX

#if PORTABLE
#define FENCE()
#else
#define FENCE() __atomic_thread_fence(__ATOMIC_ACQ_REL)
#endif

/* Some tens of cycles. Now and then it offers the core, which the awaited member may need. */
INLINE void spin(uint spins)
{
#if X86 && defined(__x86_64__) && defined(__linux__)
    long sched_yield = 24;
    if (spins % 256 == 255)
        __asm__ volatile("syscall" : "+a"(sched_yield) : : "rcx", "r11", "memory");
    __builtin_ia32_pause();
#else
    for (volatile uint i = 0; i < 16; i++)
        ;
#endif
}

INLINE uint claim_from(const crew *c, uint owner)
{
    const uint first = (ulong)owner * c->parts / c->members,
               end = (ulong)(owner + 1) * c->parts / c->members;
    volatile global ulong *begun = &c->counters[2 + owner].value;
    const ulong start = (ulong)c->phase << 32;
    while (first < end) {
        const ulong seen = *begun, taken = GREATER(seen, start) - start;
        if (taken >= end - first)
            break;
        if (atom_cmpxchg(begun, seen, start + taken + 1) == seen)
            return first + taken;
    }
    return NO_PART;
}

INLINE void await_phase(crew *c)
{
    for (uint spins = 0; !c->left && c->counters[0].value < c->parts_so_far; spins++) {
        c->left = spins == c->patience;
        if (c->left)
            atom_inc(&c->counters[1].value);
        spin(spins);
    }
    FENCE();
}

/* NO_PART once the phase is over, or the member has left. */
OUT_OF_LINE uint next_part(crew *c, bool finished_one)
{
    FENCE();
    if (finished_one)
        atom_inc(&c->counters[0].value);
    for (; !c->left && c->passed_over < c->members; c->passed_over++) {
        const uint part = claim_from(c, (c->member + c->passed_over) % c->members);
        if (part != NO_PART)
            return part;
    }
    await_phase(c);
    return NO_PART;
}

INLINE uint first_part(crew *c, uint parts)
{
    c->phase++;
    c->parts = parts;
    c->passed_over = 0;
    c->parts_so_far += parts;
    return next_part(c, false);
}

/* One phase. All members have to go through the same ones, until they leave. */
#define FOR_PARTS(part, parts, c)                                                                  \
    for (uint part = first_part(c, parts); part != NO_PART; part = next_part(c, true))

/* Once it is not, a new launch does better. Members need not agree on this. */
INLINE bool is_whole(const crew *c)
{
    return c->counters[1].value == 0;
}
