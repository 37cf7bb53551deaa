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
#else
#define OWN_FRAME __declspec(noinline)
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

/* Zeroes the output if `failed` is 1, without a branch, and returns it. */
static int conclude(volatile uint8_t *output, unsigned size, int failed)
{
    volatile uint8_t keep = (uint8_t)(failed - 1);
    for (unsigned i = 0; i < size; i++)
        output[i] &= keep;
    return failed;
}

/*
 * Defines wipe_stack(), which overwrites what a call from the same function left behind: `bytes` of arrays,
 * and an allowance for the frames round them. The work must be in an OWN_FRAME function, or it stays above.
 */
#ifdef __OPTIMIZE__
#define DEFINE_WIPE_STACK(bytes) \
    OWN_FRAME static void wipe_stack(void) \
    { \
        size_t area[((bytes) + FRAME_ALLOWANCE) / sizeof(size_t)]; \
        volatile size_t *word = area + sizeof area / sizeof *area; \
        while (word != area) \
            *--word = 0; \
    }
#else
/* A separate counter would have padding beside it, which nothing would overwrite. */
#define DEFINE_WIPE_STACK(bytes) \
    OWN_FRAME static void wipe_stack(void) \
    { \
        volatile size_t area[((bytes) + FRAME_ALLOWANCE) / sizeof(size_t) & ~(size_t)3]; \
        for (area[0] = sizeof area / sizeof *area - 1; area[0] > 0; area[0]--) \
            area[area[0]] = 0; \
    }
#endif
