/* ---- ECDSA, after SEC 1, with the nonces of RFC 6979 ---- */

#define SPARE_BITS (8 * SCALAR_BYTES - SCALAR_BITS)
#define NOISE_BYTES 32

/* RFC 6979's bits2int: k = the leftmost SCALAR_BITS of n bytes. */
static void leftmost_bits(uint8_t *k, const uint8_t *bytes, size_t n)
{
    reverse(k, bytes, n < SCALAR_BYTES ? n : SCALAR_BYTES);
#if SPARE_BITS
    for (unsigned i = 0; n >= SCALAR_BYTES && i < SCALAR_BYTES; i++)
        k[i] = (uint8_t)((k[i] >> SPARE_BITS) | (i + 1 < SCALAR_BYTES ? k[i + 1] << (8 - SPARE_BITS) : 0));
#endif
}

OWN_FRAME static void load_digest(scalar_limb *e, const uint8_t *digest, size_t n)
{
    uint8_t bytes[SCALAR_BYTES];
    leftmost_bits(bytes, digest, n);
    SCALAR(reduce_bytes)(e, bytes, SCALAR_BYTES);
}

/* r = the x of p, mod the order, or 0 if p is infinite. It overwrites p. */
static void reduce_x(scalar_limb *r, limb *p)
{
    uint8_t *const bytes = (uint8_t *)Y(p);
    (void)make_affine(p);
    FP(to_bytes)(bytes, X(p));
    SCALAR(reduce_bytes)(r, bytes, FP_BYTES);
}

/* Section 3.2 of the RFC. From `value` on, this is what K is first derived from; `noise` is the k' of section 3.6. */
typedef struct {
    uint32_t key[DIGEST_BYTES / 4]; /* bytes, which are padded four at a time */
    uint8_t value[DIGEST_BYTES], separator;
    uint8_t secret[SCALAR_BYTES], digest[SCALAR_BYTES], noise[NOISE_BYTES];
} nonces;

#define HMAC_STACK (BLOCK_BYTES + DIGEST_BYTES + HASH_STACK + CHAIN_ALLOWANCE)

/* mac = HMAC_K(V and the `more` bytes after it) */
OWN_FRAME static void hmac(uint8_t *mac, const nonces *source, size_t more)
{
    uint32_t padded[BLOCK_BYTES / 4];
    uint8_t inner[DIGEST_BYTES];
    fpgen_piece pieces[2];
    pieces[0].data = (const uint8_t *)padded, pieces[0].size = BLOCK_BYTES;
    pieces[1].data = (const uint8_t *)source + offsetof(nonces, value), pieces[1].size = DIGEST_BYTES + more;
    for (unsigned i = 0; i < BLOCK_BYTES / 4; i++)
        ((volatile uint32_t *)padded)[i] = 0x36363636 ^ (i < DIGEST_BYTES / 4 ? source->key[i] : 0);
    HASH(inner, DIGEST_BYTES, pieces, 2);
    for (unsigned i = 0; i < BLOCK_BYTES / 4; i++)
        padded[i] ^= 0x36363636 ^ 0x5C5C5C5C;
    pieces[1].data = inner, pieces[1].size = DIGEST_BYTES;
    HASH(mac, DIGEST_BYTES, pieces, 2);
}

/* Steps d and e, f and g, or h.3. */
static void stir(nonces *source, uint8_t separator, size_t more)
{
    source->separator = separator;
    hmac((uint8_t *)source->key, source, 1 + more);
    hmac(source->value, source, 0);
}

/* Steps h.1 to h.3, without the check of k's range. */
static void next_nonce(uint8_t *k, nonces *source)
{
#if SCALAR_BYTES <= DIGEST_BYTES
    hmac(source->value, source, 0);
    leftmost_bits(k, source->value, SCALAR_BYTES);
#else
    uint8_t stream[SCALAR_BYTES + DIGEST_BYTES];
    for (unsigned at = 0; at < SCALAR_BYTES; at += DIGEST_BYTES) {
        hmac(source->value, source, 0);
        copy_bytes(stream + at, source->value, DIGEST_BYTES);
    }
    leftmost_bits(k, stream, SCALAR_BYTES);
#endif
}

#define NONCE_STACK ((SCALAR_BYTES > DIGEST_BYTES) * (SCALAR_BYTES + DIGEST_BYTES) + HMAC_STACK)
#define SIGN_WORK (sizeof(nonces) + KEY_WORK + 2 * sizeof(scalar) + BELOW(LARGER(MUL_BASE_STACK, NONCE_STACK)))

