/* ---- X25519 and X448, as RFC 7748 defines them ---- */

typedef struct {
    fp x, z;
} point;

typedef struct {
    point doubled, added; /* the last results of the ladder's two formulas */
    fp u;
} ladder;

#define WORK_BYTES (sizeof(ladder) + FP_BYTES)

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

/* Clamping fixes the scalar's top bit at 1 and its lowest COFACTOR_BITS at 0, so those bits are never read. */
OWN_FRAME static int multiply(uint8_t *output, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    ladder l;
    unsigned last = 1, bits = (unsigned)secret[(FP_BITS - 2) >> 3] << (7 - ((FP_BITS - 2) & 7));
    if (peer)
        decode(l.u, l.added.x, peer);
    else
        fp_mul_small(l.u, one, BASE_U);
    fp_copy(l.added.z, one);
    if (rng && fp_random(l.added.z, rng))
        return 1;
    fp_mul(l.added.x, l.added.z, l.u);
    FP(xdbl)(LIMBS_OF(&l.doubled), LIMBS_OF(&l.added));

    /* Each bit in turn comes to the top of a byte, since a small CPU has no shift by a variable. */
    for (unsigned i = FP_BITS - 2; i >= COFACTOR_BITS; i--, bits <<= 1) {
        unsigned bit;
        if ((i & 7) == 7)
            bits = secret[i >> 3];
        bit = bits >> 7 & 1;
        if (peer)
            FP(step)(LIMBS_OF(&l.doubled), LIMBS_OF(&l.added), l.u, bit ^ last);
        else
            FP(base_step)(LIMBS_OF(&l.doubled), LIMBS_OF(&l.added), bit ^ last);
        last = bit;
    }
    fp_cmov(l.doubled.x, l.added.x, last);
    fp_cmov(l.doubled.z, l.added.z, last);
    for (unsigned i = 0; i < COFACTOR_BITS; i++)
        FP(xdbl)(LIMBS_OF(&l.doubled), LIMBS_OF(&l.doubled));

    fp_inv(l.u, l.doubled.z);
    fp_mul(l.u, l.u, l.doubled.x);
    fp_to_bytes(output, l.u);
    return fp_is_zero(l.u);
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
    int failed = multiply(public_key, secret, NULL, rng);
    return CONCLUDE(public_key, FP_BYTES, failed, WORK_BYTES);
}
