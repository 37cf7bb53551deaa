/* ---- A signature as SEQUENCE { INTEGER, INTEGER }, by the distinguished rules of X.690 ---- */

#define SEQUENCE_TAG 0x30
#define INTEGER_TAG 0x02

/* Each of these writes backwards from `at`, and returns where it ended. */
static uint8_t *put_header(uint8_t *at, uint8_t tag, size_t length)
{
    *--at = (uint8_t)length;
    if (length >= 256)
        *--at = (uint8_t)(length >> 8);
    if (length >= 128)
        *--at = length >= 256 ? 0x82 : 0x81;
    *--at = tag;
    return at;
}

static uint8_t *put_integer(uint8_t *at, const uint8_t *number)
{
    uint8_t *const end = at;
    size_t length = SCALAR_BYTES;
    for (; length > 1 && *number == 0; length--)
        number++;
    at -= length;
    copy_bytes(at, number, length);
    if (*number >= 0x80)
        *--at = 0;
    return put_header(at, INTEGER_TAG, (size_t)(end - at));
}

static uint8_t *put_signature(uint8_t *end, const uint8_t *sig)
{
    uint8_t *const at = put_integer(put_integer(end, sig + SCALAR_BYTES), sig);
    return put_header(at, SEQUENCE_TAG, (size_t)(end - at));
}

int API(to_der)(uint8_t der[DER_BYTES], size_t *n, const uint8_t sig[SIGNATURE_BYTES])
{
    uint8_t own[DER_BYTES];
    const uint8_t *const start = put_signature(own + DER_BYTES, sig);
    *n = (size_t)(own + DER_BYTES - start);
    copy_bytes(der, start, *n);
    return 0;
}

/* Passes a tag and a length from der[*at], and gives that length, or 0 if there is no room for so many bytes. */
static size_t take_header(const uint8_t *der, size_t n, size_t *at)
{
    size_t length;
    if (n - *at < 2)
        return 0;
    length = der[*at + 1];
    *at += 2;
    if (length >= 0x80) {
        size_t digits = length - 0x80;
        if (digits > 2 || digits > n - *at)
            return 0;
        for (length = 0; digits > 0; digits--)
            length = (length << 8) | der[(*at)++];
    }
    return length <= n - *at ? length : 0;
}

/* It reads leniently, and then accepts only the bytes that it would have written. */
static int parse_signature(volatile uint8_t *sig, const uint8_t *der, size_t n)
{
    uint8_t own[SIGNATURE_BYTES], again[DER_BYTES];
    const uint8_t *start;
    size_t at = 0;
    (void)take_header(der, n, &at);
    for (volatile uint8_t *number = own; number != own + SIGNATURE_BYTES; number += SCALAR_BYTES) {
        const size_t length = take_header(der, n, &at);
        at += length;
        for (size_t i = 1; i <= SCALAR_BYTES; i++)
            number[SCALAR_BYTES - i] = i <= length ? der[at - i] : 0;
    }
    start = put_signature(again + DER_BYTES, own);
    if (n != (size_t)(again + DER_BYTES - start))
        return 1;
    for (at = 0; at < n; at++)
        if (der[at] != start[at])
            return 1;
    copy_bytes(sig, own, SIGNATURE_BYTES);
    return 0;
}

int API(from_der)(uint8_t sig[SIGNATURE_BYTES], const uint8_t *der, size_t n)
{
    const int failed = parse_signature(sig, der, n);
    zero_on_failure(sig, SIGNATURE_BYTES, failed);
    return failed;
}
