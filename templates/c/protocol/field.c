/* ---- The field, under short names, and what every protocol needs besides ---- */

typedef FP(limb) limb;
typedef limb fp[LIMBS];

#define fp_add FP(add)
#define fp_sub FP(sub)
#define fp_mul FP(mul)
#define fp_sqr FP(sqr)
#define fp_mul_small FP(mul_small)
#define fp_cswap FP(cswap)
#define fp_cmov FP(cmov)
#define fp_inv FP(inv)
#define fp_is_square FP(is_square)
#define fp_is_zero FP(is_zero)
#define fp_equal FP(equal)
#define fp_from_bytes FP(from_bytes)
#define fp_to_bytes FP(to_bytes)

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

/* Stack for saved registers and scalars: ample where RAM is, and more for unoptimized code. */
#ifdef __OPTIMIZE__
#define FRAME_ALLOWANCE ((sizeof(size_t) > 4 ? 256 : 96) * sizeof(size_t))
#else
#define FRAME_ALLOWANCE ((sizeof(size_t) > 4 ? 384 : 192) * sizeof(size_t))
#endif

/* A structure of elements, as the array that a formula takes. */
#define LIMBS_OF(structure) ((limb *)(structure))
#define CONST_LIMBS_OF(structure) ((const limb *)(structure))

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* The volatile keeps the loop from becoming a call to the compiler's runtime library. */
static void fp_copy(volatile limb *r, const limb *a)
{
    for (unsigned i = 0; i < LIMBS; i++)
        r[i] = a[i];
}

MAYBE_UNUSED static unsigned bit_at(const uint8_t *bytes, unsigned position)
{
    return (unsigned)bytes[position >> 3] >> (position & 7) & 1;
}

/* A random element that is not zero, whatever the source gives. Returns 1 if the source fails. */
static int fp_random(limb *r, const fpgen_rng *rng)
{
    int failed = !rng->fill || rng->fill(rng->ctx, (uint8_t *)r, sizeof(fp)) != 0;
    r[LIMBS - 1] &= BELOW_P_MASK;
    r[0] |= 1;
    return failed;
}

/* Zeroes the output if `failed` is 1, without a branch. */
OWN_FRAME static void zero_on_failure(volatile uint8_t *output, unsigned size, int failed)
{
    volatile uint8_t keep = (uint8_t)(failed - 1);
    for (unsigned i = 0; i < size; i++)
        output[i] &= keep;
}

/*
 * How a function that took a secret ends. Its work must have been in an OWN_FRAME function, or that stays above what
 * is wiped: the work's `bytes` of arrays, the field's deepest call, and an allowance for the frames round them.
 */
#define CONCLUDE(output, size, failed, bytes) \
    (zero_on_failure(output, size, failed), WIPE_OWN_FRAME(), \
     FP(wipe_stack)((bytes) + LARGER(KERNEL_STACK, HELPER_STACK) + FRAME_ALLOWANCE), (failed))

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
