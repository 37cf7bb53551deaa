/* A Linux program with no C library. It reads a kernel's number, its arguments and an arena, calls the kernel,
 * and writes the arena back. KERNELS and ARENA_BYTES come from the command line. */
#include <stdint.h>

#if defined(__riscv)
enum { READ = 63, WRITE = 64, EXIT = 93 };
#define REGISTER(n) "a" #n
#define NUMBER "a7"
#define TRAP "ecall"
#elif defined(__aarch64__)
enum { READ = 63, WRITE = 64, EXIT = 93 };
#define REGISTER(n) "x" #n
#define NUMBER "x8"
#define TRAP "svc #0"
#else
enum { READ = 3, WRITE = 4, EXIT = 1 };
#define REGISTER(n) "r" #n
#define NUMBER "r7"
#define TRAP "svc #0"
#endif

typedef void kernel(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
extern kernel KERNELS;

static uint64_t request[5];
static uint64_t arena[ARENA_BYTES / 8 + 1];

static long system_call(long number, long first, void *second, long third) {
    register long a __asm__(REGISTER(0)) = first, c __asm__(REGISTER(2)) = third, n __asm__(NUMBER) = number;
    register void *b __asm__(REGISTER(1)) = second;
    __asm__ volatile(TRAP : "+r"(a) : "r"(b), "r"(c), "r"(n) : "memory");
    return a;
}

static void transfer(long direction, void *buffer, long size) {
    for (long done = 0, step; done < size; done += step) {
        step = system_call(direction, direction == WRITE, (char *)buffer + done, size - done);
        if (step <= 0) system_call(EXIT, 0, 0, 0);
    }
}

void _start(void) {
    static kernel *const kernels[] = {KERNELS};
    for (;;) {
        transfer(READ, request, sizeof request);
        transfer(READ, arena, ARENA_BYTES);
        uintptr_t arguments[4];
        for (unsigned i = 0; i < 4; i++) /* the arrays come first, as offsets */
            arguments[i] = (uintptr_t)request[1 + i] + (i < (request[0] >> 8) ? (uintptr_t)arena : 0);
        kernels[request[0] & 0xFF](arguments[0], arguments[1], arguments[2], arguments[3]);
        transfer(WRITE, arena, ARENA_BYTES);
    }
}
