"""The two protocols: their formulas, how many units they get, and how their bytes become numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.backends.hdl import netlist
from fpgen.backends.hdl.netlist import Signal
from fpgen.base.resources import TEMPLATES
from fpgen.contract import kummer
from fpgen.contract.formula import Array, Definition, Formula, parse
from fpgen.spec.document import parse_document, read_text
from fpgen.spec.formulas import WrittenFormula, read_formulas, resolve_formulas

SECRET_BITS = BLIND_BITS = 256


class Decoded(NamedTuple):
    """One job's inputs."""

    arrays: Mapping[str, list[Signal]]
    swaps: Signal  # the flag of each step in turn, from the lowest bit, and then that of the finish
    malformed: list[Signal]  # bits that refuse the job


@dataclass(frozen=True)
class Ladder:
    name: str
    title: str
    prime: int
    jobs: int
    steps: int
    elements: int  # in a key
    spare_bits: int  # a number in the core has this many more bits than p, which spares the multiplier stages
    sum_terms: int  # the operands of one adding unit
    sum_units: int
    constants: Mapping[str, int]
    decode: Callable[[int, Signal, Signal, Signal], Decoded]  # job, its secret, its peer, and the blind

    @property
    def element_bits(self) -> int:
        return -(-self.prime.bit_length() // 8) * 8

    @property
    def key_bits(self) -> int:
        return self.elements * self.element_bits

    def formulas(self) -> dict[str, Formula]:
        """`setup`, `step` and `finish`. They pass arrays on by name."""
        path = TEMPLATES / "hdl" / f"{self.name}.yaml"
        written = read_formulas(parse_document(read_text(path), path.name))
        written["invert"] = WrittenFormula(path.name, _inversion(self.prime))
        constants = {name: (value % self.prime,) for name, value in self.constants.items()}
        resolved = resolve_formulas(written, constants, {}, self.prime, None)
        return {each.name: parse(each.definition, self.prime, None) for each in resolved}


def _inversion(prime: int) -> Definition:
    """x^(p - 2) from the lowest bit up: the products fill idle cycles, so only the squarings take time."""
    lines = ["y = x"]
    for bit in reversed(f"{(prime - 2) >> 1:b}"):
        lines += ["x = x^2", "y = y*x"] if bit == "1" else ["x = x^2"]
    return Definition("\n".join(lines), outs=(Array("r", ("y",)),), ins=(Array("a", ("x",)),))


def _swaps(scalar: Signal) -> Signal:
    """Whether each bit differs from the one above it, from the second highest down."""
    differences = netlist.bitwise("xor", scalar.part(0, scalar.width - 1), scalar.part(1, scalar.width))
    return netlist.wires(netlist.SignalPart(differences, bit, 1) for bit in reversed(range(differences.width)))


def _nonzero(blind: Signal, prime: int) -> Signal:
    """Between a quarter and a half of 2^k, so never a multiple of p."""
    return netlist.joined(blind.part(0, prime.bit_length() - 2), netlist.constant(1))


def _decode_x25519(job: int, secret: Signal, peer: Signal, blind: Signal) -> Decoded:
    clamped = netlist.joined(netlist.constant(0, 3), secret.part(3, 251), netlist.constant(1))
    return Decoded({"u": [peer.part(0, 255)], "blind": [_nonzero(blind, X25519.prime)]}, _swaps(clamped), [])


def _decode_kummer(job: int, secret: Signal, peer: Signal, blind: Signal) -> Decoded:
    """The two jobs use the halves of the blind in opposite roles."""
    halves = [_nonzero(blind.part(128 * half, 128), KUMMER.prime) for half in (job, 1 - job)]
    scalar = netlist.joined(netlist.constant(0), secret.part(0, KUMMER.steps), netlist.constant(0))
    wrapped = [peer.part(128 * index, 127) for index in range(3)]
    top_bits = [peer.part(128 * index + 127, 1) for index in range(3)]
    return Decoded({"w": wrapped, "blind": halves}, _swaps(scalar), top_bits)


X25519 = Ladder(
    name="x25519",
    title="X25519 (RFC 7748)",
    prime=2**255 - 19,
    jobs=1,
    steps=254,
    elements=1,
    spare_bits=2,
    sum_terms=2,
    sum_units=2,
    constants={"a24": 121666},
    decode=_decode_x25519,
)
KUMMER = Ladder(
    name="kummer1271",
    title="Key exchange on the Kummer surface of Gaudry and Schost's curve",
    prime=kummer.PRIME,
    jobs=2,
    steps=kummer.SECRET_BITS,
    elements=3,
    spare_bits=1,
    sum_terms=4,
    sum_units=1,
    constants=dict(zip("abcdABCD", (*kummer.THETA, *kummer.hadamard(kummer.THETA)))) | kummer.step_constants(),
    decode=_decode_kummer,
)
LADDERS = {ladder.name: ladder for ladder in (X25519, KUMMER)}
