/* ---- X25519 and X448, as RFC 7748 defines them ---- */

typedef struct {
    fp x, z;
} point;

#define WORK_BYTES (sizeof(point) + sizeof(fp) + FP_BYTES)

/* Any FP_BITS bits are a coordinate, even those of a number that is not below p. */
static void decode(limb *u, limb *scratch, const uint8_t *peer)
{
    uint8_t low[FP_BYTES];
    volatile uint8_t *to = low;
    for (unsigned i = 0; i < FP_BYTES; i++)
        to[i] = peer[i];
    low[FP_BYTES - 1] &= (1 << ((FP_BITS - 1) & 7)) - 1;
    (void)fp_from_bytes(u, low);
    fp_add(scratch, u, top_bit_value);
    fp_cmov(u, scratch, bit_at(peer, FP_BITS - 1));
}

/* Sets z to a random element, or to 1 if there is no source. Returns 1 if the source fails. */
static int draw_scale(limb *z, const fpgen_rng *rng)
{
    fp_copy(z, one);
    return rng && fp_random(z, rng);
}

static int encode(uint8_t *output, const limb *x)
{
    fp_to_bytes(output, x);
    return fp_is_zero(x);
}

OWN_FRAME static int multiply(uint8_t *output, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    point p;
    decode(p.x, p.z, peer);
    if (draw_scale(p.z, rng))
        return 1;
    FP(ladder)(p.x, LIMBS_OF(&p), secret);
    return encode(output, p.x);
}

/* It stands apart, so that a linker can drop the comb's table from a program that makes no keys. */
OWN_FRAME static int multiply_base(uint8_t *output, const uint8_t *secret, const fpgen_rng *rng)
{
#if HAS_COMB
    point p;
    fp scale;
    uint8_t clamped[FP_BYTES];
    volatile uint8_t *to = clamped;
    if (draw_scale(scale, rng))
        return 1;
    for (unsigned i = 0; i < FP_BYTES; i++)
        to[i] = secret[i];
    clamped[0] &= (uint8_t)(0xFF << COFACTOR_BITS);
    clamped[FP_BYTES - 1] |= 1 << ((FP_BITS - 1) & 7);
    FP(comb)(LIMBS_OF(&p), scale, clamped);
    fp_inv(p.z, p.z);
    fp_mul(p.x, p.x, p.z);
    return encode(output, p.x);
#else
    static const uint8_t base[FP_BYTES] = {BASE_U};
    return multiply(output, secret, base, rng);
#endif
}

int API(shared)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = peer ? multiply(shared, secret, peer, rng) : 1;
    return CONCLUDE(shared, FP_BYTES, failed, WORK_BYTES);
}

int API(public)(uint8_t *public_key, const uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = multiply_base(public_key, secret, rng);
    return CONCLUDE(public_key, FP_BYTES, failed, WORK_BYTES);
}
