/* The MSP430X CPU with zero wait states: the base instructions and the 20-bit address instructions.
 * Instructions with an extension word, DADD and RETI are not modelled. msp430x_machine.py mirrors `cpu`. */
#include "probe.h"

typedef enum {
    NONE, UNKNOWN_INSTRUCTION, ODD_ADDRESS, NO_MEMORY, READ_ONLY, STACK_OVERFLOW, MULTIPLIER_REGISTER,
    MULTIPLIER_EARLY_READ, MULTIPLIER_EARLY_WRITE, MULTIPLIER_UNDEFINED, MULTIPLIER_MODE
} fault;

#include "mpy32.h"

#define INLINE static inline __attribute__((always_inline))

enum { PC, SP, SR, CG };
enum { C = 1, Z = 2, N = 4, GIE = 8, V = 0x100 };
enum { MOV = 4, ADD, ADDC, SUBC, SUB, CMP, DADD, BIT, BIC, BIS, XOR, AND };
enum { RRC, RRA, RLA, RRU };
enum { REGISTER, INDEXED, INDIRECT, INCREMENT };
enum { BYTE = 0xFF, WORD = 0xFFFF, ADDRESS = 0xFFFFF }; /* an operation's width, as its mask */
enum { RAM = 0x1C00, RAM_END = 0x3C00, FRAM = 0x4000, HIGH_FRAM = 0x10000, MEMORY_END = 0x44000 };
enum { WDTCTL = 0x15C, OLDER_WDTCTL = 0x120 }; /* the self-test holds the watchdog; here it is a plain word */

typedef struct {
    probe probe;
    uint64_t cycles, fault, fault_address, instruction_address;
    uint64_t multiplier_base, multiplier_end;
    uint64_t has_control, control; /* MPY32CTL0, before and after a run */
    uint64_t interruptible_uses; /* accesses to the multiplier with interrupts enabled */
    uint64_t longest_masked;     /* the most cycles in a row with them disabled */
    uint32_t reg[16];
    uint8_t memory[ADDRESS + 2];
} cpu;

typedef struct {
    cpu *cpu;
    multiplier multiplier;
} core;

INLINE void fail(cpu *c, fault reason, uint32_t address) {
    if (__builtin_expect(reason != NONE, 0) && !c->fault) c->fault = reason, c->fault_address = address;
}

/* Check an access, and tell whether it goes to the multiplier. */
INLINE int route(cpu *c, uint32_t address, uint32_t width, int write) {
    if (width != BYTE && address & 1) fail(c, ODD_ADDRESS, address);
    if (address - c->multiplier_base < MULTIPLIER_SPAN) {
        int exists = address - c->multiplier_base == MPY32CTL0 ? (int)c->has_control : address < c->multiplier_end;
        if (width == BYTE || !exists) fail(c, MULTIPLIER_REGISTER, address);
        probe_mix(&c->probe, address);
        c->interruptible_uses += c->reg[SR] & GIE;
        return 1;
    }
    if (address - RAM >= RAM_END - RAM && address != WDTCTL && address != OLDER_WDTCTL) {
        if (address < FRAM || address >= MEMORY_END) fail(c, NO_MEMORY, address);
        if (write && address < HIGH_FRAM) fail(c, READ_ONLY, address);
    }
    probe_access(&c->probe, address, width == BYTE ? 1 : 2, (uint64_t)write);
    return 0;
}

INLINE uint32_t load(core *k, uint32_t address, uint32_t width) {
    cpu *c = k->cpu;
    uint32_t value = c->memory[address] | (uint32_t)c->memory[address + 1] << 8;
    if (route(c, address, width, 0))
        fail(c, multiplier_read(&k->multiplier, address - c->multiplier_base, c->cycles, &value), address);
    return value & width;
}

INLINE void store(core *k, uint32_t address, uint32_t value, uint32_t width) {
    cpu *c = k->cpu;
    if (route(c, address, width, 1)) {
        fail(c, multiplier_write(&k->multiplier, address - c->multiplier_base, (uint16_t)value, &c->cycles), address);
        return;
    }
    c->memory[address] = (uint8_t)value;
    if (width != BYTE) c->memory[address + 1] = (uint8_t)(value >> 8);
}

