"""SIDH for a set of parameters, with strategies fitted to the target's kernels and RAM."""

from collections.abc import Iterable
from functools import partial

from fpgen.base.arithmetic import ceil_div
from fpgen.base.errors import InputError
from fpgen.compiler.helper_plan import helper_stack
from fpgen.contract.manifest import Manifest
from fpgen.explore.fp2 import Fp2
from fpgen.explore.sidh_model import Side, kernel_point
from fpgen.explore.sidh_params import BROKEN, Parameters
from fpgen.explore.strategy import Strategy, optimal_strategy
from fpgen.schemes.model import Party, Protocol, SourceConstants

_RAM_BYTES = {"msp430x": 8192}
_CALLER_BYTES = 512  # frames, interrupts, and the caller's own variables
_BASIS_POINTS = 3


def sidh_protocol(name: str, parameters: Parameters) -> Protocol:
    element_bytes = 2 * ceil_div(parameters.prime.bit_length(), 8)
    alice, bob = parameters.sides["a"], parameters.sides["b"]
    return Protocol(
        name=name,
        title=f"SIDH key exchange with isogenies of degree 2^{alice.exponent} and 3^{bob.exponent}",
        notes=(
            f"A secret is the low {alice.secret_bits} (a) or {bob.secret_bits} (b) bits of its bytes, and the kernel "
            "is P + [secret]Q. A key is x(P), x(Q) and x(P - Q); the shared value is the j-invariant. Each number is "
            "little-endian, with the real part first.",
        ),
        warning=BROKEN,
        prime=parameters.expression,
        kernels=("add", "sub", "mul", "cswap", "fp2_mul", "fp2_sqr"),
        sources=("over_fp2.c", "points.c", "sidh_walk.c", "sidh.c"),
        parties=(Party("_a", alice.secret_bytes), Party("_b", bob.secret_bytes)),
        key_bytes=_BASIS_POINTS * element_bytes,
        shared_bytes=element_bytes,
        constants=partial(_constants, parameters),
        formulas="sidh.yaml",
        formula_constants={"a24": _a24(parameters)},
        unused_formulas=(
            *({"first_step", "real_step"} - {_first_step(alice), _first_step(bob)}),
            *(() if alice.exponent % 2 else ("start_2", "push_2")),
        ),
    )


def _a24(parameters: Parameters) -> int:
    return ((parameters.coefficient + 2) * pow(4, -1, parameters.prime)) % parameters.prime


def _first_step(side: Side) -> str:
    """The formula for the ladder of a public key."""
    return "first_step" if side.basis[1].imaginary else "real_step"


def _finish(side: Side, a: Fp2) -> tuple[Fp2, Fp2, Fp2]:
    """What `add_base_point` needs: x(T), x(T - Q) and y(T) / y(Q), for T = P - [2^bits]Q."""
    order, q = side.degree**side.exponent, side.basis[1]
    t, difference = (kernel_point(side.basis, a, (-(1 << side.secret_bits) - less) % order) for less in (0, 1))
    twice_product = difference * (t - q) ** 2 - (t * q + 1) * (t + q) - 2 * a * t * q
    return t, difference, twice_product / (2 * q * ((q + a) * q + 1))


def _parts(numbers: Iterable[Fp2]) -> list[int]:
    return [int(part) for x in numbers for part in (x.real, x.imaginary)]


def _constants(parameters: Parameters, field: Manifest) -> SourceConstants:
    room, a = _room_for_points(field), Fp2.of(parameters.coefficient, 0, field.prime)
    elements = {"one": [1, 0], "first_curve": [_a24(parameters), 0]}
    defines: dict[str, int | str] = {}
    splits, points = {}, 0
    for name, side in parameters.sides.items():
        letter = name.upper()
        defines |= {f"EXPONENT_{letter}": side.exponent, f"SECRET_BITS_{letter}": side.secret_bits}
        defines[f"FIRST_STEP_{letter}"] = f"FP({_first_step(side)})"
        elements |= {f"basis_{name}": _parts(side.basis), f"finish_{name}": _parts(_finish(side, a))}
        for use, carried in (("public", _BASIS_POINTS), ("shared", 0)):
            strategy = _strategy(side, field, None if room is None else room - carried)
            splits[f"{use}_splits_{name}"] = strategy.splits or [0]
            points = max(points, carried + max(_BASIS_POINTS, strategy.points))
    split = "uint8_t" if max(map(max, splits.values())) < 256 else "uint16_t"
    tables = {label: (split, entries) for label, entries in splits.items()}
    return SourceConstants(defines | {"POINTS": points, "SPLIT": split}, elements, tables)


def _room_for_points(field: Manifest) -> int | None:
    """What is left of a small RAM beside both parties' buffers, the curve and the deepest call."""
    if field.target not in _RAM_BYTES:
        return None
    pair, kernel_stack = 2 * field.element_bytes, max(kernel.stack for kernel in field.kernels.values())
    deepest_call = max(kernel_stack, pair + helper_stack(field, "inv"))
    fixed = 8 * pair + pair // 2 + 5 * pair + deepest_call + _CALLER_BYTES
    room = (_RAM_BYTES[field.target] - fixed) // (2 * pair)
    if room < 2 * _BASIS_POINTS:
        raise InputError(
            f"SIDH on this prime needs {fixed + 4 * _BASIS_POINTS * pair:,} bytes of RAM, and {field.target} has "
            f"{_RAM_BYTES[field.target]:,}; use a smaller prime or another target"
        )
    return room


def _strategy(side: Side, field: Manifest, room: int | None) -> Strategy:
    cycles = {name: kernel.cycles for name, kernel in field.kernels.items()}
    costs = {2: (cycles["push_4"], 2 * cycles["double_point"]), 3: (cycles["push_3"], cycles["triple_point"])}
    push, multiply = costs[side.degree]
    steps = side.exponent // 2 if side.degree == 2 else side.exponent
    return optimal_strategy(steps, push, multiply, room)
