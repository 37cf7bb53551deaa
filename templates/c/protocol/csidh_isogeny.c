/*
 * ---- An isogeny of odd degree, which may be a secret one of a few ----
 *
 * The new curve and each point's image are products over half of the kernel, with the curve in Edwards form (Meyer and
 * Reith). The odd multiples come as sums and differences of baby steps and giant steps (Bernstein, De Feo, Leroux and
 * Smith), and what those leave comes one by one. The work is that of the largest degree. The products are put aside
 * when they hold all the factors of the true one.
 */

typedef struct {
    entry degree;
    unsigned real;                    /* secret. If it is 0, the same work changes nothing */
    unsigned blocks, giants, singles; /* pairs of baby steps; the most giant steps; the most multiples that they leave */
} isogeny_task;

#if MOST_BLOCKS
typedef struct {
    fp halves[2][3], points[MOST_PUSHED][5];
} block;
#endif

typedef struct {
    point products[1 + MOST_PUSHED], kept[1 + MOST_PUSHED]; /* for the curve, and then for each point */
    point splits[MOST_PUSHED];
    const point *splits_end;
    unsigned factors_left, is_secret;
    multiple twice, step, held[3];
#if MOST_BLOCKS
    block blocks[MOST_BLOCKS];
    fp squares[MOST_PUSHED][3];
#endif
} isogeny_work;

static void move_products_if(point *to, const point *from, const isogeny_work *w, unsigned flag)
{
    move_point_if(to, from, flag);
    for (const point *p = w->splits; p < w->splits_end; p++)
        move_point_if(++to, ++from, flag);
}

/* The products have taken `count` more factors. */
static void count_factors(isogeny_work *w, unsigned count)
{
    unsigned wanted = below(w->factors_left, count) ^ 1;
    w->factors_left -= count & (0 - wanted);
    if (w->is_secret)
        move_products_if(w->kept, w->products, w, wanted);
}

static void drop_unwanted_factors(isogeny_work *w)
{
    if (w->is_secret)
        move_products_if(w->products, w->kept, w, 1);
}

/* The terms of an arithmetic progression of multiples. Before the first one comes its negative, or else nothing. */
typedef struct {
    multiple *current, *next, *spare;
    const multiple *previous, *step;
} progression;

static void start_progression(progression *s, isogeny_work *w, const multiple *step, int is_symmetric)
{
    s->current = w->held;
    s->next = w->held + 1;
    s->spare = w->held + 2;
    s->previous = is_symmetric ? s->current : NULL;
    s->step = step;
}

static void advance(progression *s, const curve *e)
{
    multiple *last = s->current;
    if (s->previous)
        add_multiples(s->next, last, s->step, s->previous);
    else
        double_multiple(s->next, last, e);
    s->previous = last;
    s->current = s->next;
    s->next = s->spare;
    s->spare = last;
}

#if MOST_BLOCKS
/* Fills the blocks from the odd multiples of the kernel, which is in held[0]. The first giant step goes to `step`. */
OWN_FRAME static void take_baby_steps(isogeny_work *w, unsigned blocks, const curve *e)
{
    fp squared[3], babies[2][4], quadratics[2][3];
    progression odd;
    block *b = w->blocks;
    start_progression(&odd, w, &w->twice, 1);
    for (unsigned i = 0; i < 2 * blocks; i++) {
        fp(*squares)[3] = w->squares, (*quartic)[5] = b->points;
        if (i > 0)
            advance(&odd, e);
        if (i == blocks)
            add_multiples(&w->step, odd.current, odd.previous, &w->twice);
        FP(squares)(LIMBS_OF(squared), LIMBS_OF(&odd.current->split));
        FP(baby_step)(LIMBS_OF(babies[i & 1]), LIMBS_OF(squared), CONST_LIMBS_OF(e));
        if (!(i & 1))
            continue;
        FP(curve_block)(LIMBS_OF(b->halves[0]), LIMBS_OF(babies[0] + 1), LIMBS_OF(babies[1] + 1));
        FP(curve_block)(LIMBS_OF(b->halves[1]), LIMBS_OF(babies[0]), LIMBS_OF(babies[1]));
        for (const point *p = w->splits; p < w->splits_end; p++, squares++, quartic++) {
            if (i == 1)
                FP(squares)(LIMBS_OF(squares), CONST_LIMBS_OF(p));
            FP(quadratic)(LIMBS_OF(quadratics[0]), LIMBS_OF(babies[0]), LIMBS_OF(squares));
            FP(quadratic)(LIMBS_OF(quadratics[1]), LIMBS_OF(babies[1]), LIMBS_OF(squares));
            FP(point_block)(LIMBS_OF(quartic), LIMBS_OF(quadratics[0]), LIMBS_OF(quadratics[1]));
        }
        b++;
    }
}

