step:  # on points that are held as (-x : y : z : t), and a wrapped point that is held negated
  inout: {p: [x1, y1, z1, t1], q: [x2, y2, z2, t2]}
  in: {w: [wy, wz, wt]}
  flags: [swap]
  body: |
    cswap(x1, x2, swap)
    cswap(y1, y2, swap)
    cswap(z1, z2, swap)
    cswap(t1, t2, swap)
    x1, y1, z1, t1, x2, y2, z2, t2 = kummer_step(-x1, y1, z1, t1, -x2, y2, z2, t2, wy, wz, wt)
    x1 = -x1
