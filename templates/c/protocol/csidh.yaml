# The shares are of all four steps, for CSIDH-512.
double_point: {use: xdbl_projective, share: 4%}

double_and_add:  # q = p + q and p = 2p
  share: 1%
  inout: {p: [X1, Z1], q: [X2, Z2]}
  in: {d: [Xd, Zd], e: [plus, four_c]}
  body: |
    X2, Z2 = xadd(X1, Z1, X2, Z2, Xd, Zd)
    X1, Z1 = xdbl_projective(X1, Z1, plus, four_c)

split:  # the form in which the rest take a point, since most points are read more than once
  share: 2%
  out: {r: [S, D]}
  in: {p: [X, Z]}
  body: |
    S = X + Z
    D = X - Z

add_split:  # r = p + q, given d = p - q. Neither r nor d is split
  share: 50%
  out: {r: [X3, Z3]}
  in: {p: [S1, D1], q: [S2, D2], d: [Xd, Zd]}
  body: |
    U = D1*S2
    V = S1*D2
    X3 = Zd*(U + V)^2
    Z3 = Xd*(U - V)^2

absorb:  # one multiple of the kernel, into the products that give the image of p
  share: 30%
  inout: {product: [S, D]}
  in: {p: [Sp, Dp], multiple: [Sm, Dm]}
  body: |
    U = Dp*Sm
    V = Sp*Dm
    S = S*(U + V)
    D = D*(U - V)
