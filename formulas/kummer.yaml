# Gaudry's fast Kummer surface, on squared theta coordinates (x : y : z : t).

hadamard:
  out: {r: [x2, y2, z2, t2]}
  in: {p: [x, y, z, t]}
  body: |
    xy_sum = x + y
    xy_gap = x - y
    zt_sum = z + t
    zt_gap = z - t
    x2 = xy_sum + zt_sum
    y2 = xy_sum - zt_sum
    z2 = xy_gap + zt_gap
    t2 = xy_gap - zt_gap

# p = 2p and q = p + q, given w = (x/y, x/z, x/t) of p - q. It needs k1 to k4, any multiple of the inverses of the
# identity's coordinates, and h1 to h4, the same for the identity's Hadamard transform.
kummer_step:
  note: Right only if no coordinate of p - q is 0, since w divides by them.
  inout: {p: [x1, y1, z1, t1], q: [x2, y2, z2, t2]}
  in: {w: [wy, wz, wt]}
  body: |
    px, py, pz, pt = hadamard(x1, y1, z1, t1)
    qx, qy, qz, qt = hadamard(x2, y2, z2, t2)
    ux = h1*px
    uy = h2*py
    uz = h3*pz
    ut = h4*pt
    px, py, pz, pt = hadamard(px*ux, py*uy, pz*uz, pt*ut)
    qx, qy, qz, qt = hadamard(qx*ux, qy*uy, qz*uz, qt*ut)
    x1 = k1*px^2
    y1 = k2*py^2
    z1 = k3*pz^2
    t1 = k4*pt^2
    x2 = qx^2
    y2 = wy*qy^2
    z2 = wz*qz^2
    t2 = wt*qt^2
