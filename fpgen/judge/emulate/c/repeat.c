/* Calls a kernel on the host, with no interpreter between one call and the next. */
#include "probe.h"

typedef void __attribute__((sysv_abi)) (*kernel)(uint64_t, uint64_t, uint64_t);
typedef void __attribute__((sysv_abi)) (*long_kernel)(
    uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* Passing only three arguments where three will do keeps the others out of a short kernel's time. */
EXPORT void repeat(kernel call, const uint64_t a[8], uint64_t arguments, uint64_t count) {
    uint64_t first = a[0], second = a[1], third = a[2];
    if (arguments <= 3)
        while (count--) call(first, second, third);
    else
        while (count--) ((long_kernel)call)(first, second, third, a[3], a[4], a[5], a[6], a[7]);
}

static int has_features(uint32_t wanted) {
    enum { FEATURE_LEAF = 7 };
    uint32_t a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
    if (a < FEATURE_LEAF) return 0;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(FEATURE_LEAF), "c"(0));
    return (b & wanted) == wanted;
}

EXPORT int has_bmi2_and_adx(void) {
    enum { BMI2 = 1 << 8, ADX = 1 << 19 };
    return has_features(BMI2 | ADX);
}

EXPORT int has_avx512_ifma(void) {
    enum { OSXSAVE = 1 << 27, SAVES_VECTORS = 0xE6, AVX512F = 1 << 16, IFMA = 1 << 21 };
    uint32_t a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(1), "c"(0));
    if (!(c & OSXSAVE)) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & SAVES_VECTORS) == SAVES_VECTORS && has_features(AVX512F | IFMA);
}
