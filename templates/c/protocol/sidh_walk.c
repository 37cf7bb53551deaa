/* ---- A long isogeny as a walk of short ones, in the order that a strategy gives ---- */

/* A walk is `steps` isogenies of degree 4 or 3, after one of degree 2 if the exponent of 2 is odd. */
typedef struct {
    unsigned degree, steps, secret_bits;
    const SPLIT *public_splits, *shared_splits;
    const limb *basis, *other_basis, *finish;
    void (*first_step)(limb *p, limb *q, const limb *u, unsigned swap);
} party;

static const party alice = {
    4, EXPONENT_A / 2, SECRET_BITS_A, public_splits_a, shared_splits_a,
    basis_a, basis_b, finish_a, FIRST_STEP_A,
};
static const party bob = {
    3, EXPONENT_B, SECRET_BITS_B, public_splits_b, shared_splits_b,
    basis_b, basis_a, finish_b, FIRST_STEP_B,
};

/* A + 2C and, to the same scale, 4C in a walk of even degree or A - 2C in one of degree 3. */
typedef struct {
    element plus, other;
} curve;

/* For a public key, the first three points are the other party's basis. The rest are multiples of the kernel. */
typedef struct {
    point points[POINTS];
    curve e;
    element k[3]; /* what pushing a point needs of the kernel */
    int affine;   /* whether 4C is still 1 */
} walk;

static void double_point(point *r, const point *p, const walk *w)
{
    if (w->affine)
        FP(double_on_affine)(LIMBS_OF(r), CONST_LIMBS_OF(p), w->e.plus);
    else
        FP(double_point)(LIMBS_OF(r), CONST_LIMBS_OF(p), CONST_LIMBS_OF(&w->e));
}

/* r = [degree^times]p */
static void descend(point *r, const point *p, unsigned times, const party *self, const walk *w)
{
    for (; times > 0; times--, p = r) {
        if (self->degree == 3 && w->affine) {
            FP(triple_on_affine)(LIMBS_OF(r), CONST_LIMBS_OF(p), w->e.plus);
        } else if (self->degree == 3) {
            FP(triple_point)(LIMBS_OF(r), CONST_LIMBS_OF(p), CONST_LIMBS_OF(&w->e));
        } else {
            double_point(r, p, w);
            double_point(r, r, w);
        }
    }
}

/* Pushes the points below the kernel through its isogeny. The curve follows only if it is going to be read. */
static void take_step(walk *w, const point *kernel, unsigned degree, int moves_curve)
{
    limb *e = LIMBS_OF(&w->e), *k = LIMBS_OF(&w->k);
    if (degree == 3 && moves_curve)
        FP(start_3)(e, k, CONST_LIMBS_OF(kernel));
    else if (degree == 3)
        FP(prepare_3)(k, CONST_LIMBS_OF(kernel));
    else if (moves_curve)
        FP(start_4)(e, k, CONST_LIMBS_OF(kernel));
    else
        FP(prepare_4)(k, CONST_LIMBS_OF(kernel));
    w->affine = 0;
    for (point *p = w->points; p != kernel; p++) {
        if (degree == 3)
            FP(push_3)(LIMBS_OF(p), LIMBS_OF(p), k);
        else
            FP(push_4)(LIMBS_OF(p), LIMBS_OF(p), k);
    }
}

/*
 * Checks the order of the first kernel point, which tells that of the whole kernel, and takes the step of
 * degree 2 if there is one. No step has needed `k` yet, so it holds the multiples.
 */
static int begin_walk(walk *w, point *top, const party *self)
{
    point *low = (point *)(void *)&w->k;
    int failed;
    if (self->degree == 3) {
        descend(low, top, 1, self, w);
        return is_zero(top->z) | (is_zero(low->z) ^ 1);
    }
    double_point(low, top, w);
    if (EXPONENT_A % 2)
        double_point(low, low, w);
    failed = is_zero(low->x) | is_zero(low->z);
    double_point(low, low, w);
    failed |= is_zero(low->z) ^ 1;
#if EXPONENT_A % 2
    descend(low, top, 1, self, w);
    FP(start_2)(LIMBS_OF(&w->e), LIMBS_OF(low), CONST_LIMBS_OF(low));
    w->affine = 0;
    for (point *p = w->points; p <= top; p++)
        FP(push_2)(LIMBS_OF(p), LIMBS_OF(p), CONST_LIMBS_OF(low));
#endif
    return failed;
}

/* Walks the isogeny whose kernel `top` generates, and pushes the points below it through. */
static int run_walk(walk *w, point *top, const SPLIT *split_at, const party *self)
{
    const point *bottom = top;
    uint16_t ends[POINTS], *end = ends; /* for each multiple, the step after its last */
    int failed = 0;
    *end = (uint16_t)self->steps;
    for (unsigned step = 0;; step++, top--, end--) {
        for (; *end > step + 1; top++, end++, split_at++) {
            descend(top + 1, top, *split_at, self, w);
            end[1] = (uint16_t)(*end - *split_at);
        }
        if (step == 0)
            failed = begin_walk(w, top, self);
        /* The curve is read by the next step's descent, if it has one, and at the end. */
        take_step(w, top, self->degree, top == bottom || end[-1] > step + 2);
        if (top == bottom)
            return failed;
    }
}
