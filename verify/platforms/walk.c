/* Prints nothing and needs no library: `walk` returns 0 if a long mix of calls ends in the bytes that Python expects. */
#include "f.h"

static const uint8_t expected[F_BYTES] = {EXPECTED};
static const uint8_t stored[sizeof(f_element)] = {STORED};

int walk(void);

int walk(void)
{
    const uint16_t one = 1;
    f_element x, y, t;
    uint8_t bytes[F_BYTES];
    int wrong = FPGEN_f_ASSEMBLY ? !WANTS_ASSEMBLY : WANTS_ASSEMBLY;
    f_from_uint(x, 0xFEDCBA9876543210u);
    f_reduce_bytes(y, expected, 0);
    for (int i = 0; i < 20; i++) {
        f_sqr(t, x);
        f_sub(y, t, y);
        f_mul(x, x, y);
        f_add(x, x, f_one);
        f_neg(y, y);
        f_to_be_bytes(bytes, x);
        wrong |= f_from_be_bytes(x, bytes) << 1;
    }
    f_inv(x, x);
    f_sqr(t, x);
    wrong |= (f_sqrt(y, t) || !f_is_square(t) || !f_cpu_supported()) << 2;
    f_to_bytes(bytes, x);
    for (unsigned i = 0; i < F_BYTES; i++)
        wrong |= (bytes[i] != expected[i]) << 3;
    for (unsigned i = 0; i < sizeof x && *(const uint8_t *)&one; i++)
        wrong |= (((const uint8_t *)x)[i] != stored[i]) << 4;
    return wrong;
}

#ifdef EXIT
/* Linux's exit, as this processor calls it with the status in the first argument's register. */
void _start(void);
__attribute__((noinline)) static void leave(long status) { EXIT; }
void _start(void) { leave(walk()); }
#elif defined(WITH_MAIN)
int main(void) { return walk(); }
#endif
