# The formulas of an Edwards or a Montgomery curve's programs. judge/prove/group/laws.py says what each must give.
# A sum or a double comes with E and H, whose product is T. An entry of a table is in one of two forms, each up to a
# common factor: "sums", for a = -1, is ((y + x)/2, (y - x)/2, d*x*y, 1), and "plain" is (x, y, d*x*y, 1).

plus: edwards_add

identity:
  out: {r: [x, y]}
  body: x, y = 0, 1

base:
  out: {r: [x, y]}
  body: x, y = base_x, base_y

negated:
  inout: {p: [X, Y, Z, T]}
  flags: [negative]
  body: X, T = select(negative, -X, X), select(negative, -T, T)

double_by_product:
  out: {r: [X3, Y3, Z3, E, H]}
  in: {p: [X, Y, Z]}
  body: |
    XX = a*X^2
    YY = Y^2
    E = (2*X)*Y
    G = YY + XX
    H = YY - XX
    F = 2*Z^2 - G
    X3, Y3, Z3 = E*F, G*H, F*G

double_by_squares:
  out: {r: [X3, Y3, Z3, E, H]}
  in: {p: [X, Y, Z]}
  body: |
    XX = X^2
    YY = Y^2
    E = (X + Y)^2 - XX - YY
    G = YY + a*XX
    H = YY - a*XX
    F = 2*Z^2 - G
    X3, Y3, Z3 = E*F, G*H, F*G

as_sums:
  out: {r: [S, D, C, U]}
  in: {p: [X, Y, Z, T]}
  body: S, D, C, U = Y + X, Y - X, (2*d)*T, 2*Z

as_plain:
  out: {r: [S, D, C, U]}
  in: {p: [X, Y, Z, T]}
  body: S, D, C, U = X, Y, d*T, Z

as_affine_sums:
  out: {r: [S, D, C]}
  in: {p: [x, y]}
  body: |
    S, D, C, U = as_sums(x, y, 1, x*y)
    S, D, C = S/2, D/2, C/2

as_affine_plain:
  out: {r: [S, D, C]}
  in: {p: [x, y]}
  body: S, D, C = x, y, d*(x*y)

negated_sums:
  inout: {q: [S, D, C, U]}
  flags: [negative]
  body: S, D, C = select(negative, D, S), select(negative, S, D), select(negative, -C, C)

negated_plain:
  inout: {q: [S, D, C, U]}
  flags: [negative]
  body: S, C = select(negative, -S, S), select(negative, -C, C)

add_sums:
  out: {r: [X3, Y3, Z3, E, H]}
  in: {p: [X, Y, Z, T], q: [S, D, C, U]}
  body: |
    A = (Y - X)*D
    B = (Y + X)*S
    E, H = B - A, B + A
    ZZ, TT = Z*U, T*C
    F, G = ZZ - TT, ZZ + TT
    X3, Y3, Z3 = E*F, G*H, F*G

add_plain:
  out: {r: [X3, Y3, Z3, E, H]}
  in: {p: [X, Y, Z, T], q: [S, D, C, U]}
  body: |
    XX, YY = X*S, Y*D
    E, H = (X + Y)*(S + D) - XX - YY, YY - a*XX
    ZZ, TT = Z*U, T*C
    F, G = ZZ - TT, ZZ + TT
    X3, Y3, Z3 = E*F, G*H, F*G

add_signed_sums:
  inout: {p: [X, Y, Z, E, H]}
  in: {q: [S, D, C, U]}
  flags: [negative]
  body: X, Y, Z, E, H = add_sums(X, Y, Z, E*H, negated_sums(S, D, C, U, negative))

add_signed_plain:
  inout: {p: [X, Y, Z, E, H]}
  in: {q: [S, D, C, U]}
  flags: [negative]
  body: X, Y, Z, E, H = add_plain(X, Y, Z, E*H, negated_plain(S, D, C, U, negative))

add_affine_sums:
  inout: {p: [X, Y, Z, E, H]}
  in: {q: [S, D, C]}
  flags: [negative]
  body: X, Y, Z, E, H = add_signed_sums(X, Y, Z, E, H, S, D, C, 1, negative)

add_affine_plain:
  inout: {p: [X, Y, Z, E, H]}
  in: {q: [S, D, C]}
  flags: [negative]
  body: X, Y, Z, E, H = add_signed_plain(X, Y, Z, E, H, S, D, C, 1, negative)

as_u:
  out: {r: [U, V]}
  in: {p: [Y, Z]}
  body: U, V = Z + Y, Z - Y

as_opposite_u:
  out: {r: [U, V]}
  in: {p: [Y, Z]}
  body: U, V = Z + Y, Y - Z

ladder_start:
  out: {r: [X2, Z2, X3, Z3]}
  in: [u]
  body: X2, Z2, X3, Z3 = 1, 0, u, 1
