# Twisted Edwards curves ax^2 + y^2 = 1 + dx^2y^2, in the extended coordinates of Hisil, Wong, Carter and Dawson:
# x = X/Z, y = Y/Z and xy = T/Z.

edwards_add:  # needs a and d
  note: Right for all points where a is a square and d is not. On other curves some pairs give Z3 = 0.
  out: {r: [X3, Y3, Z3, T3]}
  in: {p: [X1, Y1, Z1, T1], q: [X2, Y2, Z2, T2]}
  body: |
    XX = X1*X2
    YY = Y1*Y2
    E = (X1 + Y1)*(X2 + Y2) - XX - YY
    H = YY - a*XX
    TT = d*(T1*T2)
    ZZ = Z1*Z2
    F = ZZ - TT
    G = ZZ + TT
    X3 = E*F
    Y3 = G*H
    Z3 = F*G
    T3 = E*H

edwards_add_am1:  # one product fewer; needs d
  note: For a = -1. Right for all points where -1 is a square and d is not. On other curves some pairs give Z3 = 0.
  out: {r: [X3, Y3, Z3, T3]}
  in: {p: [X1, Y1, Z1, T1], q: [X2, Y2, Z2, T2]}
  body: |
    A = (Y1 - X1)*(Y2 - X2)
    B = (Y1 + X1)*(Y2 + X2)
    E = B - A
    H = B + A
    TT = 2*d*(T1*T2)
    ZZ = 2*(Z1*Z2)
    F = ZZ - TT
    G = ZZ + TT
    X3 = E*F
    Y3 = G*H
    Z3 = F*G
    T3 = E*H

edwards_double:  # needs a; it does not read T1
  note: Right for all points where a is a square and d is not. On other curves some give Z3 = 0.
  out: {r: [X3, Y3, Z3, T3]}
  in: {p: [X1, Y1, Z1, T1]}
  body: |
    XX = X1^2
    YY = Y1^2
    E = (X1 + Y1)^2 - XX - YY
    G = a*XX + YY
    H = a*XX - YY
    F = G - 2*Z1^2
    X3 = E*F
    Y3 = G*H
    Z3 = F*G
    T3 = E*H
