/* Every kind of call on operands that a test writes into the linked program. It ends by the macro EXIT. */
#include "f.h"

static const volatile uint8_t secrets[2 * F_BYTES + 1] = "SECRETS";
static volatile int answers;

void _start(void);
__attribute__((noinline)) static void leave(long status) { EXIT; }

void _start(void)
{
    uint8_t bytes[2 * F_BYTES];
    f_fp2 pair;
    f_limb *const x = pair, *const y = pair + F_LIMBS;
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = secrets[i];
    answers = f_from_bytes(x, bytes) | f_from_be_bytes(y, bytes + F_BYTES);
    answers = f_equal(x, y) | f_is_zero(x) | f_is_odd(y);
    f_add(x, x, y);
    f_sub(y, y, x);
    f_neg(y, y);
    f_half(x, x);
    f_mul_small(y, y, ((uint32_t)bytes[1] << 24) | bytes[2]);
    f_cswap(x, y, bytes[0]);
    f_select(x, x, y, bytes[1]);
    f_cmov(y, x, bytes[2]);
    f_fp2_mul(pair, pair, pair);
    f_pow(x, x, bytes, 2);
    f_batch_inv(pair, pair, 2);
    answers = f_sqrt(x, x);
    f_reduce_bytes(y, bytes, sizeof bytes);
    f_fp2_to_bytes(bytes, pair);
    leave(0);
}
