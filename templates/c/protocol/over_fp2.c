/* ---- Curves are over F_p[i], with the real part first ---- */

typedef limb element[2 * LIMBS];

#define ELEMENT_BYTES (2 * FP_BYTES)
#define mul FP(fp2_mul)
#define sqr FP(fp2_sqr)

static inline void add(limb *r, const limb *a, const limb *b)
{
    fp_add(r, a, b);
    fp_add(r + LIMBS, a + LIMBS, b + LIMBS);
}

static inline void sub(limb *r, const limb *a, const limb *b)
{
    fp_sub(r, a, b);
    fp_sub(r + LIMBS, a + LIMBS, b + LIMBS);
}

static void copy(limb *r, const limb *a)
{
    fp_copy(r, a);
    fp_copy(r + LIMBS, a + LIMBS);
}

static void cswap(limb *a, limb *b, unsigned flag)
{
    fp_cswap(a, b, flag);
    fp_cswap(a + LIMBS, b + LIMBS, flag);
}

static int is_zero(const limb *a)
{
    return fp_is_zero(a) & fp_is_zero(a + LIMBS);
}

static void times_power_of_two(limb *a, unsigned exponent)
{
    for (; exponent > 0; exponent--)
        add(a, a, a);
}

/* The conjugate over the norm. Returns 1 if a is zero. */
OWN_FRAME static int invert(limb *a)
{
    fp norm, other;
    fp_mul(norm, a, a);
    fp_mul(other, a + LIMBS, a + LIMBS);
    fp_add(norm, norm, other);
    fp_inv(norm, norm);
    fp_mul(a, a, norm);
    fp_sub(other, one + LIMBS, norm); /* 1 has no imaginary part */
    fp_mul(a + LIMBS, a + LIMBS, other);
    return fp_is_zero(norm);
}

static int decode(limb *r, const uint8_t *bytes)
{
    return fp_from_bytes(r, bytes) | fp_from_bytes(r + LIMBS, bytes + FP_BYTES);
}

static void encode(uint8_t *bytes, const limb *a)
{
    fp_to_bytes(bytes, a);
    fp_to_bytes(bytes + FP_BYTES, a + LIMBS);
}
