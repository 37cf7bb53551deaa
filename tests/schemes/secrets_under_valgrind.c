/* Runs an exchange with the secrets and the random bytes marked undefined. Memcheck then reports any branch or
 * address that depends on them. Without valgrind it is an exchange for the sanitizers, on buffers of exact size. */

#ifdef WITH_VALGRIND
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_UNDEFINED(address, size) ((void)0)
#define VALGRIND_MAKE_MEM_DEFINED(address, size) ((void)0)
#endif
#include <stdlib.h>
#include <string.h>

#define FPGEN_DECLASSIFY(variable) ((void)VALGRIND_MAKE_MEM_DEFINED(&(variable), sizeof(variable)))
#include PROTOCOL_SOURCE

static int fill_secretly(void *ctx, uint8_t *out, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = ctx ? 0 : (uint8_t)rand();
    (void)VALGRIND_MAKE_MEM_UNDEFINED(out, n);
    return 0;
}

static uint8_t *new_secret(size_t size)
{
    uint8_t *secret = malloc(size);
    for (size_t i = 0; i < size; i++)
        secret[i] = (uint8_t)rand();
    (void)VALGRIND_MAKE_MEM_UNDEFINED(secret, size);
    return secret;
}

static void publish(int status, uint8_t *output, size_t size)
{
    (void)VALGRIND_MAKE_MEM_DEFINED(&status, sizeof status);
    (void)VALGRIND_MAKE_MEM_DEFINED(output, size);
    (void)output, (void)size;
    if (status)
        exit(3);
}

int main(void)
{
    /* The second source gives nothing but zeros, which must do no harm. */
    const fpgen_rng good = {fill_secretly, NULL}, stuck = {fill_secretly, "zeros"};
    uint8_t *a = new_secret(SECRET_A), *b = new_secret(SECRET_B), *key = malloc(PUBLIC), *shared = malloc(SHARED);
    int differ;
#ifdef KEYGEN
    publish(KEYGEN(key, a, &good), key, PUBLIC);
    publish(KEYGEN(key, b, &good), key, PUBLIC);
#endif
    publish(PUBLIC_A(key, a, &good), key, PUBLIC);
    publish(SHARED_B(shared, b, key, &stuck), shared, SHARED);
    publish(PUBLIC_B(key, b, &stuck), key, PUBLIC);
    publish(SHARED_A(key, a, key, &good), key, SHARED); /* in place */
    differ = memcmp(shared, key, SHARED) != 0;
    free(a), free(b), free(key), free(shared);
    return differ;
}
