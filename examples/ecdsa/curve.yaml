# The base field of P-256, with the curve y^2 = x^3 - 3x + b and its base point.
name: curve
prime: 2^256 - 2^224 + 2^192 + 2^96 - 1
kernels: [mul, sqr]
constants:
  b: 0x5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b
  gx: 0x6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296
  gy: 0x4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5
formulas:
  double_point: jacobian_double_am3
  add_points: jacobian_add_unchecked
  residual:                    # 0 for a point of the curve
    out: [r]
    in: {p: [x, y]}
    body: r = (x^2 - 3)*x + b - y^2
