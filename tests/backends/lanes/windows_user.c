/* Calls a formula of eight arguments by the Windows convention, which keeps the caller's doubles in xmm6 to xmm15. */
#include <string.h>

#define f_g_by8 declared_for_another_convention
#include "f.h"
#undef f_g_by8

typedef f_element eight[8];
__attribute__((ms_abi)) void f_g_by8(eight, eight, eight, eight, eight, eight, eight, unsigned);

__attribute__((ms_abi, noinline)) static int keeps_registers(eight *x, unsigned flags)
{
    register double first __asm__("xmm6") = 1.5, last __asm__("xmm15") = 2.5;
    __asm__ volatile("" : "+x"(first), "+x"(last));
    f_g_by8(x[0], x[1], x[2], x[3], x[4], x[5], x[6], flags);
    __asm__ volatile("" : "+x"(first), "+x"(last));
    return first == 1.5 && last == 2.5;
}

int main(void)
{
    static eight x[7];
    for (unsigned i = 8; i < 56; i++)
        x[i / 8][i % 8][0] = i;
    int is_right = keeps_registers(x, 0x0f);
    for (unsigned i = 0; i < 8; i++) {
        f_element wanted = {i < 4 ? (8 + i) * (16 + i) + (24 + i) * (32 + i) : (40 + i) * (48 + i)};
        is_right &= !memcmp(x[0][i], wanted, sizeof wanted);
    }
    return !is_right;
}
