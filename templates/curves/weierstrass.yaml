# The formulas of a Weierstrass curve's programs. judge/prove/group/laws.py says what each must give.

plus: complete_add

infinity:
  out: {r: [X, Y, Z]}
  body: X, Y, Z = 0, 1, 0

base:
  out: {r: [x, y]}
  body: x, y = base_x, base_y

negated:
  inout: {p: [X, Y, Z]}
  flags: [negative]
  body: Y = select(negative, -Y, Y)

negated_affine:
  inout: {p: [x, y]}
  flags: [negative]
  body: y = select(negative, -y, y)

endomorphism:
  inout: {p: [x, y]}
  body: x = beta*x

double_a0:
  inout: {p: [X, Y, Z]}
  body: X, Y, Z, W = jacobian_double_modified(X, Y, Z, 0)

double_by_calls:  # jacobian_double_modified, with one addition fewer where none are merged
  inout: {p: [X, Y, Z, W]}
  body: |
    XX = X^2
    L = XX + (XX + W)/2
    YY = Y^2
    Z = Y*Z
    S = X*YY
    YYYY = YY^2
    W = YYYY*W
    X = L^2 - 2*S
    Y = L*(S - X) - YYYY

double_minus_3:  # for a = -3, with no W
  inout: {p: [X, Y, Z]}
  body: |
    ZZ = Z^2
    D = (X - ZZ)*(X + ZZ)
    L = D + D/2
    YY = Y^2
    Z = Y*Z
    S = X*YY
    X = L^2 - 2*S
    Y = L*(S - X) - YY^2

double_by_squares:  # jacobian_double_modified, with a square in the place of one product
  inout: {p: [X, Y, Z, W]}
  body: |
    XX = X^2
    L = XX + (XX + W)/2
    YY = Y^2
    Z = Y*Z
    YYYY = YY^2
    SS = (X + YY)^2 - XX - YYYY
    W = YYYY*W
    X = L^2 - SS
    Y = L*(SS/2 - X) - YYYY

add_same_z:  # Meloni's: q = p + q. Z is multiplied by H, and p is given the new Z too
  inout: {p: [X1, Y1], q: [X2, Y2]}
  out: [H]
  body: |
    H = X2 - X1
    R = Y2 - Y1
    HH = H^2
    B = X2*HH
    X1 = X1*HH
    Y1 = Y1*(B - X1)
    X2 = R^2 - X1 - B
    Y2 = R*(X1 - X2) - Y1

add_affine:  # Z is multiplied by H
  out: [HH]
  inout: {p: [X, Y, Z]}
  in: {q: [x, y]}
  body: |
    ZZ = Z^2
    H = x*ZZ - X
    R = y*(Z*ZZ) - Y
    Z = Z*H
    HH = H^2
    HHH = H*HH
    V = X*HH
    X = R^2 - HHH - 2*V
    Y = R*(V - X) - Y*HHH

add_signed_with_ratio:
  out: [HH]
  inout: {p: [X, Y, Z]}
  in: {q: [x, y]}
  flags: [negative]
  body: HH, X, Y, Z = add_affine(X, Y, Z, negated_affine(x, y, negative))

add_signed:
  inout: {p: [X, Y, Z]}
  in: {q: [x, y]}
  flags: [negative]
  body: HH, X, Y, Z = add_affine(X, Y, Z, negated_affine(x, y, negative))

add_signed_modified:
  inout: {p: [X, Y, Z, W]}
  in: {q: [x, y]}
  flags: [negative]
  body: |
    HH, X, Y, Z = add_affine(X, Y, Z, negated_affine(x, y, negative))
    W = W*HH^2
