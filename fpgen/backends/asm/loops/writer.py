"""The passes over arrays that looped kernels are made of. Each target writes them in its own instructions."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fpgen.compiler.field import Field
from fpgen.contract.kernels import Signature
from fpgen.contract.machines import Chip

FRAME, COMPLEMENT = "frame", "complement"


class Array(NamedTuple):
    """Words of an argument, of the FRAME, or of the COMPLEMENT's table."""

    base: str
    start: int = 0

    def after(self, words: int) -> "Array":
        return Array(self.base, self.start + words)


def complement(field: Field) -> int:
    """The one constant that all kernels share. Subtracting it adds p, once the sum has wrapped round."""
    return field.capacity - field.prime


def quotient_factor(field: Field) -> int:
    """A limb times this, times the complement, cancels that limb."""
    return pow(field.prime, -1, 1 << field.limb_bits)


def words_of(value: int, count: int, bits: int) -> list[int]:
    return [(value >> (index * bits)) % (1 << bits) for index in range(count)]


class Writer(ABC):
    """One kernel's text, and what it costs. The target's template adds the prologue and the epilogue."""

    ARGUMENTS: tuple[str, ...]  # the registers in which the prologue leaves them

    def __init__(self, field: Field, chip: Chip, prefix: str, signature: Signature) -> None:
        self.field, self.chip, self.prefix = field, chip, prefix
        self.words, self.word_bytes = field.words, field.word_bits // 8
        self.registers = dict(zip((argument.name for argument in signature.arguments), self.ARGUMENTS))
        self.lines: list[str] = []
        self.cycles: dict[str, float] = defaultdict(float)  # by what they are spent on
        self.saved: list[str] = []
        self.calls: list[str] = []
        self.frame = self.products = 0
        self.uses_complement = self.calls_for_table = False
        self.moved: Counter[str] = Counter()  # how many words each base's register has advanced
        self.kept: dict[str, int] = {}  # where in the frame an argument's pointer is, in bytes
        self._times = 1

    @classmethod
    def table(cls, field: Field) -> list[int]:
        """The complement's words, and after them the quotient's factor."""
        return [*words_of(complement(field), field.words, field.word_bits), quotient_factor(field)]

    @abstractmethod
    def find_complement(self) -> None:
        """Make the COMPLEMENT readable, before anything else."""

    @abstractmethod
    def chain(self, result: Array, x: Array, y: Array, subtract: bool) -> None:
        """result = x + y or x - y, leaving the carry."""

    @abstractmethod
    def correct(self, result: Array, after_subtraction: bool, mask: str) -> None:
        """Subtract the complement if the last chain borrowed, or did not carry. `mask` is the hint that names that."""

    @abstractmethod
    def clear(self, buffer: Array, first_word: int = 0) -> None: ...

    @abstractmethod
    def choose(self, result: Array, if_set: Array, if_clear: Array, other: Array | None = None) -> None:
        """By the argument `flag`. `other` gets the one that is not chosen."""

    @abstractmethod
    def product(self, result: Array, reduces: bool) -> None:
        """Twice an element's words: a * b, or else q below (a * b + q * complement) / radix."""

    @abstractmethod
    def _keep(self, register: str, offset: int) -> None: ...

    @abstractmethod
    def _call(self, symbol: str, arrays: Sequence[Array]) -> None:
        """Set the last argument first, since it may come from the register of one before it."""

    @abstractmethod
    def _cycles(self, instruction: str) -> float: ...

    def call(self, kernel: str, *arrays: Array) -> None:
        self.calls.append(kernel)
        self._call(f"{self.prefix}_{kernel}", arrays)

    def buffer(self, words: int) -> Array:
        self.frame += words * self.word_bytes
        return Array(FRAME, self.frame // self.word_bytes - words)

    def keep(self, name: str) -> None:
        """Put an argument's pointer in the frame, for later calls."""
        self.kept[name] = self.buffer(max(1, 4 // self.word_bytes)).start * self.word_bytes
        self._keep(self.registers[name], self.kept[name])

    def save(self, *registers: str) -> None:
        self.saved += [register for register in registers if register not in self.saved]

    def emit(self, *instructions: str, name: str = "") -> None:
        """`name` tells the prover what to call the last one's result."""
        for instruction in instructions:
            is_label = instruction.endswith(":")
            self.lines.append(instruction if is_label else f"    {instruction}")
            self.cycles["loops"] += 0 if is_label else self._times * self._cycles(instruction)
        if name:
            self.lines[-1] = f"{self.lines[-1]:39} /* {name} */"

    @contextmanager
    def repeated(self, times: int) -> Iterator[None]:
        """For instructions that run this many times in a call."""
        outer, self._times = self._times, times
        yield
        self._times = outer

    def title(self, text: str) -> None:
        self.lines += ["", f"    /* {text}. */"]

    def named(self, name: str, array: Array, length: int | None = None) -> str:
        """Tell the prover what to call the words that an array now holds."""
        base, words = "sp" if array.base == FRAME else f"&{array.base}", f"{name}[0:{length or self.words}]"
        self.lines.append(f"    /* load: {words} = {base}+{array.start * self.word_bytes} */")
        return words

    def claim(self, text: str) -> None:
        self.lines.append(f"    /* claim: {text} */")

    @contextmanager
    def row(self, total: str, factor: str, reduces: bool) -> Iterator[None]:
        """The claim for one row of a Montgomery product. `total` and `factor` are the registers that point to the sum
        so far and to a word of a. The first must have moved one word on by the end."""
        words, hints = self.words, self.lines if reduces else []
        hints += ["    /* round: one word of a */", f"    /* load: s[0:{words}] = @{total}+0 */"]
        hints.append(f"    /* load: x[0:1] = @{factor}+0 */")
        yield
        hints += [f"    /* load: y[0:1] = @{total}-{self.word_bytes} */", f"    /* load: u[0:{words}] = @{total}+0 */"]
        right = f"s[0:{words}] + x[0]*b[0:{words}] + y[0]*{complement(self.field):#x}"
        hints.append(f"    /* claim: u[0:{words}]*2^{self.field.word_bits} = {right} */")

    def distance(self, array: Array) -> int:
        """In bytes, from where its base's register points."""
        return (array.start - self.moved[array.base]) * self.word_bytes
