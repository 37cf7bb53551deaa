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

/* A structure of elements, as the array that a formula takes. */
#define LIMBS_OF(structure) ((limb *)(structure))
#define CONST_LIMBS_OF(structure) ((const limb *)(structure))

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

#define CONCLUDE(output, size, failed, bytes) \
    FINISH(output, size, failed, (bytes) + LARGER(KERNEL_STACK, HELPER_STACK) + CHAIN_ALLOWANCE)
