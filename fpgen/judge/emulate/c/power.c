/* Simulated power traces: for each instruction, the number of register bits that it flips, plus noise. */
#include "probe.h"

enum { MAX_SAMPLES = 1 << 18, REGISTERS = 14 };

typedef struct {
    int (*stop)(void *engine);
    int (*read_registers)(void *engine, const int *numbers, void **values, int count);
    uint64_t trigger, marks, first_mark, last_mark; /* samples lie between two arrivals at the trigger */
    uint64_t group, length, noise;
    int numbers[REGISTERS];
    uint32_t previous[REGISTERS];
    uint64_t sums[2][MAX_SAMPLES], squares[2][MAX_SAMPLES];
} scope;

static uint32_t weight(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

static uint64_t flipped_bits(void *engine, scope *s) {
    uint32_t now[REGISTERS], flips = 0;
    void *values[REGISTERS];
    for (int i = 0; i < REGISTERS; i++) values[i] = now + i;
    s->read_registers(engine, s->numbers, values, REGISTERS);
    for (int i = 0; i < REGISTERS; i++) {
        flips += weight(now[i] ^ s->previous[i]);
        s->previous[i] = now[i];
    }
    return flips;
}

EXPORT void on_instruction(void *engine, uint64_t address, uint32_t size, scope *s) {
    (void)size;
    s->marks += address == s->trigger;
    if (s->marks < s->first_mark) return;
    if (s->marks >= s->last_mark || s->length == MAX_SAMPLES) {
        s->stop(engine);
        return;
    }
    uint64_t sample = flipped_bits(engine, s);
    if (address == s->trigger && s->marks == s->first_mark) return; /* there is no previous state yet */
    s->noise = s->noise * 6364136223846793005u + 1442695040888963407u;
    sample += weight((uint32_t)(s->noise >> 48)); /* sixteen fair bits: a standard deviation of 2 */
    s->sums[s->group][s->length] += sample;
    s->squares[s->group][s->length++] += sample * sample;
}
