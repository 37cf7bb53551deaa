/* What an emulator records about one call. probe.py mirrors this structure. */
#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

enum { MAX_REGIONS = 16 };

typedef struct {
    uint64_t start, end, writable;
} region;

typedef struct {
    uint64_t trace;       /* a hash of every address fetched, read or written, in order */
    uint64_t steps_left;  /* ends a call that never returns */
    uint64_t stack_floor; /* accesses between here and `lowest` lower it */
    uint64_t lowest;
    uint64_t stray_kind;  /* 0, or 1 and 2 for a read and a write outside the regions */
    uint64_t stray_address;
    uint64_t region_count; /* 0 allows every access */
    region regions[MAX_REGIONS];
} probe;

static inline void probe_mix(probe *p, uint64_t event) {
    uint64_t product = (p->trace ^ event) * 0x9E3779B97F4A7C15u;
    p->trace = product ^ product >> 32;
}

static inline void probe_access(probe *p, uint64_t address, uint64_t size, uint64_t write) {
    probe_mix(p, address << 8 | size << 1 | write);
    if (address >= p->stack_floor && address < p->lowest) p->lowest = address;
    if (!p->region_count || p->stray_kind) return;
    for (const region *r = p->regions; r < p->regions + p->region_count; r++) {
        if (address >= r->start && address + size <= r->end && write <= r->writable) return;
    }
    p->stray_kind = 1 + write;
    p->stray_address = address;
}
