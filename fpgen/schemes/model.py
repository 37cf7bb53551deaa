"""What describes one protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random

import yaml

from fpgen.base.resources import PROTOCOL
from fpgen.contract.curve import Curve
from fpgen.contract.manifest import Manifest
from fpgen.schemes.batches import Batch

FIELD_SUFFIX = "_fp"
COMB = "comb"
"""The kernel that multiplies a curve's generator."""


@dataclass(frozen=True)
class SourceConstants:
    """What a protocol's C sources need to be told."""

    defines: Mapping[str, int | str]
    elements: dict[str, list[int]]  # arrays of field elements, by the numbers they stand for
    tables: dict[str, tuple[str, list[int]]] = field(default_factory=dict)  # the C type and the entries


@dataclass(frozen=True)
class Party:
    """One side of the exchange. Its functions are `public` and `shared`, with the suffix."""

    suffix: str
    secret_bytes: int


@dataclass(frozen=True)
class Protocol:
    name: str
    title: str
    notes: tuple[str, ...]  # paragraphs for the header
    prime: str
    kernels: tuple[str, ...]
    sources: tuple[str, ...]  # in templates/c/protocol/, after field.c
    parties: tuple[Party, Party]
    key_bytes: int
    shared_bytes: int
    constants: Callable[[Manifest], SourceConstants]
    formulas: str  # a file there, which holds a spec's `formulas`
    formula_constants: Mapping[str, int] = field(default_factory=dict)
    unused_formulas: tuple[str, ...] = ()  # of that file, which these parameters do not need
    speed_formulas: tuple[str, ...] = ()  # those that a build for size does without
    field_bytes: Mapping[str, int] = field(default_factory=dict)  # by target, the flash that its C leaves
    inner_formulas: tuple[str, ...] = ()  # and those that only its programs use
    scalar_bits: int | None = None  # of its programs' scalar k, where the file serves several sizes
    curve: Curve | None = None  # where public keys come from a table of multiples of the generator
    warning: str = ""
    arguments: str = ""  # to `fpgen protocol`, where they are more than the name
    batches: tuple[Batch, ...] = ()  # where a secret is signed exponents, and keys can be drawn and validated

    def field_spec(self, target: str, optimize: str = "speed") -> dict[str, object]:
        unused = (*self.unused_formulas, *(self.speed_formulas if optimize == "size" else ()))
        formulas = yaml.safe_load((PROTOCOL / self.formulas).read_bytes())
        used = {name: formula for name, formula in formulas.items() if name not in unused}
        for formula in used.values() if self.scalar_bits else ():
            formula["scalars"] = {"k": self.scalar_bits}
        keys: dict[str, object] = {"name": self.name + FIELD_SUFFIX, "prime": self.prime, "range": "lazy"}
        keys |= {"optimize": optimize, "kernels": self.kernels, "formulas": used}
        if target in self.field_bytes and optimize != "size":
            keys["max_bytes"] = self.field_bytes[target]
        if self.formula_constants:
            keys["constants"] = self.formula_constants
        return keys

    def random_secret(self, party: Party, draw: Random) -> bytes:
        if not self.batches:
            return draw.randbytes(party.secret_bytes)
        return bytes(exponent % 256 for batch in self.batches for exponent in batch.random_exponents(draw))
