# The shares are of all four steps, for CSIDH-512.
double_point: {use: xdbl_projective, share: 4%}
add_points: {use: xadd, share: 50%}

double_and_add:  # q = p + q and p = 2p
  share: 1%
  inout: {p: [X1, Z1], q: [X2, Z2]}
  in: {d: [Xd, Zd], e: [plus, four_c]}
  body: |
    X2, Z2 = xadd(X1, Z1, X2, Z2, Xd, Zd)
    X1, Z1 = xdbl_projective(X1, Z1, plus, four_c)

absorb_in_curve:  # one multiple of the kernel, into the products that give the new curve
  share: 7%
  inout: {product: [S, D]}
  in: {multiple: [X, Z]}
  body: |
    S = S*(X + Z)
    D = D*(X - Z)

absorb_in_point:  # and into those that give the image of p
  share: 30%
  inout: {product: [S, D]}
  in: {p: [Xp, Zp], multiple: [X, Z]}
  body: |
    U = (Xp - Zp)*(X + Z)
    V = (Xp + Zp)*(X - Z)
    S = S*(U + V)
    D = D*(U - V)
