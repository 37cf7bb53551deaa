/* ---- Key exchange on the Kummer surface of Gaudry and Schost's curve ---- */

#define WRAPPED_BYTES (3 * FP_BYTES)

/* x/y, x/z and x/t */
typedef struct {
    fp y, z, t;
} wrapped;

#define WORK_BYTES (sizeof(wrapped) + 2 * sizeof(fp) + 2 * WRAPPED_BYTES)

/* The field's programs take a key negated. */
static int read_negated(limb *r, const uint8_t *bytes)
{
    int failed = fp_from_bytes(r, bytes);
    fp_sub(r, zero, r);
    return failed;
}

static int decode(wrapped *w, const uint8_t *bytes)
{
    int failed = read_negated(w->y, bytes);
    failed |= read_negated(w->z, bytes + FP_BYTES);
    return failed | read_negated(w->t, bytes + 2 * FP_BYTES);
}

/* Fails if the point had a zero coordinate, since it then has no wrapped form. */
static int encode(uint8_t *bytes, const wrapped *w)
{
    fp_to_bytes(bytes, w->y);
    fp_to_bytes(bytes + FP_BYTES, w->z);
    fp_to_bytes(bytes + 2 * FP_BYTES, w->t);
    return fp_is_zero(w->t);
}

OWN_FRAME static int multiply(uint8_t *output, const uint8_t *secret, const uint8_t *input, const fpgen_rng *rng)
{
    wrapped point;
    fp scales[2];
    if (decode(&point, input) || (input != base_point && !FP(is_key)(LIMBS_OF(&point))))
        return 1;
    fp_copy(scales[0], one);
    fp_copy(scales[1], one);
    if (rng && (fp_random(scales[0], rng) || fp_random(scales[1], rng)))
        return 1;
    FP(ladder)(LIMBS_OF(&point), LIMBS_OF(&point), LIMBS_OF(scales), secret);
    return encode(output, &point);
}

#ifdef FPGEN_FAULT_CHECK
/* A fault that strikes one of two computations makes them differ. */
OWN_FRAME static int multiply_twice(uint8_t *output, const uint8_t *secret, const uint8_t *input, const fpgen_rng *rng)
{
    uint8_t first[WRAPPED_BYTES];
    volatile unsigned differences = 0;
    int failed = multiply(first, secret, input, rng);
    failed |= multiply(output, secret, input, rng);
    for (unsigned i = 0; i < WRAPPED_BYTES; i++)
        differences |= (unsigned)(first[i] ^ output[i]);
    return failed | (int)((differences + 0xFF) >> 8);
}
#define compute multiply_twice
#else
#define compute multiply
#endif

int API(shared)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = compute(shared, secret, peer, rng);
    return CONCLUDE(shared, WRAPPED_BYTES, failed, WORK_BYTES);
}

int API(public)(uint8_t *public_key, const uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = compute(public_key, secret, base_point, rng);
    return CONCLUDE(public_key, WRAPPED_BYTES, failed, WORK_BYTES);
}
