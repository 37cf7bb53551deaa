/* Times x25519_shared against libsodium's crypto_scalarmult: interleaved, in one process, best of many batches. */

#define _POSIX_C_SOURCE 199309L
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "x25519.h"

enum { BATCHES = 2000, CALLS = 8 };

static int ours(unsigned char *shared, const unsigned char *secret, const unsigned char *peer)
{
    return x25519_shared(shared, secret, peer, NULL);
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void)
{
    int (*const functions[2])(unsigned char *, const unsigned char *, const unsigned char *) = {ours, crypto_scalarmult};
    unsigned char secret[32], points[2][32] = {{9}, {9}};
    double best[2] = {1e18, 1e18};
    int failed = sodium_init() < 0;
    for (int batch = 0; batch < BATCHES && !failed; batch++) {
        randombytes_buf(secret, sizeof secret);
        for (int side = 0; side < 2; side++) {
            double start = nanoseconds(), each;
            for (int call = 0; call < CALLS; call++) {
                unsigned char shared[32];
                failed |= functions[side](shared, secret, points[side]);
                memcpy(points[side], shared, sizeof shared);
            }
            each = (nanoseconds() - start) / CALLS;
            best[side] = each < best[side] ? each : best[side];
        }
        failed |= memcmp(points[0], points[1], sizeof *points);
    }
    if (failed) {
        fputs("fpgen and libsodium disagree\n", stderr);
        return 1;
    }
    printf("%.2f of the time of libsodium %s\n", best[0] / best[1], sodium_version_string());
    return 0;
}
