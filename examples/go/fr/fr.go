// Package fr wraps the bundle that `go generate` writes beside it. cgo compiles fr.c and fr_asm.S by itself.
package fr

// #include "fr.h"
import "C"
import "unsafe"

// Element is a number mod p. Its zero value is 0, and == compares, since a bundle's elements are canonical.
type Element struct{ limbs C.fr_element }

func FromUint(k uint64) (r Element) {
	C.fr_from_uint(&r.limbs[0], C.uint64_t(k))
	return r
}

// Bytes gives the big-endian number.
func (a *Element) Bytes() []byte {
	bytes := make([]byte, C.FR_BYTES)
	C.fr_to_be_bytes((*C.uint8_t)(&bytes[0]), &a.limbs[0])
	return bytes
}

// MulMany sets r[i] = a[i] * b[i]. r may be a or b, and overlaps nothing else.
// A call into C costs more than a product, so make one call for many.
func MulMany(r, a, b []Element) {
	if len(a) != len(r) || len(b) != len(r) {
		panic("fr: the lengths differ")
	}
	if len(r) > 0 {
		C.fr_mul_many(unsafe.Pointer(&r[0]), unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0]), C.size_t(len(r)))
	}
}
