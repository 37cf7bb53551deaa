"""What a program may say, and the mistakes that are refused with their line."""

import pytest

from fpgen.base.errors import InputError
from fpgen.contract.formula import Pair, meaning_of
from fpgen.contract.formula.interpreter import evaluate
from fpgen.driver.fitting import completed
from fpgen.driver.pipeline import Options, build_files
from fpgen.spec import spec_from_mapping

P = 2**61 - 1


def job_of(body, target="x86_64", prime=P, spec=None, **keys):
    program = {"out": ["r"], "in": ["x", "y"], "scalars": {"k": 16}, "body": body} | keys
    return spec_from_mapping({"name": "f", "prime": prime, "formulas": {"g": program}} | (spec or {})).job(target)


def values_of(job, k=0, **elements):
    procedure = meaning_of(job.formulas[-1].definition, job.prime, job.square_of_i).procedure
    results = evaluate(procedure, {name: Pair(value, 0) for name, value in elements.items()}, {"k": k})
    return [value.real for value in results.values()]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("T[0] = x\nr = T[1]", "T[1] is out of range"),
        ("T[0] = x\nT[2] = x\nr = T[1]", "T[1] is read before it is set"),
        ("T[0] = x\nT[1] = y\nr = T[k[0 : 2]]", "a digit may reach it"),
        ("for i = 0 to 3:\n  T[i - 1] = x\nr = x", "T[-1] is out of range, where i = 0"),
        ("T[k[0 : 2]] = x\nr = x", "only to read it"),
        ("r = k[0]*x", "a flag, not an element"),
        ("r = select(x, x, y)", "an element, not a flag"),
        ("r = k", "k is a scalar"),
        ("return x, y", "`return` must give r,"),
        ("return x == y", "`return` must give r,"),
        ("for i = 0 to 1:\n  return x", "the last line"),
        ("r = select(2, x, y)", "an element, not a flag"),
        ("r = select(k[0] ^ k[1], x, y)", "write `xor`"),
        ("r = select(k[0] && k[1], x, y)", "joined by `and`"),
        ("r = select((k >> 2) & 3, x, y)", "no shifts"),
        ("T[0] = x\nT[1] = y\nr = T[k[0 : 1] xor 1]", "inverts all its bits"),
        ("r = x*y mod p", "leave `mod` out"),
        ("r = x\nfor i = 0 to 9 step 3:\n  r = r*r", "by ones"),
        ("r = x\nfor i = 0 to 9 do\n  r = r*r", "write a loop like"),
        ("r = x\nfor i = 0 to 9:\n  r = r*r\nend for", "remove `end`"),
        ("r = x\nif x == y:\n  r = y", "select"),
        ("r = x\nwhile r != 0:\n  r = r - 1", "select"),
        ("r = x\nfor i = 0 to x:\n  r = r*r", "known at build time"),
        ("r = x\nfor i = 9 to 0:\n  r = r*r", "write `downto`"),
        ("r = x\nfor i = 1 to 10^4:\n  for j = 1 to 10^4:\n    r = r*r", "over 10 million"),
        ("r = x\nfor i = 1 to 10^30:\n  r = r*r", "over 10 million"),
        ("r = x\n" + "r = r*y\n" * 2001, "over 2,000 operations"),
        ("r = x^((p - 1)/4)", "no integer"),
        ("precompute:\n  c = x\nr = c", "not known at build time"),
        ("X, Y, Z = jacobian_add(x, y, 1, y, x, 1)\nr = X", "add `a` to `constants`, or use jacobian_add_unchecked"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_refused_with_its_cause(body, cause):
    with pytest.raises(InputError) as refusal:
        job_of(body)
    assert cause in str(refusal.value)


def test_a_program_is_refused_with_lanes():
    with pytest.raises(InputError, match="g is a program, and `lanes`"):
        job_of("r = x/y", spec={"lanes": 8})


def test_a_job_gives_a_spec_that_gives_it_again():
    job = job_of("r = x^e\nok = k[e % 7]", spec={"constants": {"e": "2^70 + 1"}}, returns="ok")
    assert spec_from_mapping(job.as_spec()).job("x86_64") == job
    assert values_of(job, 1 << ((2**70 + 1) % 7), x=3, y=0) == [pow(3, 2**70 + 1, P), 1]


def test_updates_take_their_whole_right_side():
    assert values_of(job_of("r = x\nr -= x - y\nr *= x + 1\nr += y"), x=5, y=7) == [(7 * 6) + 7]


def test_a_written_zero_or_one_serves_as_a_flag():
    job = job_of("odd = 0\nfor i = 0 to 2:\n  odd = odd xor k[i]\nr = select(odd == 1, x, select(0, x, y))")
    assert [values_of(job, k, x=5, y=7) for k in (0b011, 0b111)] == [[7], [5]]


def test_a_caller_gets_results_in_the_order_of_their_return():
    ratio = {"out": ["q"], "in": ["u", "v"], "returns": "ok", "body": "return (v != 0, u/v)"}
    caller = {"out": ["r"], "in": ["x", "y"], "body": "(ok, q) = ratio(x, y)\nratio(s, q, x)\nreturn CMOV(9, s, ok)"}
    job = job_of("", spec={"formulas": {"ratio": ratio, "g": caller}})
    assert [values_of(job, x=6, y=y) for y in (0, 3)] == [[9], [pow(3, -1, P)]]


def test_division_by_zero_gives_zero():
    assert values_of(job_of("r = x/y"), x=5, y=0) == [0]


def test_rfc_7748s_ladder_as_it_is_printed():
    body = """\
x_1 = x
x_2 = 1
z_2 = 0
x_3 = x
z_3 = 1
swap = 0

For t = bits-1 down to 0:
    k_t = (k >> t) & 1
    swap ^= k_t
    // Conditional swap
    (x_2, x_3) = cswap(swap, x_2, x_3)
    (z_2, z_3) = cswap(swap, z_2, z_3)
    swap = k_t
    A = x_2 + z_2
    AA = A^2
    B = x_2 - z_2
    BB = B^2
    E = AA - BB
    C = x_3 + z_3
    D = x_3 - z_3
    DA = D * A
    CB = C * B
    x_3 = (DA + CB)^2
    z_3 = x_1 * (DA - CB)^2
    x_2 = AA * BB
    z_2 = E * (AA + a24 * E)
(x_2, x_3) = cswap(swap, x_2, x_3)
(z_2, z_3) = cswap(swap, z_2, z_3)
Return x_2 * (z_2^(p - 2))"""
    job = job_of(body, prime="2^255 - 19", spec={"constants": {"a24": 121665, "bits": 255}}, scalars={"k": 255})
    secret = int.from_bytes(bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"), "little")
    (public,) = values_of(job, (secret & ~7) | (1 << 254), x=9, y=0)
    assert public.to_bytes(32, "little").hex() == "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"


@pytest.mark.parametrize("prime", [103, 97, 257])
def test_roots_and_squares_of_every_element(prime):
    job = job_of("r = sqrt(x)\nok = is_square(x)", prime=prime, returns="ok")
    squares = {x * x % prime for x in range(prime)}
    for x in range(prime):
        root, is_square = values_of(job, x=x, y=0)
        assert is_square == (x in squares) == (root * root % prime == x)


def test_jacobian_add_is_right_for_all_points():
    p, a, b = 23, 1, 4
    points = [None, *((x, y) for x in range(p) for y in range(p) if (x**3 + a * x + b - y * y) % p == 0)]
    keys = {"name": "f", "prime": p, "constants": {"a": a}, "formulas": {"g": "jacobian_add"}}
    curve = {"model": "weierstrass", "a": a, "b": b, "generator": list(points[1]), "order": 29}
    job = spec_from_mapping(keys | {"curve": curve}).job("x86_64")

    def jacobian(point, z):
        return (point[0] * z**2 % p, point[1] * z**3 % p, z) if point else (1, 1, 0)

    for first in points:
        for second in points:
            x, y, z = values_of(
                job, **dict(zip(job.formulas[0].definition.input_names, jacobian(first, 2) + jacobian(second, 3)))
            )
            assert ((x * pow(z, -2, p) % p, y * pow(z, -3, p) % p) if z else None) == job.curve.add(first, second)


@pytest.mark.parametrize("target", ["arm-thumb2", "msp430x"])
@pytest.mark.sampled(2)
def test_code_does_not_grow_with_the_count(target):
    def size(count):
        job = job_of(f"r = x\nfor i = 1 to {count}:\n  r = r*y", target, spec={"kernels": []})
        return build_files(job, Options(check=False)).manifest.kernels["g"].bytes

    assert size(1000) == size(60000)


def test_max_bytes_gives_the_least_that_would_fit():
    def job(most):
        spec = {"max_bytes": most, "kernels": []}
        return job_of("r = x\nfor i = 1 to 9:\n  r = (r*y + x)^2*r - y^2*x", "arm-thumb2", "2^127 - 1", spec)

    with pytest.raises(InputError, match="takes at least") as refusal:
        completed(job("100 bytes"), 0.1)
    least = int(str(refusal.value).partition("set it to ")[2].split()[0])
    assert completed(job(least), 0.1).thrift > completed(job("64 KiB"), 0.1).thrift == 0
