# BN254's scalar field.
name: fr
prime: 0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001
kernels: [add, mul]
