/* ---- Words of the hash ---- */

#define WORD_BYTES (WORD_BITS / 8)

#if defined(__MSP430__)
/* Here a compiler calls a library to shift a long word, and branches to add one. So both go by 16-bit digits. */
typedef union {
    hash_word whole;
    uint16_t digits[WORD_BYTES / 2];
} split_word;

OWN_FRAME static hash_word rotated(hash_word x, unsigned count)
{
    split_word from, to;
    from.whole = x;
    for (unsigned i = 0, at = count >> 4; i < WORD_BYTES / 2; i++, at++) {
        const unsigned low = from.digits[at % (WORD_BYTES / 2)], high = from.digits[(at + 1) % (WORD_BYTES / 2)];
        to.digits[i] = (uint16_t)((low >> (count & 15)) | ((high << 1) << (~count & 15)));
    }
    return to.whole;
}

OWN_FRAME MAYBE_UNUSED static hash_word summed(hash_word x, hash_word y)
{
    split_word first, second;
    volatile uint16_t carry = 0;
    first.whole = x, second.whole = y;
    for (unsigned i = 0; i < WORD_BYTES / 2; i++) {
        const uint16_t a = first.digits[i], b = second.digits[i];
        const volatile uint16_t sum = (uint16_t)(a + b + carry);
        first.digits[i] = sum;
        carry = (uint16_t)((a & b) | ((a | b) & ~sum)) >> 15;
    }
    return first.whole;
}

#define ROTATE rotated
#define SHIFT(x, count) (rotated(x, count) & ((hash_word)-1 >> (count)))
#define PLUS summed
#else
#define ROTATE(x, count) (((x) >> (count)) | ((x) << (WORD_BITS - (count))))
#define SHIFT(x, count) ((x) >> (count))
#define PLUS(x, y) ((x) + (y))
#endif
