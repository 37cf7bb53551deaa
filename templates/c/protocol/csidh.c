/*
 * ---- The group action of CSIDH and CTIDH ----
 *
 * The primes are in batches, and each batch takes exactly its bound of isogenies, real or dummy (Banegas et al.). Which
 * prime of the batch one has, and whether its kernel is on the curve or on the twist, is secret. CSIDH is the case of
 * one prime in each batch (Onuki, Aikawa, Yamazaki and Takagi).
 *
 * A round samples two points, and tries one isogeny for each unfinished batch of a pass. The first rounds take the
 * passes in turn, and any more take the last pass, which has every batch. A pass is a row of batches, with a depth for
 * each gap between them. Any part of the row is cut at its shallowest gap.
 */

#define MOST_ROUNDS (PLANNED_ROUNDS + MOST_ATTEMPTS)

typedef struct {
    uint8_t batch, depth;           /* that of the gap after it */
    uint8_t prime, negative, real; /* secret */
    uint8_t end;                   /* of the part that starts here */
    uint8_t unused[2];             /* so that indexing needs no multiplication */
} slot;

typedef struct {
    curve e;
    point points[MOST_PUSHED + 2]; /* a stack: for each part that waits, one on the curve and one on the twist */
    fp u;
    slot slots[BATCHES];
    uint8_t exponents[PRIMES]; /* signed, in two's complement */
    uint8_t left[BATCHES];     /* isogenies still to do; public */
} action;

/* Under the action lies an isogeny, which calls only kernels, or else a chain or some smaller work. */
#define ISOGENY_BYTES (sizeof(isogeny_work) + (MOST_BLOCKS ? 17 : 2) * sizeof(fp) + KERNEL_STACK)
#define CHAIN_BYTES (4 * sizeof(multiple) + LARGER(KERNEL_STACK, HELPER_STACK))
#define WORK_BYTES (sizeof(action) + LARGER(ISOGENY_BYTES, CHAIN_BYTES) + CHAIN_ALLOWANCE + FRAME_ALLOWANCE)

/* Takes the batch's last prime whose exponent is not zero, or else a dummy. */
static void choose_prime(slot *r, const action *s)
{
    unsigned prime = batch_starts[r->batch], exponent = 0;
    for (unsigned i = prime; i < batch_starts[r->batch + 1]; i++) {
        unsigned taken = 0 - below(0, s->exponents[i]);
        prime ^= (prime ^ i) & taken;
        exponent ^= (exponent ^ s->exponents[i]) & taken;
    }
    r->prime = (uint8_t)prime;
    r->negative = (uint8_t)below(0x7F, exponent);
    r->real = (uint8_t)below(0, exponent);
}

/* Gives a slot to each unfinished batch of the pass, and counts them. */
static unsigned fill_slots(action *s, unsigned pass)
{
    unsigned count = 0;
    for (unsigned i = pass_starts[pass]; i < pass_starts[pass + 1]; i++) {
        if (s->left[pass_batches[i]] > 0) {
            slot *r = s->slots + count++;
            r->batch = pass_batches[i];
            r->depth = pass_depths[i];
            choose_prime(r, s);
        } else if (count > 0 && pass_depths[i] < s->slots[count - 1].depth) {
            s->slots[count - 1].depth = pass_depths[i];
        }
    }
    return count;
}

/* A part of one slot needs only the point of that slot's sign. Returns the end of the part's points. */
static point *narrow(point *pair, const slot *first, const slot *end)
{
    if (first + 1 < end)
        return pair + 2;
    move_point_if(pair, pair + 1, first->negative);
    return pair + 1;
}

/* Leaves in the points' orders only the primes of the slots. */
static void clear_other_primes(action *s, const point *end, unsigned count)
{
    for (point *p = s->points; p < end; p++)
        quadruple(p, &s->e);
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        const unsigned first = batch_starts[batch], stop = batch_starts[batch + 1];
        const slot *r = s->slots;
        while (r < s->slots + count && r->batch != batch)
            r++;
        if (r == s->slots + count) {
            multiply_by_all(s->points, end, first, stop, &s->e);
            continue;
        }
        for (unsigned i = first; i + 1 < stop; i++)
            multiply(s->points, end, i, i + 2, i + 1 - below(i, r->prime), &s->e);
    }
}

static void clear_slots(point *p, const point *end, const slot *r, const slot *stop, const curve *e)
{
    for (; r < stop; r++)
        multiply(p, end, batch_starts[r->batch], batch_starts[r->batch + 1], r->prime, e);
}

#if BATCHES < PRIMES
/*
 * A point serves the prime l with probability 1 - 1/l. This refuses just so many more that every prime of a batch
 * fares as the smallest does. The bytes of u keep a source that is stuck from always refusing.
 */
