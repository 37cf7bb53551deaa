/* ---- Checking a public key, and drawing and checking a secret ---- */

#define MOST_ATTEMPTS 500 /* at anything that fails with probability 1/2 at worst */

/* Fails for a coefficient that is not below p, and for the singular A = 2 and A = -2. */
static int load_curve(curve *e, const uint8_t *key)
{
    int failed = fp_from_bytes(e->plus, key);
    add(e->four_c, one, one);
    sub(e->minus, e->plus, e->four_c);
    add(e->plus, e->plus, e->four_c);
    add(e->four_c, e->four_c, e->four_c);
    return failed | is_zero(e->plus) | is_zero(e->minus);
}

enum { ORDINARY = -1 };

typedef struct {
    curve e;
    int wanted;     /* bits of the point's order that are still to be found */
    int is_cleared; /* whether p + 1 has been seen to take the point to infinity */
} certificate;

/*
 * p has been multiplied by 4 and by every prime outside [first, end). Counts the primes inside that divide its order,
 * the largest first. Returns ORDINARY if that order cannot divide p + 1. It overwrites p.
 */
static int count_order(certificate *c, point *p, unsigned first, unsigned end)
{
    unsigned middle = (first + end) >> 1;
    point q;
    if (vanishes(p->z)) {
        c->is_cleared = 1;
        return 0;
    }
    if (first + 1 == end) {
        if (!c->is_cleared) {
            multiply_by_all(p, p + 1, first, end, &c->e);
            if (!vanishes(p->z))
                return ORDINARY;
            c->is_cleared = 1;
        }
        for (unsigned n = primes[first]; n > 1; n >>= 1)
            c->wanted--;
        return 0;
    }
    copy_point(&q, p);
    multiply_by_all(&q, &q + 1, first, middle, &c->e);
    if (count_order(c, &q, middle, end) == ORDINARY)
        return ORDINARY;
    if (c->wanted <= 0)
        return 0;
    multiply_by_all(p, p + 1, middle, end, &c->e);
    return count_order(c, p, first, middle);
}

/* A point whose order divides p + 1 and exceeds 4 sqrt(p) proves, by Hasse's bound, that there are p + 1 points. */
OWN_FRAME static int check_key(const uint8_t *key, const fpgen_rng *rng)
{
    certificate c;
    point p;
    fp u;
    if (!rng || load_curve(&c.e, key))
        return 1;
    copy(u, one);
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS && !stir(u, rng); attempt++) {
        c.wanted = (FP_BITS + 1) / 2 + 2;
        c.is_cleared = 0;
        copy(p.x, u);
        copy(p.z, one);
        quadruple(&p, &c.e);
        if (count_order(&c, &p, 0, PRIMES) == ORDINARY)
            return 1;
        if (c.wanted <= 0)
            return 0;
    }
    return 1;
}

static unsigned magnitude(unsigned exponent)
{
    unsigned negative = below(0x7F, exponent);
    return ((exponent ^ (0 - negative)) + negative) & 0xFF;
}

/* Fails if a batch's exponents exceed its bound, which is all that a branch on the answer reveals. */
static int check_secret(const uint8_t *secret)
{
    unsigned failed = 0;
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        unsigned sum = 0;
        for (unsigned i = batch_starts[batch]; i < batch_starts[batch + 1]; i++)
            sum += magnitude(secret[i]);
        failed |= below(bounds[batch], sum);
    }
    FPGEN_DECLASSIFY(failed);
    return (int)failed;
}

/* A number in two digits of 15 bits. Some compilers branch on the carry of a longer type. */
typedef struct {
    unsigned low, high;
} tally;

/* r = a - b. Returns 1 if that is negative. */
static unsigned subtract_tally(tally *r, const tally *a, const tally *b)
{
    unsigned high = b->high + below(a->low, b->low);
    r->low = (a->low - b->low) & 0x7FFF;
    r->high = (a->high - high) & 0x7FFF;
    return below(a->high, high);
}

/* How many vectors of `length` exponents have magnitudes that add up to at most `budget`; none if that is negative. */
static void count_vectors(tally *r, unsigned length, unsigned budget)
{
    const unsigned first = length << COUNT_ROW_BITS, end = (length + 1) << COUNT_ROW_BITS;
    entry digit;
    look_up(&digit, vector_counts_low, first, end, (first + budget) & 0x7FFF);
    r->low = digit.value;
    look_up(&digit, vector_counts_high, first, end, (first + budget) & 0x7FFF);
    r->high = digit.value;
}

static unsigned ones_up_to(unsigned n)
{
    unsigned ones = 0;
    while (ones < n)
        ones = (ones << 1) | 1;
    return ones;
}

/* A uniform number below `count`. A draw that is refused says nothing of the one that is taken. */
static int draw_below(tally *r, const tally *count, const fpgen_rng *rng)
{
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        uint8_t bytes[4];
        tally less;
        unsigned refused;
        if (!rng || !rng->fill || rng->fill(rng->ctx, bytes, sizeof bytes))
            break;
        r->low = (bytes[0] | ((unsigned)bytes[1] << 8)) & (count->high ? 0x7FFF : ones_up_to(count->low));
        r->high = (bytes[2] | ((unsigned)bytes[3] << 8)) & ones_up_to(count->high);
        refused = subtract_tally(&less, r, count) ^ 1;
        FPGEN_DECLASSIFY(refused);
        if (!refused)
            return 0;
    }
    return 1;
}

/* Each batch's vectors are numbered, in the order of their first exponents, and one number is drawn. */
OWN_FRAME static int draw_secret(uint8_t *secret, const fpgen_rng *rng)
{
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        const unsigned bound = bounds[batch];
        unsigned length = (unsigned)batch_starts[batch + 1] - batch_starts[batch], budget = bound;
        tally number, count, less;
        count_vectors(&count, length, bound);
        if (draw_below(&number, &count, rng))
            return 1;
        while (length-- > 0) {
            unsigned exponent = 0 - bound, is_past = ~0u;
            for (unsigned tried = 0 - bound; tried != bound; tried++) {
                count_vectors(&count, length, budget - magnitude(tried & 0xFF));
                is_past &= subtract_tally(&less, &number, &count) - 1;
                number.low ^= (number.low ^ less.low) & is_past;
                number.high ^= (number.high ^ less.high) & is_past;
                exponent -= is_past;
            }
            *secret++ = (uint8_t)exponent;
            budget -= magnitude(exponent & 0xFF);
        }
    }
    return 0;
}
