/*
 * ---- CSIDH ----
 *
 * The action is that of Onuki, Aikawa, Yamazaki and Takagi: two points, and for each prime exactly LARGEST_EXPONENT
 * isogenies, real or dummy. The primes are taken in batches at first, as Meyer, Campos and Reith suggest.
 */

#define BATCHES 4
#define BATCHED_ROUNDS (LARGEST_EXPONENT * BATCHES)
#define MOST_ROUNDS 500 /* each round fails for a prime with probability 1/3 at worst */

typedef struct {
    curve e;
    point points[2], kernel;
    fp u;
    uint8_t exponents[PRIMES]; /* signed, in two's complement */
    uint8_t left[PRIMES];      /* isogenies still to do; public */
    uint8_t in_round[PRIMES];
} action;

#define WORK_BYTES (sizeof(action) + 28 * sizeof(fp))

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

/*
 * p has been multiplied by 4 and by every prime outside [first, end). Adds up, until there are `wanted`, the bits
 * of the primes inside that divide its order. Returns ORDINARY if that order cannot divide p + 1.
 */
static int order_bits(const point *p, unsigned first, unsigned end, int wanted, const curve *e)
{
    unsigned middle = (first + end) >> 1;
    point q;
    int high, low = 0;
    if (vanishes(p->z))
        return 0;
    if (vanishes(p->x)) /* p is (0, 0), of even order */
        return ORDINARY;
    copy_point(&q, p);
    if (first + 1 == end) {
        for (unsigned n = primes[first]; n > 1; n >>= 1)
            low++;
        multiply(&q, primes[first], e);
        return vanishes(q.z) ? low : ORDINARY;
    }
    for (unsigned i = first; i < middle; i++)
        multiply(&q, primes[i], e);
    high = order_bits(&q, middle, end, wanted, e);
    if (high == ORDINARY || high >= wanted)
        return high;
    copy_point(&q, p);
    for (unsigned i = middle; i < end; i++)
        multiply(&q, primes[i], e);
    low = order_bits(&q, first, middle, wanted - high, e);
    return low == ORDINARY ? ORDINARY : low + high;
}

/* A point whose order divides p + 1 and exceeds 4 sqrt(p) proves, by Hasse's bound, that there are p + 1 points. */
OWN_FRAME static int check_key(const uint8_t *key, const fpgen_rng *rng)
{
    const int enough = (FP_BITS + 1) / 2 + 2;
    curve e;
    point p;
    fp u;
    if (!rng || load_curve(&e, key))
        return 1;
    copy(u, one);
    for (unsigned attempt = 0; attempt < MOST_ROUNDS && !stir(u, rng); attempt++) {
        int bits;
        copy(p.x, u);
        copy(p.z, one);
        quadruple(&p, &e);
        bits = order_bits(&p, 0, PRIMES, enough, &e);
        if (bits == ORDINARY || bits >= enough)
            return bits == ORDINARY;
    }
    return 1;
}

/* Takes one step for each prime of the round whose part of the order the points happen to have. */
static void run_round(action *s, unsigned count)
{
    point *p = s->points;
    sample_points(p, s->u, &s->e);
    quadruple(p, &s->e);
    quadruple(p + 1, &s->e);
    for (unsigned i = 0; i < PRIMES; i++) {
        if (!s->in_round[i]) {
            multiply_by_chain(p, chains[i], &s->e);
            multiply_by_chain(p + 1, chains[i], &s->e);
        }
    }
    for (unsigned i = PRIMES; i-- > 0;) {
        volatile unsigned negative, real;
        if (!s->in_round[i])
            continue;
        negative = (unsigned)s->exponents[i] >> 7;
        real = ((unsigned)s->exponents[i] + 0xFF) >> 8;
        swap_points(p, p + 1, negative);
        copy_point(&s->kernel, p);
        for (unsigned j = 0; j < i; j++) {
            if (s->in_round[j])
                multiply_by_chain(&s->kernel, chains[j], &s->e);
        }
        if (--count > 0) {
            multiply_by_chain(p, chains[i], &s->e);
            multiply_by_chain(p + 1, chains[i], &s->e);
        }
        if (!vanishes(s->kernel.z)) {
            isogeny(&s->e, count > 0 ? p : NULL, &s->kernel, primes[i], real);
            s->exponents[i] = (uint8_t)(s->exponents[i] - real + (negative << 1));
            s->left[i]--;
        }
        swap_points(p, p + 1, negative);
    }
}

/* Marks the unfinished primes of one batch, or of all if `batch` is BATCHES, and counts them. */
static unsigned choose_primes(action *s, unsigned batch)
{
    unsigned count = 0;
    for (unsigned i = 0, turn = 0; i < PRIMES; i++, turn = turn + 1 < BATCHES ? turn + 1 : 0) {
        s->in_round[i] = s->left[i] > 0 && (batch == BATCHES || batch == turn);
        count += s->in_round[i];
    }
    return count;
}

/* Fails if an exponent is out of range, which is all that the branch on it reveals. */
static int load_secret(action *s, const uint8_t *secret)
{
    volatile unsigned excess = 0;
    unsigned failed;
    for (unsigned i = 0; i < PRIMES; i++) {
        excess |= (uint8_t)(secret[i] + LARGEST_EXPONENT) + (0xFFu - 2 * LARGEST_EXPONENT);
        s->exponents[i] = secret[i];
        s->left[i] = LARGEST_EXPONENT;
    }
    failed = excess >> 8;
    FPGEN_DECLASSIFY(failed);
    return (int)failed;
}

OWN_FRAME static int act(uint8_t *output, const uint8_t *secret, const uint8_t *key, const fpgen_rng *rng)
{
    action s;
    if (!rng || load_secret(&s, secret) || load_curve(&s.e, key) || fp_random(s.u, rng))
        return 1;
    mul(s.e.plus, s.e.plus, s.u);
    mul(s.e.minus, s.e.minus, s.u);
    mul(s.e.four_c, s.e.four_c, s.u);
    for (unsigned round = 0, batch = 0; choose_primes(&s, BATCHES) > 0; round++) {
        unsigned count = choose_primes(&s, round < BATCHED_ROUNDS ? batch : BATCHES);
        if (round == MOST_ROUNDS || stir(s.u, rng))
            return 1;
        if (count > 0)
            run_round(&s, count);
        batch = batch + 1 < BATCHES ? batch + 1 : 0;
    }
    fp_inv(s.u, s.e.four_c);
    add(s.e.plus, s.e.plus, s.e.minus);
    add(s.e.plus, s.e.plus, s.e.plus);
    mul(s.u, s.u, s.e.plus);
    fp_to_bytes(output, s.u);
    return 0;
}

int API(validate)(const uint8_t *peer, const fpgen_rng *rng)
{
    return check_key(peer, rng);
}

int API(public)(uint8_t *public_key, const uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    static const uint8_t first_curve[FP_BYTES] = {0};
    int failed = act(public_key, secret, first_curve, rng);
    return CONCLUDE(public_key, FP_BYTES, failed, WORK_BYTES);
}

int API(shared)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = check_key(peer, rng) ? 1 : act(shared, secret, peer, rng);
    return CONCLUDE(shared, FP_BYTES, failed, WORK_BYTES);
}