static uint32_t load_address(core *k, uint32_t address) {
    uint32_t low = load(k, address & ADDRESS, WORD);
    return (low | load(k, (address + 2) & ADDRESS, WORD) << 16) & ADDRESS;
}

static void store_address(core *k, uint32_t address, uint32_t value) {
    store(k, address & ADDRESS, value, WORD);
    store(k, (address + 2) & ADDRESS, value >> 16, WORD);
}

INLINE void set(cpu *c, uint32_t r, uint32_t value) {
    if (r != CG) c->reg[r] = value & (r <= SP ? ADDRESS - 1 : ADDRESS);
}

INLINE uint32_t fetch(cpu *c) {
    uint32_t address = c->reg[PC];
    c->reg[PC] = (address + 2) & ADDRESS;
    return c->memory[address] | (uint32_t)c->memory[address + 1] << 8;
}

static void push(core *k, uint32_t value, uint32_t width) {
    cpu *c = k->cpu;
    set(c, SP, c->reg[SP] - (width == ADDRESS ? 4 : 2));
    if (width == ADDRESS) store_address(k, c->reg[SP], value);
    else store(k, c->reg[SP], value, width);
}

INLINE uint32_t displaced(cpu *c, uint32_t base) { return (base + (uint32_t)(int16_t)fetch(c)) & ADDRESS; }

/* In a base instruction, an index from a pointer into the lower 64 KiB wraps within them. */
INLINE uint32_t indexed(cpu *c, uint32_t r) {
    uint32_t base = r == SR ? 0 : c->reg[r];
    return displaced(c, base) & (base > WORD ? ADDRESS : WORD);
}

INLINE int is_constant(uint32_t r, uint32_t mode) { return r == CG || (r == SR && mode >= INDIRECT); }

INLINE uint32_t source(core *k, uint32_t r, uint32_t mode, uint32_t width, uint32_t *address) {
    cpu *c = k->cpu;
    if (is_constant(r, mode)) return r == SR ? 1u << mode : mode == INCREMENT ? width : mode;
    if (mode == REGISTER) return c->reg[r] & width;
    c->cycles += mode == INDEXED ? 2 : 1;
    *address = mode == INDEXED ? indexed(c, r) : c->reg[r];
    if (mode == INCREMENT && r == PC) return fetch(c) & width;
    if (mode == INCREMENT) set(c, r, *address + (width == BYTE && r != SP ? 1 : 2));
    return load(k, *address, width);
}

INLINE uint32_t sign_of(uint32_t width) { return width ^ width >> 1; }

INLINE uint32_t flagged(cpu *c, uint32_t result, uint32_t width, uint32_t carry, uint32_t overflow) {
    uint32_t flags = (carry ? C : 0) | (result ? 0 : Z) | (result & sign_of(width) ? N : 0) | (overflow ? V : 0);
    c->reg[SR] = (c->reg[SR] & ~(uint32_t)(C | Z | N | V)) | flags;
    return result;
}

INLINE uint32_t add(cpu *c, uint32_t x, uint32_t y, uint32_t carry, uint32_t width) {
    uint32_t total = x + y + carry;
    return flagged(c, total & width, width, total > width, (total ^ x) & (total ^ y) & sign_of(width));
}

static uint32_t shift(cpu *c, uint32_t kind, uint32_t value, uint32_t width) {
    uint32_t sign = sign_of(width);
    if (kind == RLA) return flagged(c, value << 1 & width, width, value & sign, 0);
    uint32_t top = kind == RRA ? value & sign : kind == RRC && c->reg[SR] & C ? sign : 0;
    return flagged(c, value >> 1 | top, width, value & 1, 0);
}

