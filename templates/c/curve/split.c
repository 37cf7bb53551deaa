#ifdef SPLIT_CONSTANTS
/* ---- A scalar as two halves, for a curve on which (beta*x, y) is a fixed multiple, lambda, of (x, y) ---- */

/*
 * The program reads each bit of a half h as +1 or -1, and so multiplies by d1 + lambda*d2, where d = 2*h + 1 - 2^bits.
 * The first half is solved from that equation, so it holds whatever the second is. The second takes off whole vectors of
 * a short basis of the pairs that stand for 0, which leaves both within their bits. Numbers called plain are not scaled
 * by the radix, and the constants make up for that.
 */
typedef struct {
    uint8_t first[SCALAR_BYTES], second[SCALAR_BYTES];
} halves;

OWN_FRAME static void split(halves *r, const uint8_t *k)
{
    static const scalar_limb constants[10][SCALAR_LIMBS] = {SPLIT_CONSTANTS};
    enum { PLAIN_HALF, PLAIN_START, RATES, STEPS = RATES + 2, STARTS = STEPS + 2, MINUS_LAMBDA = STARTS + 2, FROM_PLAIN };
    scalar_limb wide[3 * SCALAR_LIMBS];
    scalar plain, second, term;
    SCALAR(reduce_bytes)(plain, k, SCALAR_BYTES);
    SCALAR(mul)(plain, plain, constants[PLAIN_HALF]);
    SCALAR(add)(plain, plain, constants[PLAIN_START]);
    SCALAR(copy)(second, constants[STARTS + 1]);
    SCALAR(copy)(wide + 2 * SCALAR_LIMBS, SCALAR(zero));
    for (unsigned i = 0; i < 2; i++) {
        SCALAR(mul_wide)(wide, plain, constants[RATES + i]);
        SCALAR(mul)(term, wide + RATE_LIMBS, constants[STEPS + i]);
        SCALAR(add)(second, second, term);
    }
    SCALAR(to_bytes)(r->second, second);
    SCALAR(mul)(term, plain, constants[FROM_PLAIN]);
    SCALAR(mul)(second, second, constants[MINUS_LAMBDA]);
    SCALAR(add)(term, term, second);
    SCALAR(add)(term, term, constants[STARTS]);
    SCALAR(to_bytes)(r->first, term);
}
#endif
