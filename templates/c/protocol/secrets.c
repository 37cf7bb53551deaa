/* ---- How a function that takes a secret begins and ends ---- */

#if defined(__GNUC__) || defined(__clang__)
#define OWN_FRAME __attribute__((noinline))
#define MAYBE_UNUSED __attribute__((unused))
#elif defined(_MSC_VER)
#define OWN_FRAME __declspec(noinline)
#define MAYBE_UNUSED
#else
#define OWN_FRAME
#define MAYBE_UNUSED
#endif

/* Marks a value that comes from secrets but is safe to branch on. A checker of constant time defines it. */
#ifndef FPGEN_DECLASSIFY
#define FPGEN_DECLASSIFY(variable) ((void)0)
#endif

/* From here to the end of the block, AArch64's instructions take a time that does not depend on their data. */
#if defined(FPGEN_SET_DIT) && defined(__aarch64__)
#define DIT_REGISTER "s3_3_c4_c2_5" /* by number, which needs no -march */

static uint64_t set_dit(void)
{
    uint64_t before;
    /* The barriers keep later instructions from running ahead under the old setting. */
    __asm__ volatile("mrs %0, " DIT_REGISTER "\n\tmsr " DIT_REGISTER ", %1\n\tdsb nsh\n\tisb"
                     : "=&r"(before) : "r"((uint64_t)1 << 24) : "memory");
    return before;
}

static void restore_dit(const uint64_t *before)
{
    __asm__ volatile("msr " DIT_REGISTER ", %0" : : "r"(*before) : "memory");
}

#define WITH_DIT MAYBE_UNUSED __attribute__((cleanup(restore_dit))) const uint64_t dit_before = set_dit()
#else
#define WITH_DIT (void)0
#endif

/*
 * Stack for saved registers and scalars: in the two or three frames above a kernel, and besides in the longer chain of
 * calls to a helper. It is ample where RAM is, and more for unoptimized code.
 */
#ifdef __OPTIMIZE__
#define FRAME_ALLOWANCE ((sizeof(size_t) > 4 ? 96 : 40) * sizeof(size_t))
#define CHAIN_ALLOWANCE ((sizeof(size_t) > 4 ? 160 : 56) * sizeof(size_t))
#else
#define FRAME_ALLOWANCE ((sizeof(size_t) > 4 ? 192 : 96) * sizeof(size_t))
#define CHAIN_ALLOWANCE FRAME_ALLOWANCE
#endif

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Zeroes the output if `failed` is 1, without a branch. */
OWN_FRAME static void zero_on_failure(volatile uint8_t *output, unsigned size, int failed)
{
    volatile uint8_t keep = (uint8_t)(failed - 1);
    for (unsigned i = 0; i < size; i++)
        output[i] &= keep;
}

/*
 * How a function that took a secret ends. Its work must have been in an OWN_FRAME function, or that stays above what
 * is wiped: `bytes` for the work's arrays and its deepest call, and an allowance for the frames round them.
 */
#define FINISH(output, size, failed, bytes) \
    (zero_on_failure(output, size, failed), WIPE_OWN_FRAME(), FP(wipe_stack)((bytes) + FRAME_ALLOWANCE), (failed))

#ifdef __OPTIMIZE__
#define WIPE_OWN_FRAME() (void)0
#else
/* Unoptimized, wipe_stack's own frame has padding, which it cannot overwrite. */
#define WIPE_OWN_FRAME wipe_frame
OWN_FRAME static void wipe_frame(void)
{
    volatile size_t area[32];
    for (area[0] = 31; area[0] > 0; area[0]--)
        area[area[0]] = 0;
}
#endif
