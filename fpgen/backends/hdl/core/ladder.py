"""What a core is made from: a protocol's programs, how many units they get, and how its bytes become numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fpgen.backends.hdl.netlist import Signal
from fpgen.base.arithmetic import ceil_div
from fpgen.contract.formula.procedure import Procedure

SECRET_BITS = BLIND_BITS = 256


class Decoded(NamedTuple):
    """One job's inputs."""

    elements: Mapping[str, Signal]  # by the programs' names for them
    malformed: list[Signal]  # bits that refuse the job


class PortValues(NamedTuple):
    """The values of a core's ports in one run."""

    secret: int
    peer: int
    blind: int
    failed: int
    result: int


@dataclass(frozen=True)
class Ladder:
    name: str
    title: str
    programs: Sequence[Procedure]  # the ladder, and then any that return whether a key is good
    jobs: int
    spare_bits: int  # a number in the core has this many more bits than p, which spares the multiplier stages
    sum_terms: int  # the operands of one adding unit
    sum_units: int
    decode: Callable[[int, Signal, Signal], Decoded]  # job, its peer, and the blind

    @property
    def prime(self) -> int:
        return self.programs[0].prime

    @property
    def elements(self) -> int:
        """In a key."""
        return len(self.programs[0].definition.output_names)

    @property
    def element_bits(self) -> int:
        return ceil_div(self.prime.bit_length(), 8) * 8

    @property
    def key_bits(self) -> int:
        return self.elements * self.element_bits