INLINE void double_operand(core *k, uint32_t word) {
    cpu *c = k->cpu;
    uint32_t op = word >> 12, from = word >> 8 & 15, mode = word >> 4 & 3, to = word & 15, in_memory = word & 0x80;
    uint32_t width = word & 0x40 ? BYTE : WORD, address = 0, result = 0, old = 0;
    uint32_t value = source(k, from, mode, width, &address), carry = c->reg[SR] & C;
    int writes = op != CMP && op != BIT;
    if (in_memory) {
        address = indexed(c, to);
        c->cycles += 2;
        if (op != MOV) old = load(k, address, width), c->cycles += writes;
    } else {
        old = c->reg[to] & width;
        if (to == PC) c->cycles += from == PC && mode == INCREMENT ? 1 : 2;
    }
    switch (op) {
    case MOV: result = value; break;
    case ADD: result = add(c, old, value, 0, width); break;
    case ADDC: result = add(c, old, value, carry, width); break;
    case SUBC: result = add(c, old, value ^ width, carry, width); break;
    case SUB: case CMP: result = add(c, old, value ^ width, 1, width); break;
    case BIT: case AND: result = flagged(c, old & value, width, old & value, 0); break;
    case XOR: result = flagged(c, old ^ value, width, old ^ value, old & value & sign_of(width)); break;
    case BIC: result = old & ~value; break;
    case BIS: result = old | value; break;
    default: fail(c, UNKNOWN_INSTRUCTION, word);
    }
    if (writes && in_memory) store(k, address, result, width);
    else if (writes) set(c, to, result);
}

static void single_operand(core *k, uint32_t word) {
    enum { OP_RRC, OP_SWPB, OP_RRA, OP_SXT, OP_PUSH, OP_CALL };
    cpu *c = k->cpu;
    uint64_t start = c->cycles - 1;
    uint32_t op = word >> 7 & 7, mode = word >> 4 & 3, r = word & 15, width = word & 0x40 ? BYTE : WORD, address = 0;
    uint32_t value = source(k, r, mode, width, &address);
    int in_memory = mode != REGISTER && !is_constant(r, mode), has_index = in_memory && mode == INDEXED;
    if (op == OP_PUSH) {
        c->cycles = start + 3 + has_index;
        push(k, value, width);
    } else if (op == OP_CALL) {
        c->cycles = start + 4 + has_index + (has_index && r == SR);
        push(k, c->reg[PC], WORD);
        set(c, PC, value);
    } else {
        if (op == OP_SWPB) value = (value >> 8 | value << 8) & WORD;
        else if (op == OP_SXT) value = flagged(c, (uint32_t)(int8_t)value & ADDRESS, ADDRESS, value & BYTE, 0);
        else value = shift(c, op == OP_RRC ? RRC : RRA, value, width);
        c->cycles += in_memory;
        if (in_memory) store(k, address, value, width);
        else set(c, r, value);
    }
}

static void jump(cpu *c, uint32_t word) {
    uint32_t sr = c->reg[SR], less = !(sr & N) != !(sr & V);
    uint32_t taken[8] = {!(sr & Z), sr & Z, !(sr & C), sr & C, sr & N, !less, less, 1};
    c->cycles++;
    if (taken[word >> 10 & 7]) set(c, PC, c->reg[PC] + 2 * (word & 0x1FF) - 2 * (word & 0x200));
}

static void push_or_pop_many(core *k, uint32_t word) {
    cpu *c = k->cpu;
    uint32_t count = (word >> 4 & 15) + 1, r = word & 15, wide = !(word & 0x100);
    c->cycles += 1 + (count << wide);
    for (uint32_t i = 0; i < count; i++) {
        if (word & 0x200) {
            uint32_t top = c->reg[SP];
            set(c, SP, top + (2u << wide));
            set(c, (r + i) & 15, wide ? load_address(k, top) : load(k, top, WORD));
        } else {
            push(k, c->reg[(r - i) & 15], wide ? ADDRESS : WORD);
        }
    }
}

