/* A repeatable stand-in for a random source, for measuring and testing. No protocol's folder holds it. */

#include <stddef.h>
#include <stdint.h>

/* Set from outside: a state that is not zero, and how many calls succeed before one fails. */
struct {
    uint32_t state, calls_left;
} fpgen_seed = {1, 0};

static int fill(void *ctx, uint8_t *out, size_t n)
{
    (void)ctx;
    if (fpgen_seed.calls_left-- == 0)
        return -1;
    for (; n > 0; n--) {
        fpgen_seed.state ^= fpgen_seed.state << 13;
        fpgen_seed.state ^= fpgen_seed.state >> 17;
        fpgen_seed.state ^= fpgen_seed.state << 5;
        *out++ = (uint8_t)fpgen_seed.state;
    }
    return 0;
}

const struct {
    int (*fill)(void *ctx, uint8_t *out, size_t n);
    void *ctx;
} fpgen_seeded_rng = {fill, NULL};
