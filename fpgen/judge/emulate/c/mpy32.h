/* The MSP430's hardware multiplier in its unsigned modes, with the times at which results appear.
 * Whatever TI's guide leaves undefined is a fault, and so is a result that MPYFRAC or MPYSAT would alter. */

/* Offsets from the MPY register. A 16-bit multiplier ends after SUMEXT. */
enum {
    MPY = 0x00, MAC = 0x04, OP2 = 0x08, RESLO = 0x0A, RESHI = 0x0C, SUMEXT = 0x0E,
    MPY32L = 0x10, MPY32H = 0x12, MAC32L = 0x18, MAC32H = 0x1A, OP2L = 0x20, OP2H = 0x22,
    RES0 = 0x24, RES1 = 0x26, RES2 = 0x28, RES3 = 0x2A, MPY32CTL0 = 0x2C, MULTIPLIER_SPAN = 0x2E
};
enum { CARRY_WORD = 4, RESULT_WORDS = 5 };
enum { MPYFRAC = 0x4, MPYSAT = 0x8, MPYDLYWRTEN = 0x100, MPYDLY32 = 0x200, CONTROL_BITS = 0x3FD };

typedef struct {
    uint64_t ready[RESULT_WORDS]; /* the cycle from which RES0..RES3 and SUMEXT may be read */
    uint16_t word[RESULT_WORDS];
    uint32_t first;
    uint16_t second_low, control;
    uint8_t defined; /* a bit for each result word */
    uint8_t first_is_wide, accumulates, awaits_high;
} multiplier;

/* Indexed by the number of 32-bit operands. */
static const uint8_t LATENCY[3][RESULT_WORDS] = {{3, 3, 4, 4, 3}, {3, 5, 6, 7, 7}, {3, 8, 10, 11, 11}};
/* From the write to OP2H, indexed by whether the first operand has 32 bits. */
static const uint8_t LATENCY_OF_HIGH[2][RESULT_WORDS] = {{0, 3, 4, 4, 4}, {0, 3, 5, 6, 6}};

static inline void multiplier_reset(multiplier *m, uint16_t control) {
    for (int i = 0; i < RESULT_WORDS; i++) m->ready[i] = m->word[i] = 0;
    m->first = m->second_low = 0, m->control = control;
    m->defined = m->first_is_wide = m->accumulates = m->awaits_high = 0;
}

static inline int result_word(uint32_t offset) {
    if (offset >= RES0 && offset <= RES3) return (int)(offset - RES0) / 2;
    return offset == RESLO ? 0 : offset == RESHI ? 1 : offset == SUMEXT ? CARRY_WORD : -1;
}

static inline fault multiplier_read(const multiplier *m, uint32_t offset, uint64_t now, uint32_t *value) {
    int index = result_word(offset);
    *value = index < 0 ? m->control : m->word[index];
    if (index < 0) return offset == MPY32CTL0 ? NONE : MULTIPLIER_REGISTER;
    if (m->control & (MPYFRAC | MPYSAT)) return MULTIPLIER_MODE;
    if (m->awaits_high || now < m->ready[index]) return MULTIPLIER_EARLY_READ;
    return m->defined >> index & 1 ? NONE : MULTIPLIER_UNDEFINED;
}

static inline fault multiply(multiplier *m, uint32_t second, int second_is_wide) {
    int words = m->accumulates && !m->first_is_wide && !second_is_wide ? 2 : 4;
    uint8_t all = (uint8_t)((1 << words) - 1);
    uint64_t before = 0;
    if (m->accumulates) {
        if (m->control & MPYSAT) return MULTIPLIER_MODE;
        if ((m->defined & all) != all) return MULTIPLIER_UNDEFINED;
        for (int i = 0; i < words; i++) before |= (uint64_t)m->word[i] << 16 * i;
    }
    uint64_t total = before + (uint64_t)m->first * second;
    for (int i = 0; i < words; i++) m->word[i] = (uint16_t)(total >> 16 * i);
    m->word[CARRY_WORD] = words == 2 ? (uint16_t)(total >> 32) : total < before;
    m->defined = all | 1 << CARRY_WORD;
    return NONE;
}

/* With delayed writes enabled, a write during a multiplication moves `now` on to its end. */
static inline fault multiplier_write(multiplier *m, uint32_t offset, uint16_t value, uint64_t *now) {
    if (m->awaits_high) {
        if (offset != OP2H) return MULTIPLIER_EARLY_WRITE;
        m->awaits_high = 0;
        for (int i = 1; i < RESULT_WORDS; i++) {
            uint64_t ready = *now + LATENCY_OF_HIGH[m->first_is_wide][i];
            if (ready > m->ready[i]) m->ready[i] = ready;
        }
        return multiply(m, m->second_low | (uint32_t)value << 16, 1);
    }
    if (*now < m->ready[3]) { /* RES3 is always among the last */
        /* MPYDLY32 ends the wait when only half of the result is there. */
        if ((m->control & (MPYDLYWRTEN | MPYDLY32)) != MPYDLYWRTEN) return MULTIPLIER_EARLY_WRITE;
        *now = m->ready[3];
    }
    switch (offset) {
    case MPY: case MAC: case MPY32L: case MAC32L:
        m->first = value, m->first_is_wide = 0, m->accumulates = offset == MAC || offset == MAC32L;
        return NONE;
    case MPY32H: case MAC32H:
        m->first = (m->first & 0xFFFF) | (uint32_t)value << 16;
        m->first_is_wide = 1, m->accumulates = offset == MAC32H;
        return NONE;
    case OP2: case OP2L:
        m->awaits_high = offset == OP2L, m->second_low = value;
        for (int i = 0; i < RESULT_WORDS; i++) m->ready[i] = *now + LATENCY[m->first_is_wide + m->awaits_high][i];
        return m->awaits_high ? NONE : multiply(m, value, 0);
    case RESLO: case RESHI: case RES0: case RES1: case RES2: case RES3:
        m->word[result_word(offset)] = value, m->defined |= 1 << result_word(offset);
        return NONE;
    case MPY32CTL0:
        m->control = value;
        return value & ~CONTROL_BITS ? MULTIPLIER_REGISTER : NONE;
    default:
        return MULTIPLIER_REGISTER;
    }
}
