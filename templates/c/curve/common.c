/* ---- The two fields, under short names, and what every model needs ---- */

typedef FP(limb) limb;
typedef limb fp[LIMBS];
typedef SCALAR(limb) scalar_limb;
typedef scalar_limb scalar[SCALAR_LIMBS];

/* A projective point, as the programs take it. */
typedef limb point[COORDINATES * LIMBS];
#define X(p) (p)
#define Y(p) ((p) + LIMBS)
#define Z(p) ((p) + (COORDINATES > 2 ? 2 : 1) * LIMBS)
#define T(p) ((p) + 3 * LIMBS)

/* The bits of a number's top byte that lie below this many bits. */
#define TOP_MASK(bits) (0xFF >> (7 - ((bits) - 1) % 8))

/* The volatile keeps the loop from becoming a call to the compiler's runtime library. */
MAYBE_UNUSED static void copy_bytes(volatile uint8_t *to, const uint8_t *from, size_t n)
{
    while (n-- > 0)
        *to++ = *from++;
}

static int draw_bytes(uint8_t *bytes, size_t n, const fpgen_rng *rng)
{
    return !rng || !rng->fill || rng->fill(rng->ctx, bytes, n) != 0;
}

/* With an rng, scales the coordinates by a random element, which is not zero whatever the source gives. */
OWN_FRAME static int randomize(limb *p, const fpgen_rng *rng)
{
    uint8_t bytes[FP_BYTES];
    fp factor;
    if (!rng)
        return 0;
    if (draw_bytes(bytes, FP_BYTES, rng))
        return 1;
    bytes[0] &= TOP_MASK(FP_BITS) >> 1;
    bytes[FP_BYTES - 1] |= 1;
    (void)FP(from_be_bytes)(factor, bytes);
    for (const limb *const end = p + COORDINATES * LIMBS; p != end; p += LIMBS)
        FP(mul)(p, p, factor);
    return 0;
}

/* Leaves the affine coordinates in X and Y. Returns 1 if there are none. */
static int make_affine(limb *p)
{
    FP(inv)(Z(p), Z(p));
    FP(mul)(X(p), X(p), Z(p));
#if COORDINATES > 2
    FP(mul)(Y(p), Y(p), Z(p));
#endif
    return FP(is_zero)(Z(p));
}

#ifdef CLEARED_BITS
/* As RFC 7748 and RFC 8032 do: makes k a multiple of the cofactor's power of two, and as long as p. */
static void clamp(volatile uint8_t *k)
{
    for (unsigned i = 0; i != CLEARED_BITS / 8; i++)
        k[i] = 0;
    k[CLEARED_BITS / 8] &= (0xFF << (CLEARED_BITS % 8)) & 0xFF;
    k[FP_BYTES - 1] &= TOP_MASK(FP_BITS);
    k[FP_BYTES - 1] |= 1 << ((FP_BITS - 1) % 8);
}
#endif

/* The stack below a function's arrays: that of a program, or of the C that it calls. */
#define BELOW(program_stack) LARGER(program_stack, HELPER_STACK + CHAIN_ALLOWANCE)
