/* Scores (see scores_gpu.cl) by Hopper's wgmma instruction, which four warps issue together and
 * which runs while other warps look through their scores.
 *
 * The rows are its operand from registers. The centroids pass through a ring of STAGES slabs in
 * local memory, each with SLAB_STEPS steps of PANELS_AT_ONCE panels: the copy engine fills a slab,
 * its `full` barrier opens, and its `drained` barrier opens once every warp is done with it. A
 * panel is [8 coordinates][column][8 halves], the instruction's unswizzled layout.
 *
 * The OpenCL compiler refuses these instructions, so they pass through it as comments; see
 * src/runtime/hopper.h. */
#include "labeling/scores_gpu.cl"

#define HOPPER "//sm_90a "

#define SLABS (STEPS / SLAB_STEPS)
#define STEP_BYTES (PANEL * 4 * (uint)sizeof(fragment))
#define PIECE_BYTES (SLAB_STEPS * STEP_BYTES)
#define SLAB_BYTES (PANELS_AT_ONCE * PIECE_BYTES)
/* A slab is refilled this many slabs after its use, so that the refill seldom waits. */
#define LAG 2

typedef struct {
    global const char *panels;
    global const float4 *biases;
    uint ring, barriers; /* addresses in local memory */
    uint slabs_per_pass;
    uint to_fetch; /* slabs not yet asked for */
    uint fetching; /* the next one's place in its pass */
    uint used;     /* slabs so far */
    global const fragment *sketch[MY_ROWS];
    fragment x[MY_ROWS][SLAB_STEPS];
} scorer;

#define FULL(s, slab) ((s)->barriers + (slab) % STAGES * 16)
#define DRAINED(s, slab) (FULL(s, slab) + 8)

INLINE void await(uint barrier_address, uint slab)
{
    __asm__ volatile(
        "{ .reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], "
        "%1; @!open bra again; }" ::"r"(barrier_address),
        "r"(slab / STAGES % 2)
        : "memory");
}

/* By the group's first work-item. */
INLINE void fetch(scorer *s, uint slab)
{
    if (s->to_fetch == 0)
        return;
    if (slab >= STAGES)
        await(DRAINED(s, slab), slab - STAGES);
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(FULL(s, slab)),
                     "r"(SLAB_BYTES)
                     : "memory");
    const size_t first_piece = s->fetching / SLABS * PANELS_AT_ONCE * SLABS + s->fetching % SLABS;
    UNROLLED
    for (uint p = 0; p < PANELS_AT_ONCE; p++)
        __asm__ volatile(
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
            "[%0], [%1], %2, [%3];" ::"r"(s->ring + slab % STAGES * SLAB_BYTES + p * PIECE_BYTES),
            "l"(s->panels + (first_piece + p * SLABS) * PIECE_BYTES), "r"(PIECE_BYTES),
            "r"(FULL(s, slab))
            : "memory");
    s->to_fetch--;
    s->fetching = s->fetching + 1 == s->slabs_per_pass ? 0 : s->fetching + 1;
}

