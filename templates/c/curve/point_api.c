/* ---- The functions on the opaque type ---- */

#define POINT_BYTES sizeof(point)

int API(point_decode)(API(point) *p, const uint8_t pub[PUBLIC_BYTES])
{
    const int failed = load_point(p->opaque, pub);
    zero_on_failure((uint8_t *)p, POINT_BYTES, failed);
    return failed;
}

OWN_FRAME static int encode_point(uint8_t *pub, const limb *p)
{
    point own;
    copy_point(own, p);
    return store_point(pub, own);
}

int API(point_encode)(uint8_t pub[PUBLIC_BYTES], const API(point) *p)
{
    WITH_DIT;
    const int failed = encode_point(pub, p->opaque);
    return FINISH(pub, PUBLIC_BYTES, failed, POINT_BYTES + BELOW(0));
}

int API(point_add)(API(point) *r, const API(point) *p, const API(point) *q)
{
    WITH_DIT;
    FP(curve_add)(r->opaque, p->opaque, q->opaque);
    return FINISH(NULL, 0, 0, ADD_STACK);
}

int API(point_neg)(API(point) *r, const API(point) *p)
{
    WITH_DIT;
    copy_point(r->opaque, p->opaque);
    negate(r->opaque);
    return FINISH(NULL, 0, 0, BELOW(0));
}

/* With no p, the generator. */
OWN_FRAME static void multiply_any(limb *r, const limb *p, const uint8_t *k)
{
#if COORDINATES == 3
    uint8_t reduced[SCALAR_BYTES];
    scalar number;
    reverse(reduced, k, SCALAR_BYTES);
    SCALAR(reduce_bytes)(number, reduced, SCALAR_BYTES);
    SCALAR(to_bytes)(reduced, number);
    k = reduced;
#endif
    if (p)
        multiply(r, p, k);
    else
        multiply_base(r, k);
}

int API(point_mul)(API(point) *r, const API(point) *p, const uint8_t k[SCALAR_BYTES])
{
    WITH_DIT;
    multiply_any(r->opaque, p->opaque, k);
    return FINISH(NULL, 0, 0, 2 * sizeof(scalar) + BELOW(MUL_STACK));
}

int API(point_mul_base)(API(point) *r, const uint8_t k[SCALAR_BYTES])
{
    WITH_DIT;
    multiply_any(r->opaque, NULL, k);
    return FINISH(NULL, 0, 0, 2 * sizeof(scalar) + BELOW(MUL_BASE_STACK));
}
