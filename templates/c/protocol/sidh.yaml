# The shares are of all four steps, for p751. Other primes differ little.
double_point: {use: sidh_double, share: 14%}
triple_point: {use: sidh_triple, share: 16%}
start_2: {use: isogeny2_curve, share: 0.01%}
push_2: {use: isogeny2_point, share: 0.02%}
push_3: {use: isogeny3_point, share: 22%}
start_4: {use: isogeny4_curve, share: 0.7%}
push_4: {use: isogeny4_point, share: 20%}

# An `inout` overlaps nothing, so k1 and k2 go straight to their places, and no copy takes up code.
start_3:
  share: 1.2%
  over: fp2
  inout: {e: [plus, minus], k: [k1, k2]}
  in: {kernel: [X, Z]}
  body: |
    plus, minus, k1, k2 = isogeny3_curve(X, Z)

# This and the next are for a step whose curve nothing reads.
prepare_3:
  share: 0.05%
  over: fp2
  inout: {k: [k1, k2]}
  in: {kernel: [X, Z]}
  body: |
    plus, minus, k1, k2 = isogeny3_curve(X, Z)

prepare_4:
  share: 0.2%
  over: fp2
  out: {k: [k1, k2, k3]}
  in: {kernel: [X, Z]}
  body: |
    plus, four_c, k1, k2, k3 = isogeny4_curve(X, Z)

double_on_affine:  # for a curve whose 4C is 1
  share: 4.5%
  over: fp2
  out: {r: [X2, Z2]}
  in: {p: [X, Z], e: [plus]}
  body: |
    X2, Z2 = xdbl_projective(X, Z, plus, 1)

triple_on_affine:  # on such a curve, in 5 products and 6 squares where any other takes 7 and 5
  share: 6%
  over: fp2
  out: {r: [X3, Z3]}
  in: {p: [X, Z], e: [plus]}
  body: |
    XX = X^2
    ZZ = Z^2
    BB = (X - Z)^2
    W = 2*(2*(plus*(2*(XX + ZZ - BB)) + BB))
    SS = (XX - ZZ)^2
    X3 = X*(SS - ZZ*W)^2
    Z3 = Z*(SS - XX*W)^2

ladder_step:  # q = p + q and p = 2p, on such a curve
  share: 10%
  over: fp2
  inout: {p: [X1, Z1], q: [X2, Z2]}
  in: {d: [Xd, Zd], e: [plus]}
  body: |
    X2, Z2 = xadd(X1, Z1, X2, Z2, Xd, Zd)
    X1, Z1 = xdbl_projective(X1, Z1, plus, 1)

# Montgomery's ladder on the first curve, whose a24 is a constant.
first_step: {use: montgomery_step, over: fp2, share: 4%}

real_step:  # the same for a point whose x is in F_p. The imaginary parts stay zero
  share: 1.5%
  inout: {p: [X2, X2i, Z2, Z2i], q: [X3, X3i, Z3, Z3i]}
  in: {u: [X1]}
  flags: [swap]
  body: |
    X2, Z2, X3, Z3 = montgomery_step(X2, Z2, X3, Z3, X1, swap)
