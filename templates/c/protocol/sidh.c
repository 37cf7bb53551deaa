/* ---- SIDH. It was broken in 2022 (Castryck and Decru), and keeps nothing secret. ---- */

#define KEY_BYTES (3 * ELEMENT_BYTES)

#define WORK_BYTES (sizeof(walk) + 2 * POINTS + sizeof(element))

/* A = (1 - pq - pr - qr)^2 / 4pqr - p - q - r, for the x-coordinates of P, Q and P - Q. Their z is scratch. */
static int find_curve(curve *e, point *p, point *q, point *r)
{
    int failed;
    add(p->z, p->x, q->x);
    mul(q->z, p->x, q->x);
    mul(r->z, p->z, r->x);
    add(r->z, r->z, q->z);
    sub(r->z, r->z, one);
    sqr(r->z, r->z);
    add(p->z, p->z, r->x);
    sub(p->z, p->z, one);
    sub(p->z, p->z, one); /* p + q + r - 2 */
    mul(q->z, q->z, r->x);
    times_power_of_two(q->z, 2);
    mul(p->z, p->z, q->z);
    sub(r->z, r->z, p->z);
    times_power_of_two(q->z, 2);
    failed = invert(q->z);
    mul(e->plus, r->z, q->z);
    return failed;
}

/* Gives three points with affine x a projective form: a random one if there is a source. */
static int make_projective(point *p, const fpgen_rng *rng)
{
    for (const point *end = p + 3; p != end; p++) {
        copy(p->z, one);
        if (rng) {
            if (fp_random(p->z, rng) || fp_random(p->z + LIMBS, rng))
                return 1;
            mul(p->x, p->x, p->z);
        }
    }
    return 0;
}

/* From P, Q and P - Q, leaves P + [secret]Q in the first. It takes the bits from the lowest, doubling Q each time. */
static void three_point_ladder(point *p, const uint8_t *secret, unsigned bits, const curve *e)
{
    unsigned last = 1;
    for (unsigned i = 0; i < bits; i++) {
        unsigned bit = bit_at(secret, i);
        swap_points(p, p + 2, bit ^ last);
        FP(ladder_step)(LIMBS_OF(p + 1), LIMBS_OF(p), LIMBS_OF(p + 2), e->plus);
        last = bit;
    }
    swap_points(p, p + 2, last ^ 1);
}

/* From an affine `plus`. Returns 1 if the curve is singular. */
static int complete_curve(walk *w, const party *self)
{
    curve *e = &w->e;
    int failed;
    w->affine = 1;
    sub(e->other, e->plus, one);
    failed = is_zero(e->plus) | is_zero(e->other);
    if (self->degree != 3)
        copy(e->other, one);
    return failed;
}

/*
 * R = [2^bits + secret]Q and R + Q. On the first curve Q is a constant, so Montgomery's ladder is the cheaper one. The
 * fixed top bit keeps the secret's leading zeros from showing as zeros in Z. The random factors are real, as Q may be.
 */
static int multiply_q(point *r, const uint8_t *secret, const party *self, const fpgen_rng *rng)
{
    const limb *q = self->basis + 2 * LIMBS;
    unsigned last = 1;
    copy(r[0].x, one);
    sub(r[0].z, one, one);
    copy(r[1].z, one);
    if (rng && (fp_random(r[0].x, rng) || fp_random(r[1].z, rng)))
        return 1;
    mul(r[1].x, r[1].z, q);
    self->first_step(LIMBS_OF(r), LIMBS_OF(r + 1), q, 1);
    for (unsigned i = self->secret_bits; i-- > 0;) {
        unsigned bit = bit_at(secret, i);
        self->first_step(LIMBS_OF(r), LIMBS_OF(r + 1), q, bit ^ last);
        last = bit;
    }
    swap_points(r, r + 1, last);
    return 0;
}

/* r[2].x = (tX + Z)(tZ + X) + 2A tXZ and r[2].z = (tZ - X)^2, for r = (X : Z). `two_a` is 2A. */
static void pair_with(point *r, const limb *t, const limb *two_a, limb *scratch)
{
    limb *sum = r[2].x, *square = r[2].z;
    mul(square, t, r->z);
    mul(scratch, t, r->x);
    add(scratch, scratch, r->z);
    add(sum, square, r->x);
    mul(sum, sum, scratch);
    mul(scratch, square, r->x);
    mul(scratch, scratch, two_a);
    add(sum, sum, scratch);
    sub(square, square, r->x);
    sqr(square, square);
}

/*
 * From R and R + Q, leaves the kernel T + R in the first, where T = P - [2^bits]Q. `finish` is x(T), x(T - Q) and
 * y(T) / y(Q). For any point U, x(U + R) = (sum - 2 y(U) y(R) Z^2) / square, by `pair_with` at x(U). With U = Q that
 * tells y(R), as Okeya and Sakurai observed, and then U = T gives the result. If R + Q is at infinity, it is T - Q.
 */
