# A point (x : y : z : t) is held as (-x : y : z : t), and so its wrapped form (x/y, x/z, x/t) is held negated. In each set of
# the surface's constants only the first is negative, and this takes those signs out of every multiplication.

step:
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
  note: r is the wrapped form of k*p, or 0 if it has none, and w is that of p, negated. The ladder's two points are scaled by s1 and s2, which are not 0.
  out: {r: [y, z, t]}
  in: {w: [wy, wz, wt], s: [s1, s2]}
  scalars: {k: 251}
  body: |
    sy, sz = s2*wy, s2*wz
    y2, z2, t2 = sz*wt, sy*wt, sy*wz
    x2 = t2*wt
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

# The orders of the group and its twist are 16 times a prime, and twice each point of small order is the identity. Of those
# points, only the identity's four permutations have a wrapped form, and their Hadamard transforms differ only in signs.
is_key:
  note: Whether the negated wrapped form w is of a point of the surface, and not one of small order.
  share: 1%
  in: {w: [wy, wz, wt]}
  returns: ok
  body: |
    y, z, t = wz*wt, wy*wt, wy*wz
    x = t*wt
    xy, zt = x*y, z*t
    squares = x^2 + y^2 + z^2 + t^2
    inner = squares + surface_f*(x*t - y*z) + surface_g*(x*z - y*t) + surface_h*(xy - zt)
    is_on_surface = inner^2 + surface_e*(xy*zt) == 0
    a, b, c, d = hadamard(-x, y, z, t)
    a = (h1*a)^2
    is_small = a == (h2*b)^2 and a == (h3*c)^2 and a == (h4*d)^2
    ok = x != 0 and is_on_surface and not is_small
