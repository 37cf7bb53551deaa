/* Unicorn's hooks. In Python they would cost a hundred times the emulation itself. */
#include "probe.h"

enum { UC_MEM_WRITE = 17, UC_ARM_REG_CPSR = 3, IT_STATE = 0x0600FC00, BLOCK_SLOTS = 1 << 15 };

typedef struct {
    uint64_t address, size, count;
} block;

typedef struct {
    probe probe;
    int (*stop)(void *engine);
    int (*read_register)(void *engine, int name, uint32_t *value); /* these two only for Thumb code */
    int (*write_register)(void *engine, int name, const uint32_t *value);
    uint64_t misaligned;   /* the address of an access that is no multiple of its size, or 0 */
    uint64_t next_address; /* where the last block ended */
    uint64_t jumps;
    uint64_t block_count;
    uint32_t used_slots[BLOCK_SLOTS];
    block blocks[BLOCK_SLOTS]; /* an open hash table: how often each block ran */
} recorder;

EXPORT void on_access(void *engine, int kind, uint64_t address, int size, int64_t value, recorder *r) {
    uint32_t status = 0;
    (void)value;
    /* Before a hook inside an IT block, Unicorn stores the block's state and never takes it back. */
    if (r->read_register) r->read_register(engine, UC_ARM_REG_CPSR, &status);
    if (status & IT_STATE) {
        status &= ~(uint32_t)IT_STATE;
        r->write_register(engine, UC_ARM_REG_CPSR, &status);
    }
    if (address & (uint64_t)(size - 1)) r->misaligned = address;
    probe_access(&r->probe, address, (uint64_t)size, kind == UC_MEM_WRITE);
}

EXPORT void on_block(void *engine, uint64_t address, uint32_t size, recorder *r) {
    if (!r->probe.steps_left || r->block_count == BLOCK_SLOTS - 1) {
        r->stop(engine);
        return;
    }
    r->probe.steps_left--;
    /* Where Unicorn cuts straight-line code into blocks is its own affair, so only jumps enter the trace. */
    if (address != r->next_address) {
        probe_mix(&r->probe, r->next_address << 32 ^ address);
        r->jumps++;
    }
    r->next_address = address + size;

    uint32_t slot = (uint32_t)(address * 0x9E3779B1u >> 12) % BLOCK_SLOTS;
    while (r->blocks[slot].count && (r->blocks[slot].address != address || r->blocks[slot].size != size))
        slot = (slot + 1) % BLOCK_SLOTS;
    if (!r->blocks[slot].count++) {
        r->blocks[slot].address = address;
        r->blocks[slot].size = size;
        r->used_slots[r->block_count++] = slot;
    }
}

EXPORT void forget_blocks(recorder *r) {
    while (r->block_count) r->blocks[r->used_slots[--r->block_count]].count = 0;
    r->jumps = r->next_address = r->misaligned = 0;
}