static int toss_coin(unsigned *refused, const action *s, const slot *r, const fpgen_rng *rng)
{
    uint8_t coin[COIN_BYTES];
    unsigned is_less = 0;
    if (rng->fill(rng->ctx, coin, sizeof coin))
        return 1;
    for (unsigned place = 0; place < COIN_BYTES; place++) {
        unsigned threshold = 0, drawn = coin[place] ^ ((const uint8_t *)s->u)[place & 1];
        for (unsigned i = batch_starts[r->batch]; i < batch_starts[r->batch + 1]; i++)
            threshold |= refusals[i * COIN_BYTES + place] & (0 - same(i, r->prime));
        is_less = below(drawn, threshold + is_less);
    }
    *refused |= is_less;
    return 0;
}
#endif

/* Takes the slot's isogeny if its kernel serves. Returns 1 if the source of random bytes fails. */
static int try_isogeny(action *s, const slot *r, const point *kernel, const fpgen_rng *rng)
{
    const unsigned first = batch_starts[r->batch], stop = batch_starts[r->batch + 1];
    unsigned refused = (unsigned)is_zero(kernel->z);
    isogeny_task task;
#if BATCHES < PRIMES
    if (first + 1 < stop && toss_coin(&refused, s, r, rng))
        return 1;
#endif
    (void)rng;
    FPGEN_DECLASSIFY(refused);
    if (refused)
        return 0;
    look_up(&task.degree, primes, first, stop, r->prime);
    task.real = r->real;
    task.blocks = block_counts[r->batch];
    task.giants = giant_counts[r->batch];
    task.singles = single_counts[r->batch];
    isogeny(&s->e, s->points, kernel, &task);
    for (unsigned i = first; i < stop; i++)
        s->exponents[i] = (uint8_t)(s->exponents[i] + ((2u * r->negative - r->real) & (0 - same(i, r->prime))));
    s->left[r->batch]--;
    return 0;
}

static int run_round(action *s, unsigned count, const fpgen_rng *rng)
{
    point *top;
    sample_points(s->points, s->u, &s->e);
    top = narrow(s->points, s->slots, s->slots + count);
    clear_other_primes(s, top, count);
    s->slots->end = (uint8_t)count;
    for (slot *first = s->slots; first < s->slots + count; first++) {
        slot *end = s->slots + first->end;
        while (first + 1 < end) { /* the later part's points wait, under the earlier part's */
            point *later = top - 2, *earlier;
            slot *cut = first + 1;
            for (slot *r = cut + 1; r < end; r++)
                cut = r[-1].depth < cut[-1].depth ? r : cut;
            earlier = cut + 1 < end ? later + 2 : later + 1;
            copy_point(earlier + 1, later + 1);
            copy_point(earlier, later);
            if (cut + 1 == end)
                move_point_if(later, earlier + 1, cut->negative);
            top = narrow(earlier, first, cut);
            clear_slots(later, earlier, first, cut, &s->e);
            clear_slots(earlier, top, cut, end, &s->e);
            cut->end = (uint8_t)(end - s->slots);
            end = cut;
        }
        if (try_isogeny(s, first, --top, rng))
            return 1;
    }
    return 0;
}

OWN_FRAME static int act(uint8_t *output, const uint8_t *secret, const uint8_t *key, const fpgen_rng *rng)
{
    action s;
    volatile uint8_t *exponents = s.exponents, *left = s.left;
    if (!rng || check_secret(secret) || load_curve(&s.e, key) || fp_random(s.u, rng))
        return 1;
    for (unsigned i = 0; i < PRIMES; i++)
        exponents[i] = secret[i];
    for (unsigned batch = 0; batch < BATCHES; batch++)
        left[batch] = bounds[batch];
    mul(s.e.plus, s.e.plus, s.u);
    mul(s.e.minus, s.e.minus, s.u);
    mul(s.e.four_c, s.e.four_c, s.u);
    for (unsigned round = 0, turn = 0;; round++, turn = turn + 1 == LAST_PASS ? 0 : turn + 1) {
        unsigned count = fill_slots(&s, round + 1 <= PLANNED_ROUNDS ? turn : LAST_PASS);
        if (count == 0 && round + 1 > PLANNED_ROUNDS)
            break;
        if (round == MOST_ROUNDS || stir(s.u, rng) || (count > 0 && run_round(&s, count, rng)))
            return 1;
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

static const uint8_t first_curve[FP_BYTES] = {0};

int API(keygen)(uint8_t *public_key, uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = draw_secret(secret, rng) ? 1 : act(public_key, secret, first_curve, rng);
    zero_on_failure(secret, PRIMES, failed);
    return FINISH(public_key, FP_BYTES, failed, WORK_BYTES);
}

int API(public)(uint8_t *public_key, const uint8_t *secret, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = act(public_key, secret, first_curve, rng);
    return FINISH(public_key, FP_BYTES, failed, WORK_BYTES);
}

int API(shared)(uint8_t *shared, const uint8_t *secret, const uint8_t *peer, const fpgen_rng *rng)
{
    WITH_DIT;
    int failed = check_key(peer, rng) ? 1 : act(shared, secret, peer, rng);
    return FINISH(shared, FP_BYTES, failed, WORK_BYTES);
}
