# SIDH's steps on Montgomery curves Cy^2 = Cx^3 + Ax^2 + Cx over F_p^2. For even degrees a curve is (A + 2C : 4C), and
# for degree 3 it is (A + 2C : A - 2C). Each `_curve` takes a kernel point, and gives the image curve and the k that
# its `_point` needs.

sidh_double:
  over: fp2
  out: {r: [X2, Z2]}
  in: {p: [X, Z], e: [plus, four_c]}
  body: |
    X2, Z2 = xdbl_projective(X, Z, plus, four_c)

sidh_triple:
  over: fp2
  out: {r: [X3, Z3]}
  in: {p: [X, Z], e: [plus, minus]}
  body: |
    AA = (X + Z)^2
    BB = (X - Z)^2
    cross = (2*X)^2 - AA - BB
    P = plus*AA
    M = minus*BB
    U = BB*M - AA*P
    V = cross*(P - M)
    X3 = X*(U + V)^2
    Z3 = Z*(U - V)^2

isogeny2_curve:
  note: Right only if the kernel is not (0, 0).
  over: fp2
  out: {e: [plus, four_c], k: [k1, k2]}
  in: {kernel: [X, Z]}
  body: |
    four_c = Z^2
    plus = four_c - X^2
    k1 = X + Z
    k2 = X - Z

isogeny2_point:
  over: fp2
  out: {r: [X2, Z2]}
  in: {p: [X, Z], k: [k1, k2]}
  body: |
    U = (X - Z)*k1
    V = (X + Z)*k2
    X2 = X*(U + V)
    Z2 = Z*(U - V)

isogeny3_curve:
  over: fp2
  out: {e: [plus, minus], k: [k1, k2]}
  in: {kernel: [X, Z]}
  body: |
    k1 = X + Z
    k2 = X - Z
    AA = k1^2
    BB = k2^2
    XX = (2*X)^2
    P = XX - AA
    M = XX - BB
    plus = P*(2*(AA + M) + BB)
    minus = M*(2*(BB + P) + AA)

isogeny3_point:
  over: fp2
  out: {r: [X3, Z3]}
  in: {p: [X, Z], k: [k1, k2]}
  body: |
    U = (X - Z)*k1
    V = (X + Z)*k2
    X3 = X*(U + V)^2
    Z3 = Z*(U - V)^2

isogeny4_curve:
  note: Right only if the kernel's x is not 1 or -1.
  over: fp2
  out: {e: [plus, four_c], k: [k1, k2, k3]}
  in: {kernel: [X, Z]}
  body: |
    k1 = X + Z
    k2 = X - Z
    ZZ = 2*Z^2
    k3 = 2*ZZ
    four_c = ZZ^2
    plus = (2*X^2)^2

isogeny4_point:
  over: fp2
  out: {r: [X4, Z4]}
  in: {p: [X, Z], k: [k1, k2, k3]}
  body: |
    S = X + Z
    D = X - Z
    cross = k3*(S*D)
    U = S*k2
    V = D*k1
    XX = (U + V)^2
    ZZ = (U - V)^2
    X4 = XX*(XX + cross)
    Z4 = ZZ*(ZZ - cross)
