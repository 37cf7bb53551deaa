// Multiplies two vectors in one call of C, and checks the products with math/big.
package main

//go:generate fpgen bundle fr.yaml --out .

import (
	"fmt"
	"math/big"

	"example/fr"
)

func main() {
	const count = 1000
	a, b := make([]fr.Element, count), make([]fr.Element, count)
	for i := range a {
		a[i], b[i] = fr.FromUint(^uint64(i)), fr.FromUint(uint64(i))
	}
	for round := 0; round < 5; round++ {
		fr.MulMany(b, b, a)
	}
	p, _ := new(big.Int).SetString("30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001", 16)
	right := 0
	for i := range b {
		x := new(big.Int).Exp(new(big.Int).SetUint64(^uint64(i)), big.NewInt(5), p)
		if x.Mod(x.Mul(x, big.NewInt(int64(i))), p).Cmp(new(big.Int).SetBytes(b[i].Bytes())) == 0 {
			right++
		}
	}
	fmt.Println(right, "of", count, "right")
}
