# Curves y^2 = x^3 + ax + b. Jacobian coordinates stand for (X/Z^2, Y/Z^3), and projective ones for (X/Z, Y/Z).

jacobian_double_a0:
  note: For a = 0. Right for all points.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1]}
  body: |
    M = 3*X1^2
    YY = 2*Y1^2
    S = 2*X1*YY
    Z3 = 2*Y1*Z1
    X3 = M^2 - 2*S
    Y3 = M*(S - X3) - 2*YY^2

jacobian_double_am3:
  note: For a = -3. Right for all points.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1]}
  body: |
    ZZ = Z1^2
    M = 3*((X1 - ZZ)*(X1 + ZZ))
    W = 2*Y1
    Z3 = W*Z1
    WW = W^2
    S = X1*WW
    X3 = M^2 - 2*S
    Y3 = M*(S - X3) - WW^2/2

jacobian_double_modified:  # for any a, with W = a*Z^4 as a fourth coordinate
  inout: {p: [X, Y, Z, W]}
  body: |
    L = (3*X^2 + W)/2
    YY = Y^2
    Z = Y*Z
    S = X*YY
    YYYY = YY^2
    W = YYYY*W
    X = L^2 - 2*S
    Y = L*(S - X) - YYYY

jacobian_add_unchecked:
  note: Right only if p and q are finite and differ. It gives Z3 = 0 for q = -p, and all zeros for q = p.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1], q: [X2, Y2, Z2]}
  body: |
    ZZ1 = Z1^2
    ZZ2 = Z2^2
    U1 = X1*ZZ2
    H = X2*ZZ1 - U1
    S1 = Y1*(Z2*ZZ2)
    R = Y2*(Z1*ZZ1) - S1
    Z3 = H*(Z1*Z2)
    HH = H^2
    HHH = H*HH
    V = U1*HH
    X3 = R^2 - HHH - 2*V
    Y3 = R*(V - X3) - S1*HHH

jacobian_add_affine_unchecked:  # with q as (x, y)
  note: Right only if p is finite and differs from q. It gives Z3 = 0 for q = -p, and all zeros for q = p.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1], q: [X2, Y2]}
  body: |
    X3, Y3, Z3 = jacobian_add_unchecked(X1, Y1, Z1, X2, Y2, 1)

jacobian_add:  # needs a
  note: Right for all points of the curve. Any with Z = 0 is the point at infinity.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1], q: [X2, Y2, Z2]}
  body: |
    X3, Y3, Z3 = jacobian_add_unchecked(X1, Y1, Z1, X2, Y2, Z2)
    X, Y, Z, W = jacobian_double_modified(X1, Y1, Z1, a*Z1^4)
    are_equal = X3 == 0 and Z3 == 0
    p_is_infinite = Z1 == 0
    q_is_infinite = Z2 == 0
    X3 = select(p_is_infinite, X2, select(q_is_infinite, X1, select(are_equal, X, X3)))
    Y3 = select(p_is_infinite, Y2, select(q_is_infinite, Y1, select(are_equal, Y, Y3)))
    Z3 = select(p_is_infinite, Z2, select(q_is_infinite, Z1, select(are_equal, Z, Z3)))

jacobian_add_affine:  # with q as (x, y); needs a
  note: Right for all points of the curve. Any p with Z = 0 is the point at infinity.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1], q: [X2, Y2]}
  body: |
    X3, Y3, Z3 = jacobian_add(X1, Y1, Z1, X2, Y2, 1)

complete_add:  # projective, by Renes, Costello and Batina; needs a and b
  note: Right unless p - q has order 2, so for all points of a group of odd order. Otherwise it gives all zeros.
  out: {r: [X3, Y3, Z3]}
  in: {p: [X1, Y1, Z1], q: [X2, Y2, Z2]}
  body: |
    XX = X1*X2
    YY = Y1*Y2
    ZZ = Z1*Z2
    XY = (X1 + Y1)*(X2 + Y2) - XX - YY
    XZ = (X1 + Z1)*(X2 + Z2) - XX - ZZ
    YZ = (Y1 + Z1)*(Y2 + Z2) - YY - ZZ
    T = a*XZ + 3*b*ZZ
    U = YY - T
    V = YY + T
    W = 3*XX + a*ZZ
    S = a*(XX - a*ZZ) + 3*b*XZ
    X3 = XY*U - YZ*S
    Y3 = U*V + W*S
    Z3 = YZ*V + XY*W