OWN_FRAME static void take_giant_steps(isogeny_work *w, unsigned blocks, unsigned giants, const curve *e)
{
    fp squared[3], monomials[5];
    progression steps;
    start_multiple(w->held, &w->step.plain);
    if (giants > 1)
        double_multiple(&w->step, w->held, e);
    start_progression(&steps, w, &w->step, 1);
    for (unsigned i = 0; i < giants; i++) {
        block *b = w->blocks;
        if (i > 0)
            advance(&steps, e);
        FP(squares)(LIMBS_OF(squared), LIMBS_OF(&steps.current->split));
        FP(monomials)(LIMBS_OF(monomials), LIMBS_OF(squared));
        for (unsigned j = 0; j < blocks; j++, b++) {
            fp(*quartic)[5] = b->points;
            point *product = w->products;
            FP(absorb_curve_block)(product->x, LIMBS_OF(b->halves[0]), LIMBS_OF(monomials));
            FP(absorb_curve_block)(product->z, LIMBS_OF(b->halves[1]), LIMBS_OF(monomials));
            for (const point *p = w->splits; p < w->splits_end; p++)
                FP(absorb_point_block)(LIMBS_OF(++product), LIMBS_OF(quartic++), LIMBS_OF(monomials));
        }
        count_factors(w, 4 * blocks);
    }
    drop_unwanted_factors(w);
}
#endif

/* The first `singles` even multiples of the kernel. */
static void take_single_steps(isogeny_work *w, unsigned singles, const curve *e)
{
    progression even;
    start_multiple(w->held, &w->twice.plain);
    start_progression(&even, w, &w->twice, 0);
    for (unsigned i = 0; i < singles; i++) {
        point *product = w->products;
        if (i > 0)
            advance(&even, e);
        mul(product->x, product->x, even.current->split.x);
        mul(product->z, product->z, even.current->split.z);
        for (const point *p = w->splits; p < w->splits_end; p++)
            FP(absorb)(LIMBS_OF(++product), CONST_LIMBS_OF(p), LIMBS_OF(&even.current->split));
        count_factors(w, 1);
    }
    drop_unwanted_factors(w);
}

/* coefficient = coefficient^degree * product^8, where the isogeny is real. The two powers share their squarings. */
OWN_FRAME static void update_coefficient(limb *coefficient, const limb *product, const isogeny_task *task)
{
    const entry *degree = &task->degree;
    fp power, more;
    unsigned bit = 8;
    while (bit <= degree->most >> 1)
        bit <<= 1;
    copy(power, one);
    fp_cmov(power, coefficient, below(0, degree->value & bit));
    while (bit > 1) {
        if (bit == 8)
            mul(power, power, product);
        sqr(power, power);
        bit >>= 1;
        if (degree->any & bit) {
            mul(more, power, coefficient);
            fp_cmov(power, more, below(0, degree->value & bit));
        }
    }
    fp_cmov(coefficient, power, task->real);
}

/* Pushes the points from `points` up to `kernel` through the isogeny. None of them is in the kernel, or it is infinity. */
OWN_FRAME static void isogeny(curve *e, point *points, const point *kernel, const isogeny_task *task)
{
    isogeny_work w;
    point *product = w.products, *kept = w.kept, *to = w.splits;
    for (const point *p = points; p <= kernel; p++, product++, kept++) {
        copy(product->x, one);
        copy(product->z, one);
        copy_point(kept, product);
        if (p < kernel)
            split(to++, p);
    }
    w.splits_end = to;
    w.factors_left = task->degree.value >> 1;
    w.is_secret = task->degree.least != task->degree.most;
    start_multiple(w.held, kernel);
    double_multiple(&w.twice, w.held, e);
#if MOST_BLOCKS
    if (task->blocks > 0) {
        take_baby_steps(&w, task->blocks, e);
        take_giant_steps(&w, task->blocks, task->giants, e);
    }
#endif
    take_single_steps(&w, task->singles, e);

    update_coefficient(e->plus, w.products->x, task);
    update_coefficient(e->minus, w.products->z, task);
    sub(e->four_c, e->plus, e->minus);
    for (product = w.products + 1; points < kernel; points++, product++) {
        sqr(product->x, product->x);
        sqr(product->z, product->z);
        mul(product->x, product->x, points->x);
        mul(product->z, product->z, points->z);
        move_point_if(points, product, task->real);
    }
}
