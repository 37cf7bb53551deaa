/* ---- Key exchange on x alone, after section 5 of RFC 7748 ---- */

#define WORK (sizeof(point) + 2 * sizeof(fp) + BELOW(LARGER(MUL_STACK, MUL_BASE_STACK)))

/* With no peer, the generator. Fails if the result is 0, as it is for a point of small order. */
OWN_FRAME static int multiply(uint8_t *output, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    point p;
    fp u;
    uint8_t bytes[FP_BYTES];
    int failed;
    if (peer) { /* any FP_BITS bits are a coordinate, even those of a number that is not below p */
        copy_bytes(bytes, peer, FP_BYTES);
        bytes[FP_BYTES - 1] &= TOP_MASK(FP_BITS);
        FP(reduce_bytes)(u, bytes, FP_BYTES);
    }
    copy_bytes(bytes, secret, FP_BYTES);
    clamp(bytes);
#ifdef HAS_MUL_BASE
    if (peer)
        FP(curve_mul)(p, u, bytes);
    else
        FP(curve_mul_base)(p, bytes);
#else
    FP(curve_mul)(p, peer ? u : FP(curve_gx), bytes);
#endif
    failed = randomize(p, rng);
    (void)make_affine(p);
    FP(to_bytes)(output, X(p));
    return failed | FP(is_zero)(X(p));
}

int API(public)(uint8_t pub[PUBLIC_BYTES], const uint8_t secret[SECRET_BYTES], const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = multiply(pub, secret, NULL, rng);
    return FINISH(pub, PUBLIC_BYTES, failed, WORK);
}

int API(shared)(uint8_t shared[SHARED_BYTES], const uint8_t secret[SECRET_BYTES], const uint8_t peer[PUBLIC_BYTES],
                const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = peer ? multiply(shared, secret, peer, rng) : 1;
    return FINISH(shared, SHARED_BYTES, failed, WORK);
}

int API(keygen)(uint8_t pub[PUBLIC_BYTES], uint8_t secret[SECRET_BYTES], const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = draw_bytes(secret, SECRET_BYTES, rng) ? 1 : multiply(pub, secret, NULL, rng);
    zero_on_failure(secret, SECRET_BYTES, failed);
    return FINISH(pub, PUBLIC_BYTES, failed, WORK);
}