static void add_base_point(walk *w, point *r, const party *self)
{
    limb *two_a = w->k[0], *product = w->k[1];
    unsigned at_infinity = (unsigned)is_zero(r[1].z);
    add(two_a, first_curve, first_curve);
    sub(two_a, two_a, one);
    times_power_of_two(two_a, 2);
    pair_with(r, self->basis + 2 * LIMBS, two_a, w->k[2]);
    mul(product, r[2].x, r[1].z);
    mul(r[2].z, r[2].z, r[1].x);
    sub(product, product, r[2].z);
    mul(product, product, self->finish + 4 * LIMBS);
    pair_with(r, self->finish, two_a, w->k[2]);
    mul(r->x, r[2].x, r[1].z);
    sub(r->x, r->x, product);
    mul(r->z, r[2].z, r[1].z);
    mul(r[1].z, r[1].x, self->finish + 2 * LIMBS);
    cswap(r->x, r[1].z, at_infinity);
    cswap(r->z, r[1].x, at_infinity);
}

OWN_FRAME static int compute_public(uint8_t *key, const uint8_t *secret, const party *self, const fpgen_rng *rng)
{
    walk w;
    point *p = w.points;
    int failed;
    copy(p[0].x, self->other_basis);
    copy(p[1].x, self->other_basis + 2 * LIMBS);
    copy(p[2].x, self->other_basis + 4 * LIMBS);
    copy(w.e.plus, first_curve);
    if (complete_curve(&w, self) || make_projective(p, rng) || multiply_q(p + 3, secret, self, rng))
        return 1;
    add_base_point(&w, p + 3, self);
    failed = run_walk(&w, p + 3, self->public_splits, self);

    /* One inversion serves all three. */
    mul(p[3].x, p[0].z, p[1].z);
    mul(p[3].z, p[3].x, p[2].z);
    failed |= invert(p[3].z);
    mul(p[3].x, p[3].x, p[3].z);
    mul(p[3].z, p[3].z, p[2].z);
    mul(p[2].x, p[2].x, p[3].x);
    mul(p[0].x, p[0].x, p[1].z);
    mul(p[1].x, p[1].x, p[0].z);
    mul(p[0].x, p[0].x, p[3].z);
    mul(p[1].x, p[1].x, p[3].z);
    encode(key, p[0].x);
    encode(key + ELEMENT_BYTES, p[1].x);
    encode(key + 2 * ELEMENT_BYTES, p[2].x);
    return failed;
}

/* j = 16 (16m + c^2)^3 / (m c^4), for m = (A + 2C)(A - 2C) and c = 4C. Overwrites the curve. */
static int encode_j_invariant(uint8_t *bytes, walk *w, const party *self)
{
    limb *j = w->e.plus, *difference = w->k[0];
    limb *minus = self->degree == 3 ? w->e.other : difference, *four_c = self->degree == 3 ? difference : w->e.other;
    int failed;
    sub(difference, w->e.plus, w->e.other);
    mul(minus, minus, w->e.plus);
    sqr(four_c, four_c);
    copy(j, minus);
    times_power_of_two(j, 4);
    add(j, j, four_c);
    sqr(four_c, four_c);
    mul(four_c, four_c, minus);
    failed = invert(four_c);
    sqr(minus, j);
    mul(j, j, minus);
    mul(j, j, four_c);
    times_power_of_two(j, 4);
    encode(bytes, j);
    return failed;
}

OWN_FRAME static int compute_shared(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const party *self,
                                    const fpgen_rng *rng)
{
    walk w;
    point *p = w.points;
    int failed;
    if (decode(p[0].x, peer) || decode(p[1].x, peer + ELEMENT_BYTES) || decode(p[2].x, peer + 2 * ELEMENT_BYTES))
        return 1;
    if (find_curve(&w.e, p, p + 1, p + 2) || complete_curve(&w, self) || make_projective(p, rng))
        return 1;
    three_point_ladder(p, secret, self->secret_bits, &w.e);
    failed = run_walk(&w, p, self->shared_splits, self);
    return failed | encode_j_invariant(shared, &w, self);
}

static int public_for(const party *self, uint8_t *key, const uint8_t *secret, const fpgen_rng *rng)
{
    int failed = compute_public(key, secret, self, rng);
    return CONCLUDE(key, KEY_BYTES, failed, WORK_BYTES);
}

static int shared_for(const party *self, uint8_t *shared, const uint8_t *secret, const uint8_t *peer,
                      const fpgen_rng *rng)
{
    int failed = compute_shared(shared, secret, peer, self, rng);
    return CONCLUDE(shared, ELEMENT_BYTES, failed, WORK_BYTES);
}

int API(public_a)(uint8_t *public_key, const uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    return public_for(&alice, public_key, secret, rng);
}

int API(public_b)(uint8_t *public_key, const uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    return public_for(&bob, public_key, secret, rng);
}

int API(shared_a)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    WITH_DIT;
    return shared_for(&alice, shared, secret, peer, rng);
}

int API(shared_b)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    WITH_DIT;
    return shared_for(&bob, shared, secret, peer, rng);
}
