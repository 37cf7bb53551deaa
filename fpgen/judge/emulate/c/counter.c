/* A hook that counts how often an address is reached. */
#include "probe.h"

EXPORT void on_arrival(void *engine, uint64_t address, uint32_t size, uint64_t *count) {
    (void)engine, (void)address, (void)size;
    ++*count;
}
