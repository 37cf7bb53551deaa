/*
 * ---- Key exchange on the Kummer surface of Gaudry and Schost's curve ----
 *
 * A point (x : y : z : t) is held as (-x : y : z : t), and so its wrapped form is held negated. In each set of
 * the surface's constants only the first is negative, and this takes those signs out of every multiplication.
 */

#define WRAPPED_BYTES (3 * FP_BYTES)

typedef struct {
    fp x, y, z, t;
} point;

/* x/y, x/z and x/t */
typedef struct {
    fp y, z, t;
} wrapped;

typedef struct {
    point product, scratch;
    wrapped base;
} ladder;

#define WORK_BYTES (sizeof(ladder) + 2 * WRAPPED_BYTES)

static void times(point *r, const point *p, const point *q)
{
    fp_mul(r->x, p->x, q->x);
    fp_mul(r->y, p->y, q->y);
    fp_mul(r->z, p->z, q->z);
    fp_mul(r->t, p->t, q->t);
}

static int read_negated(limb *r, const uint8_t *bytes)
{
    int failed = fp_from_bytes(r, bytes);
    fp_sub(r, zero, r);
    return failed | fp_is_zero(r);
}

static int unwrap(point *p, wrapped *w, const uint8_t *bytes)
{
    int failed = read_negated(w->y, bytes);
    failed |= read_negated(w->z, bytes + FP_BYTES);
    failed |= read_negated(w->t, bytes + 2 * FP_BYTES);
    fp_mul(p->y, w->z, w->t);
    fp_mul(p->z, w->y, w->t);
    fp_mul(p->t, w->y, w->z);
    fp_mul(p->x, p->t, w->t);
    return failed;
}

/* Of what the ladder leaves. Fails if the point had a zero coordinate, since it then has no wrapped form. */
static int encode(uint8_t *bytes, const point *p)
{
    fp_to_bytes(bytes, p->y);
    fp_to_bytes(bytes + FP_BYTES, p->z);
    fp_to_bytes(bytes + 2 * FP_BYTES, p->t);
    return fp_is_zero(p->t);
}

/* sum += factor * (ab - cd) */
static void add_cross_term(limb *sum, const limb *factor, const limb *a, const limb *b, const limb *c, const limb *d)
{
    fp left, right;
    fp_mul(left, a, b);
    fp_mul(right, c, d);
    fp_sub(left, left, right);
    fp_mul(left, left, factor);
    fp_add(sum, sum, left);
}

/* E xyzt = (x^2 + y^2 + z^2 + t^2 - F(xt + yz) - G(xz + yt) - H(xy + zt))^2 */
static int on_surface(const point *p, point *s)
{
    times(s, p, p);
    fp_add(s->x, s->x, s->y);
    fp_add(s->z, s->z, s->t);
    fp_add(s->x, s->x, s->z);
    add_cross_term(s->x, surface_f, p->x, p->t, p->y, p->z);
    add_cross_term(s->x, surface_g, p->x, p->z, p->y, p->t);
    add_cross_term(s->x, surface_h, p->x, p->y, p->z, p->t);
    fp_sqr(s->x, s->x);
    fp_mul(s->y, p->x, p->y);
    fp_mul(s->z, p->z, p->t);
    fp_mul(s->y, s->y, s->z);
    fp_mul(s->y, s->y, surface_e);
    fp_add(s->x, s->x, s->y);
    return fp_is_zero(s->x);
}

OWN_FRAME static int multiply(uint8_t *output, const uint8_t *secret, const uint8_t *input, const fpgen_rng *rng)
{
    ladder l;
    if (unwrap(&l.product, &l.base, input) || !on_surface(&l.product, &l.scratch))
        return 1;
    if (input != base_point && FP(has_small_order)(LIMBS_OF(&l.product), LIMBS_OF(&l.base)))
        return 1;
    fp_copy(l.scratch.x, one);
    fp_copy(l.scratch.y, one);
    if (rng && (fp_random(l.scratch.x, rng) || fp_random(l.scratch.y, rng)))
        return 1;
    FP(ladder)(LIMBS_OF(&l.product), LIMBS_OF(&l.base), LIMBS_OF(&l.scratch), secret);
    return encode(output, &l.product);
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
