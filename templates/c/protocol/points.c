/* ---- Projective x-coordinates. Formulas in the field's assembly do the arithmetic on them ---- */

typedef struct {
    element x, z;
} point;

static void swap_points(point *p, point *q, unsigned flag)
{
    cswap(p->x, q->x, flag);
    cswap(p->z, q->z, flag);
}