static void call_address(core *k, uint32_t word) {
    cpu *c = k->cpu;
    uint32_t form = word >> 4 & 15, r = word & 15, target = c->reg[r], pc = c->reg[PC];
    switch (form) {
    case 4: c->cycles += 4; break;
    case 5: c->cycles += 6, target = load_address(k, displaced(c, target)); break;
    case 7: set(c, r, target + 4); /* fall through */
    case 6: c->cycles += 5, target = load_address(k, target); break;
    case 8: c->cycles += 6, target = load_address(k, r << 16 | fetch(c)); break;
    case 9: c->cycles += 6, target = load_address(k, pc + (r << 16 | fetch(c))); break;
    case 11: c->cycles += 4, target = r << 16 | fetch(c); break;
    default: fail(c, UNKNOWN_INSTRUCTION, word);
    }
    push(k, c->reg[PC], ADDRESS);
    set(c, PC, target);
}

/* MOVA, CMPA, ADDA, SUBA and the multi-bit shifts. */
static void address_instruction(core *k, uint32_t word) {
    static const uint8_t CYCLES[16] = {3, 3, 4, 4, 0, 0, 4, 4, 2, 2, 2, 2, 1, 1, 1, 1};
    cpu *c = k->cpu;
    uint32_t form = word >> 4 & 15, from = word >> 8 & 15, to = word & 15, value = c->reg[from];
    c->cycles = c->cycles - 1 + CYCLES[form];
    if (form >= 8 && form < 12) value = from << 16 | fetch(c);
    switch (form) {
    case 1: set(c, from, value + 4); /* fall through */
    case 0: value = load_address(k, value); break;
    case 2: value = load_address(k, from << 16 | fetch(c)); break;
    case 3: value = load_address(k, displaced(c, value)); break;
    case 4: case 5:
        value = c->reg[to] & (form == 4 ? ADDRESS : WORD);
        for (uint32_t i = 0; i <= from >> 2; i++, c->cycles++)
            value = shift(c, from & 3, value, form == 4 ? ADDRESS : WORD);
        break;
    case 6: store_address(k, to << 16 | fetch(c), value); return;
    case 7: store_address(k, displaced(c, c->reg[to]), value); return;
    case 9: case 13: add(c, c->reg[to], value ^ ADDRESS, 1, ADDRESS); return;
    case 10: case 14: value = add(c, c->reg[to], value, 0, ADDRESS); break;
    case 11: case 15: value = add(c, c->reg[to], value ^ ADDRESS, 1, ADDRESS); break;
    }
    if (to == PC) c->cycles += form >= 12 ? 2 : 1;
    set(c, to, value);
}

/* Run until the program counter reaches `stop`, something faults, or the steps run out. */
EXPORT void run(cpu *c, uint32_t stop) {
    core k;
    uint64_t last_enabled = c->cycles;
    k.cpu = c;
    multiplier_reset(&k.multiplier, (uint16_t)c->control);
    for (; c->reg[PC] != stop && !c->fault && c->probe.steps_left; c->probe.steps_left--) {
        c->instruction_address = c->reg[PC];
        if (c->reg[PC] < FRAM || c->reg[PC] >= MEMORY_END) fail(c, NO_MEMORY, c->reg[PC]);
        probe_mix(&c->probe, c->reg[PC]);
        uint32_t word = fetch(c);
        c->cycles++;
        if (word >= 0x4000) double_operand(&k, word);
        else if (word >= 0x2000) jump(c, word);
        else if (word >= 0x1800) fail(c, UNKNOWN_INSTRUCTION, word);
        else if (word >= 0x1400) push_or_pop_many(&k, word);
        else if (word >= 0x1300) call_address(&k, word);
        else if (word >= 0x1000) single_operand(&k, word);
        else address_instruction(&k, word);
        if (c->cycles - last_enabled > c->longest_masked) c->longest_masked = c->cycles - last_enabled;
        if (c->reg[SR] & GIE) last_enabled = c->cycles;
        if (c->reg[SP] < c->probe.lowest) c->probe.lowest = c->reg[SP];
        if (c->reg[SP] < c->probe.stack_floor) fail(c, STACK_OVERFLOW, c->reg[SP]);
    }
    c->control = k.multiplier.control;
}
