/* ---- EdDSA, after RFC 8032. Its sections 5.1 and 5.2 number their parts alike. ---- */

static void negate(limb *p)
{
    FP(neg)(X(p), X(p));
    FP(neg)(T(p), T(p));
}

/* x = a square root of u / v. Fails if there is none. */
static int root_of_ratio(limb *x, const limb *u, const limb *v)
{
#ifdef HAS_ROOT_POWER
    fp check;
    FP(mul)(x, u, v);
    FP(curve_root)(x, x);
    FP(mul)(x, x, u);
    FP(sqr)(check, x);
    FP(mul)(check, check, v);
    if (FP(equal)(check, u))
        return 0;
#ifdef HAS_ROOT_OF_MINUS_ONE
    FP(mul)(x, x, FP(curve_i));
    FP(add)(check, check, u);
    return !FP(is_zero)(check);
#else
    return 1;
#endif
#else
    FP(inv)(x, v);
    FP(mul)(x, x, u);
    return FP(sqrt)(x, x);
#endif
}

/* Part 3. Only the one encoding that store_point gives is taken. */
OWN_FRAME static int load_point(limb *p, const uint8_t *encoding)
{
    uint8_t y[PUBLIC_BYTES];
    const int is_odd = encoding[PUBLIC_BYTES - 1] >> 7;
    limb *const u = Z(p), *const v = T(p);
    copy_bytes(y, encoding, PUBLIC_BYTES);
    y[PUBLIC_BYTES - 1] &= 0x7F;
    if ((PUBLIC_BYTES > FP_BYTES && y[PUBLIC_BYTES - 1]) || FP(from_bytes)(Y(p), y))
        return 1;
    FP(sqr)(u, Y(p));
    FP(mul)(v, u, FP(curve_d));
    FP(sub)(v, v, FP(curve_a));
    FP(sub)(u, u, FP(one));
    if (root_of_ratio(X(p), u, v) || (is_odd && FP(is_zero)(X(p))))
        return 1;
    if (FP(is_odd)(X(p)) != is_odd)
        FP(neg)(X(p), X(p));
    complete_point(p);
    return 0;
}

/* Part 2. Only a point that was zeroed by a failure fails. */
static int store_point(uint8_t *encoding, limb *p)
{
    const int failed = make_affine(p);
    encoding[PUBLIC_BYTES - 1] = 0;
    FP(to_bytes)(encoding, Y(p));
    encoding[PUBLIC_BYTES - 1] |= (uint8_t)(FP(is_odd)(X(p)) << 7);
    return failed;
}

/* Part 5, steps 1 and 2. The digest's second half is the prefix. */
static void expand(scalar_limb *s, uint8_t *digest, const uint8_t *seed)
{
    fpgen_piece piece;
    piece.data = seed, piece.size = SEED_BYTES;
    HASH(digest, DIGEST_BYTES, &piece, 1);
    clamp(digest);
    SCALAR(reduce_bytes)(s, digest, FP_BYTES);
}

/* r = the hash of the domain, of one or two encodings, and of the message. */
OWN_FRAME static void hash_to_scalar(scalar_limb *r, const uint8_t *first, const uint8_t *second, const uint8_t *message,
                                     size_t n)
{
    static const uint8_t domain[] = HASH_DOMAIN;
    uint8_t digest[DIGEST_BYTES];
    fpgen_piece pieces[4];
    pieces[0].data = domain, pieces[0].size = sizeof domain - 1;
    pieces[1].data = first, pieces[1].size = PUBLIC_BYTES;
    pieces[2].data = second, pieces[2].size = second ? PUBLIC_BYTES : 0;
    pieces[3].data = message, pieces[3].size = n;
    HASH(digest, DIGEST_BYTES, pieces, 4);
    SCALAR(reduce_bytes)(r, digest, DIGEST_BYTES);
}

/* The encoding of s * G. */
OWN_FRAME static int commit(uint8_t *encoding, const scalar_limb *s, const fpgen_rng *rng)
{
    point p;
    uint8_t k[SCALAR_BYTES];
    int failed;
    SCALAR(to_bytes)(k, s);
    multiply_base(p, k);
    failed = randomize(p, rng);
    return failed | store_point(encoding, p);
}

