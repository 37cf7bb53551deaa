ladder:  # RFC 7748's clamping fixes k's top bit at 1 and its lowest `cleared` at 0, so those bits are never read
  note: r is the x of k times the point at u, or 0. The ladder starts with coordinates that are scaled by z, which is not 0.
  out: [r]
  in: {p: [u, z]}
  scalars: {k: 255}
  body: |
    X3, Z3 = u*z, z
    X, Z = xdbl(X3, Z3)
    last = true
    for i = bits - 2 downto cleared:
      X, Z, X3, Z3 = montgomery_step(X, Z, X3, Z3, u, last xor k[i])
      last = k[i]
    X, Z = select(last, X3, X), select(last, Z3, Z)
    for i = 1 to cleared:
      X, Z = xdbl(X, Z)
    r = X/Z
