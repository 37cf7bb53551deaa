/* Arrays of every short length and alignment, which end where the memory does. Prints whether there are lanes. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "f.h"

enum { PAGE = 4096, MOST = 27, SIZE = sizeof(f_element) };

static char *ending_at_a_hole(void)
{
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    return pages + PAGE;
}

int main(void)
{
    char *r_end = ending_at_a_hole(), *u_end = ending_at_a_hole(), *a_end = ending_at_a_hole();
    unsigned *flags_end = (unsigned *)(void *)ending_at_a_hole();
    f_element a[MOST], u[MOST], r[MOST][2], next;
    int wrong = 0;
    f_from_uint(next, 0x123456789abcdefu);
    for (size_t count = 0; count <= MOST; count++)
        for (size_t gap = 0; gap < 8; gap += SMALLEST_GAP) {
            char *lanes_r = r_end - 2 * count * SIZE - gap, *lanes_u = u_end - count * SIZE - gap;
            char *lanes_a = a_end - count * SIZE - gap;
            unsigned *flags = flags_end - count;
            for (size_t i = 0; i < count; i++) {
                f_mul(a[i], next, next);
                f_add(u[i], a[i], f_one);
                f_mul(next, a[i], u[i]);
                flags[i] = next[0] & 1 ? 1u << i : 0;
            }
            memcpy(lanes_a, a, count * SIZE);
            memcpy(lanes_u, u, count * SIZE);
            f_mul_many(lanes_u, lanes_u, lanes_a, count);
            f_pick_many(lanes_r, lanes_u, lanes_a, flags, count);
            for (size_t i = 0; i < count; i++) {
                f_mul(u[i], u[i], a[i]);
                f_pick(r[i][0], u[i], a[i], flags[i]);
            }
            wrong |= memcmp(lanes_u, u, count * SIZE) || memcmp(lanes_r, r, 2 * count * SIZE);
        }
#ifndef ANY_X8
    if (f_x8_supported())
#endif
    {
        f_x8 x[2], y, z;
        f_element got[8];
        f_x8_load(y, u);
        f_x8_load(z, a);
        f_x8_pick(x, y, z, 0x5a);
        f_x8_mul(y, x[0], x[1]);
        f_x8_store(got, y);
        for (unsigned i = 0; i < 8; i++) {
            f_pick(r[i][0], u[i], a[i], (0x5au >> i) & 1);
            f_mul(next, r[i][0], r[i][1]);
            wrong |= memcmp(next, got[i], SIZE) != 0;
        }
    }
    printf("%d\n", f_x8_supported());
    return wrong;
}