#define COMMIT_STACK (sizeof(point) + SCALAR_BYTES + BELOW(MUL_BASE_STACK))
#define WORK (2 * DIGEST_BYTES + 3 * sizeof(scalar) + LARGER(COMMIT_STACK, DIGEST_BYTES + BELOW(HASH_STACK + CHAIN_ALLOWANCE)))

/* Part 5 */
OWN_FRAME static int derive_keys(uint8_t *pub, uint8_t *secret, const uint8_t *seed, const fpgen_rng *rng)
{
    uint8_t keys[SECRET_BYTES], digest[DIGEST_BYTES];
    scalar s;
    int failed;
    copy_bytes(keys, seed, SEED_BYTES);
    expand(s, digest, keys);
    failed = commit(keys + SEED_BYTES, s, rng);
    copy_bytes(secret, keys, SECRET_BYTES);
    copy_bytes(pub, keys + SEED_BYTES, PUBLIC_BYTES);
    return failed;
}

int API(from_seed)(uint8_t pub[PUBLIC_BYTES], uint8_t secret[SECRET_BYTES], const uint8_t seed[SEED_BYTES])
{
    WITH_DIT;
    const int failed = derive_keys(pub, secret, seed, NULL);
    return FINISH(NULL, 0, failed, WORK);
}

int API(keygen)(uint8_t pub[PUBLIC_BYTES], uint8_t secret[SECRET_BYTES], const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = draw_bytes(secret, SEED_BYTES, rng) ? 1 : derive_keys(pub, secret, secret, rng);
    zero_on_failure(secret, SECRET_BYTES, failed);
    return FINISH(pub, PUBLIC_BYTES, failed, WORK);
}

/* Part 6 */
OWN_FRAME static int compute_signature(uint8_t *sig, const uint8_t *secret, const uint8_t *message, size_t n,
                                       const fpgen_rng *rng)
{
    uint8_t digest[DIGEST_BYTES], commitment[PUBLIC_BYTES];
    scalar s, r, k;
    int failed;
    expand(s, digest, secret);
    hash_to_scalar(r, digest + SEED_BYTES, NULL, message, n);
    failed = commit(commitment, r, rng);
    hash_to_scalar(k, commitment, secret + SEED_BYTES, message, n);
    SCALAR(mul)(s, s, k);
    SCALAR(add)(s, s, r);
    copy_bytes(sig, commitment, PUBLIC_BYTES);
    SCALAR(to_bytes)(sig + PUBLIC_BYTES, s);
    FP(wipe)(sig + PUBLIC_BYTES + SCALAR_BYTES, PUBLIC_BYTES - SCALAR_BYTES);
    return failed;
}

int API(sign)(uint8_t sig[SIGNATURE_BYTES], const uint8_t secret[SECRET_BYTES], const uint8_t *message, size_t n,
              const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = compute_signature(sig, secret, message, n, rng);
    return FINISH(sig, SIGNATURE_BYTES, failed, WORK);
}

/* Part 7, without the cofactor: R must be the encoding of S * G - k * A. */
int API(verify)(const uint8_t sig[SIGNATURE_BYTES], const uint8_t pub[PUBLIC_BYTES], const uint8_t *message, size_t n)
{
    point key, sum;
    scalar k;
    uint8_t bytes[PUBLIC_BYTES];
    int failed = SCALAR(from_bytes)(k, sig + PUBLIC_BYTES);
    for (unsigned i = PUBLIC_BYTES + SCALAR_BYTES; i < SIGNATURE_BYTES; i++)
        failed |= sig[i];
    if (failed || load_point(key, pub))
        return 1;
    multiply_to_check(sum, key); /* by half the cofactor: x is then 0 for a key of small order, and for no other */
    if (FP(is_zero)(X(sum)))
        return 1;
    hash_to_scalar(k, sig, pub, message, n);
    SCALAR(to_bytes)(bytes, k);
    negate(key);
    multiply_both(sum, key, sig + PUBLIC_BYTES, bytes);
    failed = store_point(bytes, sum);
    for (unsigned i = 0; i < PUBLIC_BYTES; i++)
        failed |= bytes[i] ^ sig[i];
    return failed != 0;
}
