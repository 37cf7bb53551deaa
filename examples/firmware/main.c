/* Runs the field's known-answer test, and then the first iteration of RFC 7748's test of X25519. */

#include "board.h"
#include "p25519.h"
#include "x25519.h"

/* In hexadecimal: a Cortex-M0 cannot divide, and no library is linked. */
static void print_digits(uint32_t value, int at_least)
{
    const char digit[2] = {"0123456789abcdef"[value & 15], 0};
    if (value > 15 || at_least > 1)
        print_digits(value >> 4, at_least - 1);
    print(digit);
}

static void report(const char *kernel, int passed, uint32_t cycles)
{
    print(kernel);
    print(passed ? " ok" : " FAILED");
    if (cycles) { /* QEMU has no cycle counter */
        print(", cycles: 0x");
        print_digits(cycles, 1);
    }
    print("\n");
}

int main(void)
{
    static const uint8_t nine[X25519_SECRET_BYTES] = {9};
    uint8_t shared[X25519_SHARED_BYTES];
    if (p25519_selftest(report) || x25519_shared(shared, nine, nine, NULL))
        return 1;
    print("x25519: ");
    for (size_t i = 0; i < sizeof shared; i++)
        print_digits(shared[i], 2);
    print("\n");
    return 0;
}