/* Section 4.1.3 of SEC 1 */
OWN_FRAME static int compute_signature(uint8_t *sig, const uint8_t *secret, const uint8_t *digest, size_t n,
                                       const fpgen_rng *rng)
{
    nonces source;
    point p;
    uint8_t k[SCALAR_BYTES];
    scalar s, t;
    const int failed = load_scalar(t, secret);
    SCALAR(to_be_bytes)(source.secret, t);
    load_digest(t, digest, n);
    SCALAR(to_be_bytes)(source.digest, t);
    if (rng && draw_bytes(source.noise, NOISE_BYTES, rng))
        return 1;
    for (unsigned i = 0; i < 2 * DIGEST_BYTES; i++)
        ((volatile uint8_t *)&source)[i] = i >= DIGEST_BYTES; /* steps b and c */
    for (uint8_t separator = 0; separator < 2; separator++)
        stir(&source, separator, 2 * SCALAR_BYTES + (rng ? NOISE_BYTES : 0));
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++, stir(&source, 0, 0)) {
        int is_rejected;
        next_nonce(k, &source);
        (void)SCALAR(from_bytes)(t, k);
        is_rejected = SCALAR(is_zero)(t);
        FPGEN_DECLASSIFY(is_rejected);
        if (is_rejected)
            continue;
        multiply_base(p, k);
        if (randomize(p, rng))
            return 1;
        reduce_x(s, p);
        is_rejected = SCALAR(is_zero)(s);
        SCALAR(to_be_bytes)(sig, s);
        (void)load_scalar(t, source.secret);
        SCALAR(mul)(s, s, t);
        (void)load_scalar(t, source.digest);
        SCALAR(add)(s, s, t);
        (void)SCALAR(from_bytes)(t, k);
        SCALAR(inv)(t, t);
        SCALAR(mul)(s, s, t);
        SCALAR(to_be_bytes)(sig + SCALAR_BYTES, s);
        is_rejected = (is_rejected | SCALAR(is_zero)(s)) & ~failed;
        FPGEN_DECLASSIFY(is_rejected);
        if (!is_rejected)
            return failed;
    }
    return 1;
}

int API(sign_digest)(uint8_t sig[SIGNATURE_BYTES], const uint8_t secret[SECRET_BYTES], const uint8_t *digest, size_t n,
                     const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = compute_signature(sig, secret, digest, n, rng);
    return FINISH(sig, SIGNATURE_BYTES, failed, SIGN_WORK);
}

/* Section 4.1.4 */
int API(verify_digest)(const uint8_t sig[SIGNATURE_BYTES], const uint8_t pub[PUBLIC_BYTES], const uint8_t *digest,
                       size_t n)
{
    union { /* to save stack */
        point key;
        scalar x;
    } first;
    union {
        struct {
            scalar s, t;
        } early;
        point sum;
    } second;
    limb *const key = first.key, *const sum = second.sum;
    scalar_limb *const s = second.early.s, *const t = second.early.t;
    uint8_t u[SCALAR_BYTES], v[SCALAR_BYTES];
    scalar r;
    if (load_scalar(r, sig) || load_scalar(s, sig + SCALAR_BYTES) || load_point(key, pub))
        return 1;
    SCALAR(inv)(s, s);
    load_digest(t, digest, n);
    SCALAR(mul)(t, t, s);
    SCALAR(to_bytes)(u, t);
    SCALAR(mul)(t, r, s);
    SCALAR(to_bytes)(v, t);
    multiply_both(sum, key, u, v);
#if SCALAR_BYTES == FP_BYTES && !IS_SMALLEST
    /* Nearly always x is r itself, and that needs no inversion to see. */
    if (!FP(from_be_bytes)(X(key), sig) && !FP(is_zero)(Z(sum))) {
        FP(mul)(X(key), X(key), Z(sum));
        if (FP(equal)(X(key), X(sum)))
            return 0;
    }
#endif
    reduce_x(first.x, sum);
    return !SCALAR(equal)(first.x, r);
}

static void hash_message(uint8_t *digest, const uint8_t *message, size_t n)
{
    fpgen_piece piece;
    piece.data = message, piece.size = n;
    HASH(digest, DIGEST_BYTES, &piece, 1);
}

OWN_FRAME static int sign_message(uint8_t *sig, const uint8_t *secret, const uint8_t *message, size_t n,
                                  const fpgen_rng *rng)
{
    uint8_t digest[DIGEST_BYTES];
    hash_message(digest, message, n);
    return compute_signature(sig, secret, digest, DIGEST_BYTES, rng);
}

int API(sign)(uint8_t sig[SIGNATURE_BYTES], const uint8_t secret[SECRET_BYTES], const uint8_t *message, size_t n,
              const fpgen_rng *rng)
{
    WITH_DIT;
    const int failed = sign_message(sig, secret, message, n, rng);
    return FINISH(sig, SIGNATURE_BYTES, failed, DIGEST_BYTES + 16 * sizeof(size_t) + SIGN_WORK);
}

int API(verify)(const uint8_t sig[SIGNATURE_BYTES], const uint8_t pub[PUBLIC_BYTES], const uint8_t *message, size_t n)
{
    uint8_t digest[DIGEST_BYTES];
    hash_message(digest, message, n);
    return API(verify_digest)(sig, pub, digest, DIGEST_BYTES);
}
