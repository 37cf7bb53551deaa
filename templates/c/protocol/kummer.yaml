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

ladder:
  note: y, z and t become the wrapped form of k*p, or 0 if it has none, given that of p as w. The ladder's two points are scaled by s1 and s2, which are not 0.
  inout: {p: [x, y, z, t]}
  in: {w: [wy, wz, wt], s: [s1, s2]}
  scalars: {k: 251}
  body: |
    x2, y2, z2, t2 = x*s2, y*s2, z*s2, t*s2
    x, y, z, t = theta1*s1, theta2*s1, theta3*s1, theta4*s1
    last = false
    for i = 250 downto 0:
      step(x, y, z, t, x2, y2, z2, t2, wy, wz, wt, last xor k[i])
      last = k[i]
    x, y, z, t = select(last, x2, x), select(last, y2, y), select(last, z2, z), select(last, t2, t)
    yz = y*z
    scale = -x/(yz*t)  # with the true x's sign restored
    st = scale*t
    y, z, t = st*z, st*y, scale*yz

has_small_order:
  note: The orders of the group and its twist are 16 times a prime, and twice each point of small order is the identity.
  in: {p: [x, y, z, t], w: [wy, wz, wt]}
  returns: is_small
  body: |
    x, y, z, t, x2, y2, z2, t2 = step(x, y, z, t, x, y, z, t, wy, wz, wt, false)
    is_small = theta2*x == theta1*y and theta3*x == theta1*z and theta4*x == theta1*t
