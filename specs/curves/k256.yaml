# secp256k1, whose name is that of its field's spec.
name: k256
prime: 2^256 − 2^32 − 977
range: lazy
curve:
  model: weierstrass
  a: 0
  b: 7
  generator: [0x79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798,
              0x483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8]
  order: 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141
  hash: sha256
