/* Signs a message with P-256, and prints the key and the signature in the forms that OpenSSL reads. */

#include "board.h"
#include "secp256r1.h"

static void print_hex(const uint8_t *bytes, size_t n)
{
    for (; n > 0; n--, bytes++) {
        const char digits[3] = {"0123456789ABCDEF"[*bytes >> 4], "0123456789ABCDEF"[*bytes & 15], 0};
        print(digits);
    }
}

int main(void)
{
    /* QEMU's board has no source of random bytes. On yours, call secp256r1_keygen once and store what it gives. */
    static const uint8_t secret[SECP256R1_SECRET_BYTES] = {SECRET};
    static const uint8_t message[] = MESSAGE;
    uint8_t pub[SECP256R1_PUBLIC_BYTES], sig[SECP256R1_SIGNATURE_BYTES], der[SECP256R1_DER_BYTES];
    size_t length;
    if (secp256r1_public(pub, secret, NULL) || secp256r1_sign(sig, secret, message, sizeof message - 1, NULL))
        return 1;
    if (secp256r1_verify(sig, pub, message, sizeof message - 1) || secp256r1_to_der(der, &length, sig))
        return 1;
    print("key 3059301306072A8648CE3D020106082A8648CE3D030107034200"); /* X.509's prefix for this curve */
    print_hex(pub, sizeof pub);
    print("\nsignature ");
    print_hex(der, length);
    print("\n");
    return 0;
}
