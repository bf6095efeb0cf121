/* What every kernel file starts from.
 *
 * The host defines LOCAL_SIZE and the target: CPU_KERNELS (a few work-items with long vectors, not
 * many in groups), FLOAT_LANES, PORTABLE, TENSOR_CORES and HAS_VNNI. Kernels loop over their tasks,
 * so that any global size is correct. If LOOPS, the program is engine/loop_cpu.cl, which takes
 * other files' functions without their kernels. */
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define KERNEL kernel __attribute__((reqd_work_group_size(LOCAL_SIZE, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
/* PoCL compiles three copies of a kernel's own body, and one of such a function, unless that asks
 * which work-item it is. */
#define OUT_OF_LINE static __attribute__((noinline))
#if CPU_KERNELS
#define CPU_OUT_OF_LINE OUT_OF_LINE
/* For a loop that takes longer to compile into vectors than it would ever save. */
#define CPU_ROLLED ROLLED
#else
#define CPU_OUT_OF_LINE INLINE
#define CPU_ROLLED
#endif
/* PoCL takes longer over a kernel that has barriers. */
#if LOCAL_SIZE == 1
#undef barrier
#define barrier(fences) ((void)0)
#endif
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

/* VECTOR(float, n) is floatn, and plain float for n = 1. It serves as_float too. */
#define VECTOR(name, lanes) JOIN(name, JOIN(SUFFIX_, lanes))
#define SUFFIX_1
#define SUFFIX_2 2
#define SUFFIX_4 4
#define SUFFIX_8 8
#define SUFFIX_16 16

/* Unaligned access and conversion, for 1 lane too. */
#define LOAD_1(offset, pointer) ((void)0, (pointer)[offset]) /* drops the address space */
#define LOAD_2 vload2
#define LOAD_4 vload4
#define LOAD_8 vload8
#define LOAD_16 vload16
#define STORE_1(value, offset, pointer) ((pointer)[offset] = (value))
#define STORE_2 vstore2
#define STORE_4 vstore4
#define STORE_8 vstore8
#define STORE_16 vstore16

#if CPU_KERNELS && !PORTABLE && defined(__clang__)
/* PoCL's own functions go an element at a time, and are seldom put together again. */
#define LOAD(lanes, pointer)                                                                       \
    ({                                                                                             \
        __typeof__(JOIN(LOAD_, lanes)(0, pointer)) loaded;                                         \
        __builtin_memcpy(&loaded, pointer, lanes * sizeof *(pointer));                             \
        loaded;                                                                                    \
    })
#define STORE(lanes, value, pointer)                                                               \
    ({                                                                                             \
        const __typeof__(value) stored = value;                                                    \
        __builtin_memcpy(pointer, &stored, lanes * sizeof *(pointer));                             \
    })
#define CONVERT(type, lanes, value) __builtin_convertvector(value, VECTOR(type, lanes))
#else
#define LOAD(lanes, pointer) JOIN(LOAD_, lanes)(0, pointer)
#define STORE(lanes, value, pointer) JOIN(STORE_, lanes)(value, 0, pointer)
#define CONVERT(type, lanes, value) VECTOR(JOIN(convert_, type), lanes)(value)
#endif

/* Folds a vector's lanes as a binary tree, with `join` a macro or function of two values. */
#define FOLD(lanes, join, v) JOIN(FOLD_, lanes)(join, v)
#define FOLD_1(join, v) (v)
#define FOLD_2(join, v) join((v).s0, (v).s1)
#define FOLD_4(join, v) FOLD_2(join, join((v).lo, (v).hi))
#define FOLD_8(join, v) FOLD_4(join, join((v).lo, (v).hi))
#define FOLD_16(join, v) FOLD_8(join, join((v).lo, (v).hi))
#define ADD(a, b) ((a) + (b))
#define OR(a, b) ((a) | (b))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

#define DIVIDE_UP(value, step) (((value) + (step) - 1) / (step))

#if CPU_KERNELS && !PORTABLE && defined(__SSE2__) && defined(__clang__)
#define X86 1
#else
#define X86 0
#endif

#if X86
#define PREFETCH(pointer) __builtin_prefetch((const void *)(size_t)(pointer))
#elif TENSOR_CORES
#define PREFETCH(pointer) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(pointer))
#else
#define PREFETCH(pointer)
#endif

/* NVIDIA's warps stay split after a long branch unless told to meet, and can wait for themselves
 * alone. Other GPUs meet unasked, and have only the group's barrier. */
#if TENSOR_CORES
#define CONVERGE() __asm__ volatile("bar.warp.sync -1;" ::: "memory")
#define WARP_BARRIER() CONVERGE()
/* A bit for each lane whose value is not 0. */
INLINE uint any_in_warp(uint value)
{
    uint lanes;
    __asm__ volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; }"
                     : "=r"(lanes)
                     : "r"(value));
    return lanes;
}
#else
#define CONVERGE()
#define any_in_warp(value) (value)
#define WARP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#endif

/* Doubles that a work-item handles at once. */
#if CPU_KERNELS
#define DOUBLE_LANES 8
#else
#define DOUBLE_LANES 1
#endif

/* KMCL_ROW_BLOCK: per-row arrays are padded to a multiple of it. */
#define ROW_BLOCK 128

#define ITEM ((uint)get_global_id(0))
#define ITEMS ((uint)get_global_size(0))
#define LOCAL_ITEM (LOCAL_SIZE == 1 ? 0 : (uint)get_local_id(0))

#if X86
#define lowest_bit(bits) ((uint)__builtin_ctzl(bits))
#else
#define lowest_bit(bits) (8 * (uint)sizeof(bits) - 1 - (uint)clz((bits) & -(bits)))
#endif
#define FOR_BITS(bit, bits)                                                                        \
    for (ulong bits_left = (bits), bit; bits_left && (bit = lowest_bit(bits_left), true);          \
         bits_left &= bits_left - 1)

/* `bytes` is a constant. */
#define PREFETCH_FOR_GROUP(start, bytes)                                                           \
    UNROLLED                                                                                       \
    for (uint line = 0; line < (bytes); line += LOCAL_SIZE * 128)                                  \
        if (line + LOCAL_ITEM * 128 < (bytes))                                                     \
    PREFETCH((global const char *)(start) + line + LOCAL_ITEM * 128)

/* Brings a table into a compute unit's nearest cache. Work-items that went through it in step would
 * otherwise all wait for each of its lines in turn. */
INLINE void warm_for_group(global const void *table, uint bytes)
{
#if TENSOR_CORES
    /* A prefetch does not get that far; a copy to local memory does. */
    for (uint sector = 32 * LOCAL_ITEM; sector < bytes; sector += 32 * LOCAL_SIZE)
        __asm__ volatile(
            "{ .shared .align 4 .b32 unused; cp.async.ca.shared.global [unused], [%0], 4; }" ::"l"(
                (global const char *)table + sector));
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* A float's bits, changed to rise with it. */
INLINE uint rising_bits(float value)
{
    return as_uint(value) ^ (as_int(value) >> 31 | 0x80000000);
}

/* For -1022 <= exponent <= 1023. */
INLINE double power_of_two(int exponent)
{
    return as_double((ulong)(exponent + 1023) << 52);
}

/* The tasks of one of `workers`: runs of `length`, `stride` apart. A CPU thread takes long runs so
 * that it streams, but several, so that an uneven stretch of the data is shared. */
typedef struct {
    uint first;
    uint length;
    uint stride;
} share;

INLINE share share_of(uint tasks, uint worker, uint workers, uint longest_run)
{
    const uint length = CPU_KERNELS ? clamp(tasks / workers / 16, 1u, longest_run) : 1;
    return (share){worker * length, length, workers * length};
}

/* A part's tasks, as one run. */
INLINE share share_of_part(uint part, uint parts, uint tasks)
{
    const uint first = (ulong)part * tasks / parts;
    return (share){first, (ulong)(part + 1) * tasks / parts - first, tasks};
}

#if CPU_KERNELS
#define FOR_SHARE(task, tasks, mine)                                                               \
    for (uint run = (mine).first; run < (tasks); run += (mine).stride)                             \
        for (uint task = run, end = min(run + (mine).length, (uint)(tasks)); task < end; task++)
#else
#define FOR_SHARE(task, tasks, mine)                                                               \
    for (uint task = (mine).first; task < (tasks); task += (mine).stride)
#endif
