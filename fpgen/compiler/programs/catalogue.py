"""The routines and the tables that one field's programs are made of. Each is named for its content, and made once."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from dataclasses import field as attribute
from itertools import chain

from fpgen.compiler.field import Field
from fpgen.compiler.ir.control import BytePlace, Call, Driver, Statement, Table, executed
from fpgen.contract.formula import Array, Definition, parse
from fpgen.contract.kernels import KERNELS, Signature
from fpgen.contract.primitives import Primitive

_PRICE_OF_SUM = 0.15  # in products


@dataclass
class Catalogue:
    field: Field
    is_small: bool
    accumulators: int  # how many words a scan can gather at once
    table_bytes: int  # the stack that an addition chain's windows may take
    has_divsteps: bool = False  # whether they invert, and no power does
    loops_divsteps: bool = False  # whether their updates loop over the limbs
    is_tight: bool = False  # whether an inversion saves bytes before cycles
    has_square: bool = True  # whether the helpers may call `sqr`
    reserved: Collection[str] = ()  # the names that the field exports
    formulas: dict[str, Definition] = attribute(default_factory=dict)  # the job's own, and then the private ones
    primitives: dict[str, Primitive] = attribute(default_factory=dict)
    drivers: dict[str, Driver] = attribute(default_factory=dict)  # of the programs and of the primitives
    spellings: dict[str, Callable[[], list[Statement]]] = attribute(default_factory=dict)  # of blocks, by kernels
    modulus: BytePlace | None = None  # where an inversion's loops find p

    @property
    def word_bytes(self) -> int:
        return self.field.word_bits // 8

    @property
    def part_bytes(self) -> int:
        """Of an element of F_p."""
        return self.field.words * self.word_bytes

    @property
    def unrolls_inversion(self) -> bool:
        """Where words are long, so is memory."""
        return self.field.word_bits == 64 and not self.is_tight

    @property
    def signatures(self) -> dict[str, Signature]:
        prime, bits = self.field.prime, self.field.limb_bits
        formulas = {name: Signature.of(definition) for name, definition in self.formulas.items()}
        return formulas | {name: one.signature(prime, bits) for name, one in self.primitives.items()}

    def formula(self, label: str, definition: Definition) -> str:
        name = next((name for name, one in self.formulas.items() if one == definition), _named(label, definition))
        self.formulas[name] = definition
        return name

    def copy(self, over: str) -> str:
        definition = Definition("r = a", (Array("r", ("r",)),), ins=(Array("a", ("a",)),), over=over)
        return self.formula("copy", definition)

    def table(self, numbers: Iterable[int], words: int = 1) -> Table:
        """Of numbers that each take this many words."""
        bits = self.field.word_bits
        values = tuple((number >> (index * bits)) % (1 << bits) for number in numbers for index in range(words))
        return Table(_named("table", values), values, bits)

    @staticmethod
    def byte_table(values: Iterable[int]) -> Table:
        content = bytes(values)
        return Table(_named("table", content), tuple(content), 8)

    def shares(self, programs: Mapping[str, float]) -> dict[str, float]:
        """Roughly, the largest part of any of these programs' percentages that goes to each formula."""
        found: dict[str, float] = {}
        for program, share in programs.items():
            work = self._work(program)
            for name in work.keys() - KERNELS.keys():
                found[name] = max(found.get(name, 0), share * work[name] / sum(work.values()))
        return found

    def spell_out(self, blocks: Iterable[str]) -> None:
        """Where one of these is over F_p and has one call, its driver calls the kernels itself, which is shorter."""
        bodies = [body for driver in self.drivers.values() for body in driver.bodies]
        calls = Counter(one.routine for body in bodies for one in body if isinstance(one, Call))
        names = {name for name in self.spellings.keys() & set(blocks) if calls[name] == 1}
        names = {name for name in names if self.formulas[name].over == "fp"}
        for body in bodies:
            parts = [self.spellings[x.routine]() if isinstance(x, Call) and x.routine in names else [x] for x in body]
            body[:] = chain.from_iterable(parts)
        self.formulas = {name: one for name, one in self.formulas.items() if name not in names}

    def products(self, name: str) -> float:
        return sum(self._work(name).values())

    def busiest(self, programs: Iterable[str]) -> str | None:
        """The formula in which these programs spend most time."""
        work = Counter[str]()
        for program in programs:
            work.update({name: round(one) for name, one in self._work(program).items() if name not in KERNELS})
        return max(work, key=work.__getitem__, default=None)

    def _work(self, name: str) -> Mapping[str, float]:
        """In products, by the straight-line routine that does it."""
        if name in self.primitives:
            return {}
        if name not in self.drivers:
            if not (definition := self.formulas.get(name) or KERNELS[name].definition):
                return {}
            operators = Counter(
                one.operator for one in parse(definition, self.field.prime, self.field.nonresidue).operations
            )
            sums = operators["add"] + operators["subtract"] + operators["select"]
            return {name: operators["multiply"] + _PRICE_OF_SUM * (1 + sums)}
        work: dict[str, float] = {}
        for call, times in executed(self.drivers[name].body):
            for callee, each in self._work(call.routine).items() if isinstance(call, Call) and times else ():
                work[callee] = work.get(callee, 0) + times * each
        return work


def _named(label: str, content: object) -> str:
    return f"{label}_{hashlib.sha256(repr(content).encode()).hexdigest()[:10]}"
