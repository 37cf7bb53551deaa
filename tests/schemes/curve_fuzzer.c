/* Gives the parsers seeded mutants of valid inputs, each in a block of its exact size, for the sanitizers to watch. */
#include <stdlib.h>
#include <string.h>

#include "f.h"

static uint8_t *mutant(const uint8_t *valid, size_t have, size_t wanted)
{
    static const uint8_t likely[] = {0, 1, 2, 3, 4, 0x30, 0x7F, 0x80, 0x81, 0x82, 0x83, 0xFF};
    uint8_t *copy = malloc(wanted);
    for (size_t i = 0; i < wanted; i++)
        copy[i] = i < have && rand() % 8 ? valid[i] : rand() % 2 ? likely[rand() % 12] : (uint8_t)rand();
    return copy;
}

static int fill(void *ctx, uint8_t *out, size_t n)
{
    while (n-- > 0)
        *out++ = (uint8_t)rand();
    return ctx != NULL;
}

int main(void)
{
    const fpgen_rng rng = {fill, NULL};
    uint8_t pub[F_PUBLIC_BYTES], secret[F_SECRET_BYTES], sig[F_SIGNATURE_BYTES], again[F_PUBLIC_BYTES];
    int wrong = 0;
    for (int round = 0; round < 3000; round++) {
        f_point point;
        uint8_t *key, *forged;
        wrong |= f_keygen(pub, secret, &rng) | f_sign(sig, secret, NULL, 0, &rng);
        key = mutant(pub, sizeof pub, sizeof pub), forged = mutant(sig, sizeof sig, sizeof sig);
        if (f_point_decode(&point, key) == 0)
            wrong |= f_point_encode(again, &point) | memcmp(again, key, sizeof pub);
        else
            wrong |= !f_verify(forged, key, NULL, 0);
#ifdef F_DER_BYTES
        for (int inner = 0; inner < 20; inner++) {
            uint8_t der[F_DER_BYTES], *odd;
            size_t n, length;
            wrong |= f_to_der(der, &n, forged);
            length = rand() % 2 ? n : (size_t)rand() % (n + 3);
            odd = mutant(der, n, length);
            if (f_from_der(sig, odd, length) == 0)
                wrong |= f_to_der(der, &n, sig) || n != length || memcmp(der, odd, n);
            free(odd);
        }
        key[0] = (uint8_t)(rand() % 5);
        if (f_decompress(again, key) == 0)
            wrong |= f_compress(pub, again) | memcmp(pub, key, F_COMPRESSED_BYTES);
#endif
        free(key), free(forged);
    }
    return wrong != 0;
}
