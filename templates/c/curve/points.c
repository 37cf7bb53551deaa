/* ---- Points of a Weierstrass or Edwards curve ---- */

MAYBE_UNUSED static void copy_point(limb *r, const limb *p)
{
    for (unsigned at = 0; at != COORDINATES * LIMBS; at += LIMBS)
        FP(copy)(r + at, p + at);
}

/* From affine X and Y. */
static void complete_point(limb *p)
{
    FP(copy)(Z(p), FP(one));
#if COORDINATES == 4
    FP(mul)(T(p), X(p), Y(p));
#endif
}

static void multiply(limb *r, const limb *p, const uint8_t *k)
{
#ifdef SPLIT_CONSTANTS
    halves h;
    split(&h, k);
    FP(curve_mul_split)(r, p, h.first, h.second);
#else
    FP(curve_mul)(r, p, k);
#endif
}

static void multiply_base(limb *r, const uint8_t *k)
{
#ifdef HAS_MUL_BASE
    FP(curve_mul_base)(r, k);
#else
    FP(copy)(X(r), FP(curve_gx));
    FP(copy)(Y(r), FP(curve_gy));
    complete_point(r);
    multiply(r, r, k);
#endif
}

/* r = u * G + v * p, for public numbers. It may overwrite p, which is not r. */
static void multiply_both(limb *r, limb *p, const uint8_t *u, const uint8_t *v)
{
#if defined(HAS_DOUBLE_MUL) && defined(SPLIT_CONSTANTS)
    halves h;
    split(&h, v);
    FP(curve_double_mul_split)(r, p, u, h.first, h.second);
#elif defined(HAS_DOUBLE_MUL)
    FP(curve_double_mul)(r, p, u, v);
#else
#ifdef HAS_JOINT_MUL
    if (!FP(curve_joint_mul)(r, p, u, v)) /* it fails only where two points meet, as a chosen key can make them */
        return;
#endif
    multiply(p, p, v);
    multiply_base(r, u);
    FP(curve_add)(r, r, p);
#endif
}

#ifdef CHECKED_MULTIPLE
/* r = CHECKED_MULTIPLE * p, by additions alone: the faster programs need not hold outside the generator's subgroup. */
static void multiply_to_check(limb *r, const limb *p)
{
    static const char bits[] = CHECKED_MULTIPLE;
    copy_point(r, p);
    for (const char *bit = bits + 1; *bit; bit++) {
        FP(curve_add)(r, r, r);
        if (*bit == '1')
            FP(curve_add)(r, r, p);
    }
}
#endif
