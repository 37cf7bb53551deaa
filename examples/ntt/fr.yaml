# BN254's scalar field. Its multiplicative group, which 5 generates, has a subgroup of order 2^28.
name: fr
prime: 36u^4 + 36u^3 + 18u^2 + 6u + 1
where: {u: 4965661367192848881}
kernels: [add, sub, mul, sqr]
lanes: 8
powers: {to_order_2_28: (p - 1) / 2^28}
formulas: {butterfly: butterfly}