INLINE void start_ring(scorer *s, uint passes)
{
    s->to_fetch = passes * s->slabs_per_pass;
    if (LOCAL_ITEM == 0) {
        for (uint stage = 0; stage < STAGES; stage++)
            __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                             "mbarrier.init.shared::cta.b64 [%1], %2;" ::"r"(FULL(s, stage)),
                             "r"(DRAINED(s, stage)), "r"(LOCAL_SIZE / 32)
                             : "memory");
        __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
        for (uint slab = 0; slab < STAGES - LAG; slab++)
            fetch(s, slab);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#define OPEN_SCORER(name, panels, biases, panel_count, passes)                                     \
    local uint16 ring[STAGES * SLAB_BYTES / 64] __attribute__((aligned(128)));                     \
    local ulong ring_barriers[2 * STAGES];                                                         \
    scorer name = {(global const char *)panels, biases, (uint)(size_t)ring,                        \
                   (uint)(size_t)ring_barriers, panel_count / PANELS_AT_ONCE * SLABS};             \
    start_ring(&name, passes)

INLINE void take_row(scorer *s, uint r, global const half *sketch)
{
    s->sketch[r] = (global const fragment *)sketch + QUARTER;
    UNROLLED
    for (uint step = 0; step < SLAB_STEPS; step++)
        s->x[r][step] = negated(s->sketch[r][4 * step], step);
}

#define FOUR_SCORES(i) "+f"(upper[i]), "+f"(upper[i + 1]), "+f"(lower[i]), "+f"(lower[i + 1])
#define ALL_SCORES                                                                                 \
    FOUR_SCORES(0), FOUR_SCORES(2), FOUR_SCORES(4), FOUR_SCORES(6), FOUR_SCORES(8),                \
        FOUR_SCORES(10), FOUR_SCORES(12), FOUR_SCORES(14)

#define MULTIPLY(adds)                                                                             \
    __asm__ volatile(                                                                              \
        HOPPER "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "                               \
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "           \
               "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, "            \
               "%30, %31}, {%32, %33, %34, %35}, %36, " #adds ", 1, 1, 0;"                         \
        : ALL_SCORES                                                                               \
        : "r"(upper_row.x), "r"(lower_row.x), "r"(upper_row.y), "r"(lower_row.y), "l"(descriptor))

/* 16 coordinates of the panel at `address`. The descriptor also gives, in units of 16 bytes, the
 * distance to the next 8 coordinates and to the next 8 columns. */
INLINE void multiply(float *upper, float *lower, bool adds, uint2 upper_row, uint2 lower_row,
                     uint address)
{
    const ulong descriptor = upsample(8u, (address >> 4) + (PANEL << 16));
    if (adds)
        MULTIPLY(1);
    else
        MULTIPLY(0);
}

/* Keeps the compiler from moving any use of the scores across this point. */
INLINE void pin(panel_scores scores)
{
    UNROLLED
    for (uint i = 0; i < PANELS_AT_ONCE * MY_ROWS; i += 2) {
        float *upper = scores[i / MY_ROWS][i % MY_ROWS], *lower = upper + MY_COLUMNS;
        __asm__ volatile("" : ALL_SCORES);
    }
}

INLINE void multiply_slab(const scorer *s, panel_scores scores)
{
    const uint slab = s->ring + s->used % STAGES * SLAB_BYTES;
    pin(scores);
    __asm__ volatile(HOPPER "wgmma.fence.sync.aligned;" ::: "memory");
    UNROLLED
    for (uint i = 0; i < SLAB_STEPS * PANELS_AT_ONCE * ROW_TILES; i++) {
        const uint r = i % ROW_TILES * 2, p = i / ROW_TILES % PANELS_AT_ONCE;
        const uint step = i / ROW_TILES / PANELS_AT_ONCE;
        const uint address = slab + p * PIECE_BYTES + step * STEP_BYTES;
        const fragment upper = s->x[r][step], lower = s->x[r + 1][step];
        multiply(scores[p][r], scores[p][r + 1], !BIAS_CARRIED || step > 0, upper.xy, lower.xy,
                 address);
#if SKETCH_PITCH > 16
        multiply(scores[p][r], scores[p][r + 1], true, upper.zw, lower.zw,
                 address + STEP_BYTES / 2);
#endif
    }
    __asm__ volatile(HOPPER "wgmma.commit_group.sync.aligned;" ::: "memory");
    __asm__ volatile(HOPPER "wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(scores);
}

INLINE void score_panels(scorer *s, uint first, panel_scores scores)
{
    UNROLLED
    for (uint i = 0; !BIAS_CARRIED && i < PANELS_AT_ONCE * MY_COLUMNS / 2; i++) {
        const uint p = i / (MY_COLUMNS / 2), pair = i % (MY_COLUMNS / 2);
        start_pair(BIAS(s->biases, first + p, pair), pair, scores[p]);
    }
    ROLLED
    for (uint slab = 0; slab < SLABS; slab++, s->used++) {
#if SLABS > 1
        /* The rows' next coordinates arrive while these are multiplied. */
        const uint ahead = slab + 1 < SLABS ? (slab + 1) * SLAB_STEPS : 0;
        fragment next[MY_ROWS * SLAB_STEPS];
        UNROLLED
        for (uint i = 0; i < MY_ROWS * SLAB_STEPS; i++)
            next[i] = s->sketch[i / SLAB_STEPS][4 * (ahead + i % SLAB_STEPS)];
#endif
        if (LOCAL_ITEM == 0)
            fetch(s, s->used + STAGES - LAG);
        await(FULL(s, s->used), s->used);
        CONVERGE();
        multiply_slab(s, scores);
        if (LANE == 0)
            __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(DRAINED(s, s->used))
                             : "memory");
#if SLABS > 1
        UNROLLED
        for (uint i = 0; i < MY_ROWS * SLAB_STEPS; i++)
            s->x[i / SLAB_STEPS][i % SLAB_STEPS] = negated(next[i], ahead + i % SLAB_STEPS);
#endif
    }
    finish_scores(s->biases, first, scores);
}
