# Montgomery curves y^2 = x^3 + Ax^2 + x, on (X : Z). The constant a24 is (A + 2)/4.

xdbl:
  out: {r: [X3, Z3]}
  in: {p: [X1, Z1]}
  body: |
    AA = (X1 + Z1)^2
    BB = (X1 - Z1)^2
    E = AA - BB
    X3 = AA*BB
    Z3 = E*(BB + a24*E)

xdbl_projective:  # the same on Cy^2 = Cx^3 + Ax^2 + Cx, given as (A + 2C : 4C)
  out: {r: [X3, Z3]}
  in: {p: [X1, Z1], e: [plus, four_c]}
  body: |
    AA = (X1 + Z1)^2
    BB = (X1 - Z1)^2
    E = AA - BB
    CB = four_c*BB
    Z3 = E*(CB + plus*E)
    X3 = AA*CB

xadd:  # r = p + q, given d = p - q
  note: Right only if p - q is finite and is not (0, 0), so that neither Xd nor Zd is 0.
  out: {r: [X3, Z3]}
  in: {p: [X1, Z1], q: [X2, Z2], d: [Xd, Zd]}
  body: |
    U = (X1 - Z1)*(X2 + Z2)
    V = (X1 + Z1)*(X2 - Z2)
    X3 = Zd*(U + V)^2
    Z3 = Xd*(U - V)^2

montgomery_step:  # exchanges p and q if `swap`; then p = 2p and q = p + q, given u = x(p - q)
  note: For u = 0 the sum has Z = 0, which is what RFC 7748 expects of a ladder, and not the true multiple.
  inout: {p: [X2, Z2], q: [X3, Z3]}
  in: {u: [X1]}
  flags: [swap]
  body: |
    A = X2 + Z2
    B = X2 - Z2
    C = X3 + Z3
    D = X3 - Z3
    # The sum is the same either way round, so only the doubling's operands are selected.
    AA = select(swap, C, A)^2
    BB = select(swap, D, B)^2
    DA = D*A
    CB = C*B
    X3 = (DA + CB)^2
    Z3 = X1*(DA - CB)^2
    E = AA - BB
    X2 = AA*BB
    Z2 = E*(BB + a24*E)
