/* ---- Words of the hash ---- */

#define WORD_BYTES (WORD_BITS / 8)

#if defined(__MSP430__) && (defined(__GNUC__) || defined(__clang__))
/* Here a compiler calls a library to shift a long word, and branches to add one. So both go through the carry by hand. */
typedef union {
    hash_word whole;
    uint16_t digits[WORD_BYTES / 2];
} split_word;

#if WORD_BITS == 32
#define DIGITS(constraint, x) constraint(x.digits[0]), constraint(x.digits[1])
#define BY_ONE_BIT "bit #1, %0\n\trrc %1\n\trrc %0"
#define BY_ONE_DIGIT "xor %1, %0\n\txor %0, %1\n\txor %1, %0"
#define ADDITION "add %2, %0\n\taddc %3, %1"
#else
#define DIGITS(constraint, x) constraint(x.digits[0]), constraint(x.digits[1]), constraint(x.digits[2]), constraint(x.digits[3])
#define BY_ONE_BIT "bit #1, %0\n\trrc %3\n\trrc %2\n\trrc %1\n\trrc %0"
#define BY_ONE_DIGIT "push %0\n\tmov %1, %0\n\tmov %2, %1\n\tmov %3, %2\n\tpop %3"
#define ADDITION "add %4, %0\n\taddc %5, %1\n\taddc %6, %2\n\taddc %7, %3"
#endif

OWN_FRAME static hash_word rotated(hash_word x, unsigned count)
{
    split_word word;
    word.whole = x;
    for (unsigned digits = count >> 4; digits > 0; digits--)
        __asm__(BY_ONE_DIGIT : DIGITS("+r", word) : : "cc");
    for (count &= 15; count > 0; count--)
        __asm__(BY_ONE_BIT : DIGITS("+r", word) : : "cc");
    return word.whole;
}

OWN_FRAME MAYBE_UNUSED static hash_word summed(hash_word x, hash_word y)
{
    split_word first, second;
    first.whole = x, second.whole = y;
    __asm__(ADDITION : DIGITS("+&r", first) : DIGITS("r", second) : "cc");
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
