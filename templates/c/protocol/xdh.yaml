step: {use: montgomery_step, share: 48%}
xdbl: {use: xdbl, share: 0.6%}

base_step:  # for a public key, where the product by u is by a small constant
  share: 44%
  inout: {p: [X2, Z2], q: [X3, Z3]}
  flags: [swap]
  body: |
    X2, Z2, X3, Z3 = montgomery_step(X2, Z2, X3, Z3, base_u, swap)
