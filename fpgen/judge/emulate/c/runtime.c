/* memcpy and memset for freestanding images. They move whole words where they can, as any C library's do. */
#include <stdint.h>
#include <string.h>

typedef uintptr_t __attribute__((may_alias)) word;

__attribute__((weak)) void *memcpy(void *to, const void *from, size_t size) {
    unsigned char *out = to;
    const unsigned char *in = from;
    if ((((uintptr_t)out | (uintptr_t)in) & (sizeof(word) - 1)) == 0) {
        for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word), in += sizeof(word))
            *(word *)out = *(const word *)in;
    }
    while (size--) *out++ = *in++;
    return to;
}

__attribute__((weak)) void *memset(void *to, int byte, size_t size) {
    unsigned char *out = to;
    if (byte == 0 && ((uintptr_t)out & (sizeof(word) - 1)) == 0) {
        for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word)) *(word *)out = 0;
    }
    while (size--) *out++ = (unsigned char)byte;
    return to;
}
