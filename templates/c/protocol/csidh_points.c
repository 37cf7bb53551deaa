/* ---- Multiples and random points, for p = 4 * primes[0] * ... * primes[PRIMES - 1] - 1 ---- */

/* The curve Cy^2 = Cx^3 + Ax^2 + Cx as A + 2C, 4C and A - 2C, to one scale. */
typedef struct {
    fp plus, four_c, minus;
} curve;

/* A point in both forms, since most are read more than once: (X, Z), and (X + Z, X - Z). */
typedef struct {
    point plain, split;
} multiple;

/* One of a few entries of a table. Which one is secret, but what is true of them all is not. */
typedef struct {
    unsigned value;
    unsigned all, any, least, most; /* their AND, their OR and their range */
} entry;

/* 1 if a < b, for numbers below 2^15. The volatile keeps it, and what is done with it, from becoming a branch. */
static unsigned below(unsigned a, unsigned b)
{
    volatile unsigned hidden = a - b;
    hidden = (hidden >> 15) & 1;
    return hidden;
}

static unsigned same(unsigned a, unsigned b)
{
    return below(a ^ b, 1);
}

/* table[chosen], of the entries from `first` up to `end`. */
static void look_up(entry *r, const uint16_t *table, unsigned first, unsigned end, unsigned chosen)
{
    r->value = r->any = r->most = 0;
    r->all = r->least = table[first];
    for (unsigned i = first; i < end; i++) {
        r->value |= table[i] & (0 - same(i, chosen));
        r->all &= table[i];
        r->any |= table[i];
        r->least = table[i] < r->least ? table[i] : r->least;
        r->most = LARGER(table[i], r->most);
    }
}

static void copy_point(point *r, const point *p)
{
    copy(r->x, p->x);
    copy(r->z, p->z);
}

static void move_point_if(point *r, const point *p, unsigned flag)
{
    fp_cmov(r->x, p->x, flag);
    fp_cmov(r->z, p->z, flag);
}

static void double_point(point *r, const point *p, const curve *e)
{
    FP(double_point)(LIMBS_OF(r), CONST_LIMBS_OF(p), CONST_LIMBS_OF(e));
}

static void split(point *r, const point *p)
{
    FP(split)(LIMBS_OF(r), CONST_LIMBS_OF(p));
}

static void start_multiple(multiple *r, const point *p)
{
    copy_point(&r->plain, p);
    split(&r->split, p);
}

static void double_multiple(multiple *r, const multiple *p, const curve *e)
{
    double_point(&r->plain, &p->plain, e);
    split(&r->split, &r->plain);
}

/* r = p + q, and r is none of the others. */
static void add_multiples(multiple *r, const multiple *p, const multiple *q, const multiple *difference)
{
    FP(add_points)(LIMBS_OF(r), CONST_LIMBS_OF(&p->split), CONST_LIMBS_OF(&q->split), CONST_LIMBS_OF(&difference->plain));
}

/*
 * Multiplies p by a prime, through a differential chain. That holds [a]p, [b]p and [a + b]p, from a = 1 and b = 2. Each
 * bit but the top one, the lowest first, drops a (0) or b (1) and adds the other two.
 *
 * If the order of p divides a value in the chain, the sum ends as (0 : 0). That order is then prime to the multiplier,
 * so p is left as it is: it generates the same group as its multiple.
 */
OWN_FRAME static void multiply_by_chain(point *p, const entry *chain, const curve *e)
{
    multiple held[4], *a = held, *b = held + 1, *sum = held + 2, *spare = held + 3;
    unsigned bits = chain->value, all = chain->all, any = chain->any, least = chain->least;
    start_multiple(a, p);
    double_multiple(b, a, e);
    for (multiple *dropped = a;; bits >>= 1, all >>= 1, any >>= 1, least >>= 1) {
        add_multiples(sum, a, b, dropped);
        if (least <= 1)
            move_point_if(p, &sum->plain, same(bits, 1) & ((unsigned)is_zero(sum->plain.x) ^ 1));
        if (any == 1)
            return;
        if ((all ^ any) & 1) {
            swap_points(&a->plain, &b->plain, bits & 1);
            swap_points(&a->split, &b->split, bits & 1);
        }
        dropped = all & 1 ? b : a;
        a = all & 1 ? a : b;
        b = sum;
        sum = spare;
        spare = dropped;
    }
}

/* Multiplies the points from p up to `end` by primes[chosen], which is one of those from `first` up to `stop`. */
static void multiply(point *p, const point *end, unsigned first, unsigned stop, unsigned chosen, const curve *e)
{
    entry chain;
    look_up(&chain, chains, first, stop, chosen);
    for (; p < end; p++)
        multiply_by_chain(p, &chain, e);
}

static void multiply_by_all(point *p, const point *end, unsigned first, unsigned stop, const curve *e)
{
    for (unsigned i = first; i < stop; i++)
        multiply(p, end, i, i + 1, i, e);
}

static void quadruple(point *p, const curve *e)
{
    double_point(p, p, e);
    double_point(p, p, e);
}

/* Whether a multiple of a random point is trivial: the one fact about it that the running time reveals. */
static int vanishes(const limb *coordinate)
{
    int answer = is_zero(coordinate);
    FPGEN_DECLASSIFY(answer);
    return answer;
}

/* Stirs fresh randomness into u. Squaring keeps u moving even if the source repeats itself. */
static int stir(limb *u, const fpgen_rng *rng)
{
    fp fresh;
    if (fp_random(fresh, rng))
        return 1;
    sqr(u, u);
    add(u, u, fresh);
    return 0;
}

/* Elligator: from u, a point on the curve and then one on its twist. */
OWN_FRAME static void sample_points(point p[2], const limb *u, const curve *e)
{
    fp a, w, t;
    add(a, e->plus, e->minus);
    add(a, a, a); /* A, where C is four_c */
    sqr(w, u);
    sub(w, w, one);
    mul(p[0].z, w, e->four_c);
    copy(p[1].z, p[0].z);
    copy(p[0].x, a);
    mul(t, u, p[0].z);
    fp_cmov(p[0].x, t, (unsigned)is_zero(a)); /* x = A / (u^2 - 1), or u if A is 0 */
    mul(t, a, w);
    add(t, t, p[0].x);
    sub(p[1].x, zero, t); /* -x - A */

    /* Up to a square, y^2 is CXZ (C X^2 + AXZ + C Z^2). */
    sqr(w, p[0].x);
    sqr(t, p[0].z);
    add(w, w, t);
    mul(w, w, e->four_c);
    mul(t, p[0].x, p[0].z);
    mul(a, a, t);
    add(w, w, a);
    mul(w, w, t);
    mul(w, w, e->four_c);
    swap_points(p, p + 1, (unsigned)fp_is_square(w) ^ 1);
}
