/* ---- Keys and ECDH, after SEC 1 ---- */

/* A candidate for a secret or a nonce is in range about half the time, at worst. */
#define MOST_ATTEMPTS 250

/* k = the number in n big-endian bytes, in SCALAR_BYTES little-endian ones. */
static void reverse(volatile uint8_t *k, const uint8_t *bytes, size_t n)
{
    for (unsigned i = 0; i < SCALAR_BYTES; i++)
        k[i] = n > 0 ? bytes[--n] : 0;
}

/* Fails unless the big-endian number is from 1 to the order - 1. */
static int load_scalar(scalar_limb *r, const uint8_t *bytes)
{
    (void)SCALAR(from_be_bytes)(r, bytes); /* which gives 0 for a larger one */
    return SCALAR(is_zero)(r);
}

/* The same, into the little-endian bytes that a program takes. */
OWN_FRAME static int load_secret(uint8_t *k, const uint8_t *secret)
{
    scalar number;
    reverse(k, secret, SCALAR_BYTES);
    return load_scalar(number, secret);
}

/* r = x^3 + a*x + b */
static void right_side(limb *r, const limb *x)
{
    FP(sqr)(r, x);
    FP(add)(r, r, FP(curve_a));
    FP(mul)(r, r, x);
    FP(add)(r, r, FP(curve_b));
}

/* Section 3.2.2.1: fails unless these are the coordinates of a point of the generator's subgroup. */
static int validate(limb *p)
{
#ifdef CHECKED_MULTIPLE
    point t;
#else
    fp t;
#endif
    right_side(Z(p), X(p));
    FP(sqr)(t, Y(p));
    if (!FP(equal)(t, Z(p)))
        return 1;
    complete_point(p);
#ifdef CHECKED_MULTIPLE
    multiply_to_check(t, p); /* outside the subgroup an addition may give (0 : 0 : 0), which then stays */
    return !FP(is_zero)(Z(t)) || FP(is_zero)(Y(t));
#else
    return 0;
#endif
}

OWN_FRAME static int load_point(limb *p, const uint8_t *pub)
{
    return pub[0] != 4 || FP(from_be_bytes)(X(p), pub + 1) || FP(from_be_bytes)(Y(p), pub + 1 + FP_BYTES) || validate(p);
}

static int store_point(uint8_t *pub, limb *p)
{
    const int is_infinite = make_affine(p);
    pub[0] = 4;
    FP(to_be_bytes)(pub + 1, X(p));
    FP(to_be_bytes)(pub + 1 + FP_BYTES, Y(p));
    return is_infinite;
}

static void negate(limb *p)
{
    FP(neg)(Y(p), Y(p));
}

#define KEY_WORK (sizeof(point) + SCALAR_BYTES)

/* Section 3.2.1 */
OWN_FRAME static int compute_public(uint8_t *pub, const uint8_t *secret, const fpgen_rng *rng)
{
    point p;
    uint8_t k[SCALAR_BYTES];
    int failed = load_secret(k, secret);
    multiply_base(p, k);
    failed |= randomize(p, rng);
    return failed | store_point(pub, p);
}

int API(public)(uint8_t pub[PUBLIC_BYTES], const uint8_t secret[SECRET_BYTES], const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = compute_public(pub, secret, rng);
    return FINISH(pub, PUBLIC_BYTES, failed, KEY_WORK + BELOW(MUL_BASE_STACK));
}

/* Section 3.3.1 */
OWN_FRAME static int compute_shared(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    point p;
    uint8_t k[SCALAR_BYTES];
    int failed = load_secret(k, secret);
    if (load_point(p, peer) || randomize(p, rng))
        return 1;
    multiply(p, p, k);
    failed |= make_affine(p);
    FP(to_be_bytes)(shared, X(p));
    return failed;
}

int API(shared)(uint8_t shared[SHARED_BYTES], const uint8_t secret[SECRET_BYTES], const uint8_t peer[PUBLIC_BYTES],
                const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = compute_shared(shared, secret, peer, rng);
    return FINISH(shared, SHARED_BYTES, failed, KEY_WORK + BELOW(MUL_STACK));
}

/* By rejection, so that it is uniform. What is rejected says nothing of what is kept. */
OWN_FRAME static int draw_secret(uint8_t *secret, const fpgen_rng *rng)
{
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS && !draw_bytes(secret, SECRET_BYTES, rng); attempt++) {
        scalar number;
        int is_rejected;
        secret[0] &= TOP_MASK(SCALAR_BITS);
        is_rejected = load_scalar(number, secret);
        FPGEN_DECLASSIFY(is_rejected);
        if (!is_rejected)
            return 0;
    }
    return 1;
}

int API(keygen)(uint8_t pub[PUBLIC_BYTES], uint8_t secret[SECRET_BYTES], const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = draw_secret(secret, rng) ? 1 : compute_public(pub, secret, rng);
    zero_on_failure(secret, SECRET_BYTES, failed);
    return FINISH(pub, PUBLIC_BYTES, failed, KEY_WORK + BELOW(MUL_BASE_STACK));
}

/* Section 2.3.3 */
int API(compress)(uint8_t compressed[COMPRESSED_BYTES], const uint8_t pub[PUBLIC_BYTES])
{
    point p;
    const int failed = load_point(p, pub);
    if (!failed) {
        compressed[0] = (uint8_t)(2 + FP(is_odd)(Y(p)));
        FP(to_be_bytes)(compressed + 1, X(p));
    }
    zero_on_failure(compressed, COMPRESSED_BYTES, failed);
    return failed;
}

/* Section 2.3.4 */
int API(decompress)(uint8_t pub[PUBLIC_BYTES], const uint8_t compressed[COMPRESSED_BYTES])
{
    point p;
    int failed = (compressed[0] & 0xFE) != 2 || FP(from_be_bytes)(X(p), compressed + 1);
    if (!failed) {
        right_side(Y(p), X(p));
        failed = FP(sqrt)(Y(p), Y(p));
        if (compressed[0] == 3) /* that root is even */
            negate(p);
        failed = failed || validate(p);
        pub[0] = 4;
        FP(to_be_bytes)(pub + 1, X(p));
        FP(to_be_bytes)(pub + 1 + FP_BYTES, Y(p));
    }
    zero_on_failure(pub, PUBLIC_BYTES, failed);
    return failed;
}
