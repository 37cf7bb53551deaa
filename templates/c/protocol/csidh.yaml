# A point is (X : Z), and its split form is (S, D) = (X + Z, X - Z). The curve is (A + 2C, 4C, A - 2C).
# The shares are of all four steps, for CSIDH-512.
double_point: {use: xdbl_projective, share: 2%}

split:
  share: 1%
  out: {r: [S, D]}
  in: {p: [X, Z]}
  body: |
    S = X + Z
    D = X - Z

add_points:  # r = p + q in both forms, given d = p - q
  share: 55%
  out: {r: [X3, Z3, S3, D3]}
  in: {p: [S1, D1], q: [S2, D2], d: [Xd, Zd]}
  body: |
    U = D1*S2
    V = S1*D2
    X3 = Zd*(U + V)^2
    Z3 = Xd*(U - V)^2
    S3, D3 = split(X3, Z3)

absorb:  # one multiple of the kernel, into the products that give the image of p
  share: 6%
  inout: {product: [X, Z]}
  in: {p: [Sp, Dp], multiple: [Sm, Dm]}
  body: |
    U = Dp*Sm
    V = Sp*Dm
    X = X*(U + V)
    Z = Z*(U - V)

# The rest are for the square-root method. For a point p, a baby step b and a giant step g, the factors that b + g and
# b - g give to `absorb` multiply, up to a common scale, to
#     (u D_p^2 + v S_p^2) S_g^2  -+  m S_p D_p S_g D_g  +  (w D_p^2 + u S_p^2) D_g^2,
# where u, v, w and m depend on b alone. A block is the product of two baby steps' forms, and so is a quartic in g.
squares:
  share: 1%
  out: {r: [SS, SD, DD]}
  in: {p: [S, D]}
  body: |
    SS = S^2
    SD = S*D
    DD = D^2

baby_step:
  share: 1%
  out: {r: [v, u, w, m]}
  in: {squared: [SS, SD, DD], e: [plus, four_c, minus]}
  body: |
    t = DD - SS
    v = plus*t
    w = minus*t
    u = four_c*SS - w
    m = four_c*(SD + SD)

curve_block:  # one half of the curve's: (a S^2 + b D^2) for two baby steps
  share: 1%
  out: {r: [c0, c1, c2]}
  in: {first: [a1, b1], second: [a2, b2]}
  body: |
    c0 = a1*a2
    c2 = b1*b2
    c1 = (a1 + b1)*(a2 + b2) - c0 - c2

quadratic:
  share: 2%
  out: {r: [a, b, c]}
  in: {baby: [v, u, w, m], squared: [SS, SD, DD]}
  body: |
    a = u*DD + v*SS
    b = m*SD
    c = w*DD + u*SS

point_block:
  share: 2%
  out: {r: [e0, e1, e2, o0, o1]}
  in: {first: [a1, b1, c1], second: [a2, b2, c2]}
  body: |
    e0 = a1*a2
    e1 = a1*c2 + b1*b2 + c1*a2
    e2 = c1*c2
    o0 = a1*b2 + b1*a2
    o1 = b1*c2 + c1*b2

monomials:  # of degree 4 in a giant step: those even in D, and then the odd
  share: 4%
  out: {r: [E0, E1, E2, O0, O1]}
  in: {squared: [SS, SD, DD]}
  body: |
    E0 = SS^2
    E1 = SD^2
    E2 = DD^2
    O0 = SD*SS
    O1 = SD*DD

absorb_curve_block:
  share: 6%
  inout: {product: [X]}
  in: {block: [c0, c1, c2], giant: [E0, E1, E2]}
  body: X = X*(c0*E0 + c1*E1 + c2*E2)

absorb_point_block:
  share: 15%
  inout: {product: [X, Z]}
  in: {block: [e0, e1, e2, o0, o1], giant: [E0, E1, E2, O0, O1]}
  body: |
    even = e0*E0 + e1*E1 + e2*E2
    odd = o0*O0 + o1*O1
    X = X*(even + odd)
    Z = Z*(even - odd)
