/* ---- Multiples, random points and isogenies of odd degree, for p = 4 * primes[0] * ... * primes[PRIMES - 1] - 1 ---- */

/* The curve Cy^2 = Cx^3 + Ax^2 + Cx as A + 2C, 4C and A - 2C, to one scale. */
typedef struct {
    fp plus, four_c, minus;
} curve;

static void double_point(point *r, const point *p, const curve *e)
{
    FP(double_point)(LIMBS_OF(r), CONST_LIMBS_OF(p), CONST_LIMBS_OF(e));
}

/* (X + Z, X - Z) */
static void split(point *r, const point *p)
{
    FP(split)(LIMBS_OF(r), CONST_LIMBS_OF(p));
}

/* r = p + q, of which p and q are split. */
static void add_split(point *r, const point *p, const point *q, const point *difference)
{
    FP(add_split)(LIMBS_OF(r), CONST_LIMBS_OF(p), CONST_LIMBS_OF(q), CONST_LIMBS_OF(difference));
}

/* q = p + q, and then p = 2p. */
static void double_and_add(point *p, point *q, const point *difference, const curve *e)
{
    FP(double_and_add)(LIMBS_OF(p), LIMBS_OF(q), CONST_LIMBS_OF(difference), CONST_LIMBS_OF(e));
}

static void copy_point(point *r, const point *p)
{
    copy(r->x, p->x);
    copy(r->z, p->z);
}

static unsigned top_bit(unsigned n)
{
    unsigned bit = 1;
    while (bit <= n >> 1)
        bit <<= 1;
    return bit;
}

/* p = [n]p, for a public n. It is right for every point but (0, 0); infinity may come out as (0 : 0). */
OWN_FRAME static void multiply(point *p, unsigned n, const curve *e)
{
    point difference, next;
    copy_point(&difference, p);
    double_point(&next, p, e);
    for (unsigned bit = top_bit(n) >> 1; bit > 0; bit >>= 1) {
        if (n & bit)
            double_and_add(&next, p, &difference, e);
        else
            double_and_add(p, &next, &difference, e);
    }
}

/*
 * p = [n]p by a differential chain, with a quarter less work than the ladder. It holds [a]p, [b]p and [a + b]p, from
 * a = 1 and b = 2. Each bit but the top one, the lowest first, drops a (0) or b (1) and adds the other two. If p has
 * odd order, the result is right or else (0 : 0), which happens only when that order divides a value in the chain.
 */
OWN_FRAME static void multiply_by_chain(point *p, unsigned chain, const curve *e)
{
    point held[3], *a = p, *b = held, *sum = held + 1, *spare = held + 2;
    point splits[2], *split_a = splits, *split_b = splits + 1;
    double_point(b, a, e);
    split(split_a, a);
    split(split_b, b);
    add_split(sum, split_a, split_b, a);
    for (; chain > 1; chain >>= 1) {
        point *dropped = chain & 1 ? b : a, *free_split = chain & 1 ? split_b : split_a;
        a = chain & 1 ? a : b;
        split_a = chain & 1 ? split_a : split_b;
        b = sum;
        split_b = free_split;
        sum = spare;
        split(split_b, b);
        add_split(sum, split_a, split_b, dropped);
        spare = dropped;
    }
    copy_point(p, sum);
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

/* coefficient = coefficient^degree * product^8 where `real` is set. Overwrites `product`. */
static void update_coefficient(limb *coefficient, limb *product, unsigned degree, unsigned real)
{
    fp power;
    copy(power, coefficient);
    for (unsigned bit = top_bit(degree) >> 1; bit > 0; bit >>= 1) {
        sqr(power, power);
        if (degree & bit)
            mul(power, power, coefficient);
    }
    sqr(product, product);
    sqr(product, product);
    sqr(product, product);
    mul(power, power, product);
    fp_cmov(coefficient, power, real);
}

static void finish_image(point *p, point *product, unsigned real)
{
    sqr(product->x, product->x);
    sqr(product->z, product->z);
    mul(product->x, product->x, p->x);
    mul(product->z, product->z, p->z);
    swap_points(p, product, real);
}

/*
 * Velu's formulas over the first half of the kernel, with the new curve found in Edwards form (Meyer and Reith).
 * Two points are pushed through, unless `points` is NULL. If `real` is 0, the same work changes nothing.
 */
OWN_FRAME static void isogeny(curve *e, point *points, const point *kernel, unsigned degree, unsigned real)
{
    point images[2], product, multiples[3], split_points[2], split_kernel, split_current;
    point *previous = multiples, *current = multiples + 1, *next = multiples + 2;
    copy(product.x, one);
    copy(product.z, one);
    copy_point(images, &product);
    copy_point(images + 1, &product);
    copy_point(current, kernel);
    split(&split_kernel, kernel);
    for (unsigned j = 0; points && j < 2; j++)
        split(split_points + j, points + j);
    for (unsigned i = 1;; i++) {
        point *spare = previous;
        split(&split_current, current);
        mul(product.x, product.x, split_current.x);
        mul(product.z, product.z, split_current.z);
        for (unsigned j = 0; points && j < 2; j++)
            FP(absorb)(LIMBS_OF(images + j), LIMBS_OF(split_points + j), LIMBS_OF(&split_current));
        if (i == degree >> 1)
            break;
        if (i == 1)
            double_point(next, current, e);
        else
            add_split(next, &split_kernel, &split_current, previous);
        previous = current;
        current = next;
        next = spare;
    }
    if (points) {
        finish_image(points, images, real);
        finish_image(points + 1, images + 1, real);
    }
    update_coefficient(e->plus, product.x, degree, real);
    update_coefficient(e->minus, product.z, degree, real);
    sub(e->four_c, e->plus, e->minus);
}
