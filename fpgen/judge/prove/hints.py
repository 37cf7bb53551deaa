"""The comments that guide a proof: names for words, and claims about them. A wrong hint can only make a proof fail."""

import re
from collections import defaultdict
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

from fpgen.contract.kernels import KERNELS, Signature
from fpgen.contract.machines.convention import BARE
from fpgen.contract.manifest import Manifest
from fpgen.judge.emulate import Image
from fpgen.judge.emulate.lines import SourceLines
from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.symbolic.cpu import Cpu
from fpgen.judge.prove.symbolic.memory import Content, Pointer
from fpgen.judge.prove.symbolic.terms import Node, Unproved

NamedWord = tuple[str, int]
_NEXT = -1  # `x[]`, in a loop, is the first word of x that has no name yet
Scope = MutableMapping[NamedWord, Content | Poly | None]
"""The named words of one call of one kernel."""

_NAME = r"(?:\w+\[\d{0,6}\]|_)"
_NAMES = re.compile(rf"/\* ({_NAME}(?:, {_NAME})*) \*/")
_CLAIM = re.compile(r"\s*/\* claim: (.*?) \*/")
_LOAD = re.compile(r"\s*/\* load: (\w+)\[(\d{1,4}):(\d{1,4})\] = (sp|[&@]\w+)([+-]\d{1,9}) \*/")
_STEP = re.compile(r"\s*/\* step: (.*?) \*/")
_ROUND = re.compile(r"\s*/\* round: (.*?) \*/")
_VALUE = re.compile(r"\s*/\* value: (.*?) \*/")


@dataclass(frozen=True)
class Claim:
    line: int
    text: str
    scope: Scope = field(repr=False)

    def failure(self, reason: Unproved) -> Unproved:
        failure = Unproved(f"the claim `{self.text[:100]}{'...' if len(self.text) > 100 else ''}` fails: {reason}")
        failure.line = self.line
        return failure


class HintedStep(NamedTuple):
    """One step of a formula: its claims, with those of any kernel that it calls, and what it says of its results."""

    claims: list[Claim]
    values: list[Claim]


class _Call(NamedTuple):
    returns_to: int | None
    scope: Scope
    arrays: dict[str, Content]


class Hints:
    """The hints of one image, by address."""

    def __init__(self, lines: SourceLines, image: Image, manifest: Manifest) -> None:
        self.element_bytes = manifest.element_bytes
        signatures = KERNELS | {
            kernel: manifest.signature(kernel) for kernel in (*manifest.scalar_records, *manifest.routines)
        }
        symbols = {f"{manifest.name}_{kernel}{end}": one for kernel, one in signatures.items() for end in ("", BARE)}
        self.kernels = {image.symbols[symbol]: one for symbol, one in symbols.items() if symbol in image.symbols}
        self.before: dict[int, list[tuple[int, re.Match[str]]]] = defaultdict(list)  # all but names
        self.after: dict[int, list[NamedWord | None]] = {}  # names, by the address at which their statement ends
        addresses = sorted(set(lines.addresses.values()))
        ends = dict(pairwise(addresses))
        for line, address in sorted(lines.addresses.items()):
            text = lines.text[line - 1]
            if match := next(filter(None, (form.match(text) for form in (_CLAIM, _LOAD, _STEP, _VALUE, _ROUND))), None):
                self.before[address].append((line, match))
            elif (match := _NAMES.search(text)) and text[: match.start()].strip() and address in ends:
                parts = (name.rstrip("]").partition("[") for name in match[1].split(", "))
                self.after[ends[address]] = [(name, int(at or _NEXT)) if found else None for name, found, at in parts]


class Recorder:
    """Watches a run, and gives each call of a kernel its own names."""

    def __init__(self, hints: Hints) -> None:
        self.claims: list[Claim] = []
        self.steps: list[HintedStep] = []
        self.named: set[Node] = set()
        self._hints = hints
        self._calls = [_Call(None, {}, {})]

    def __call__(self, cpu: Cpu, end: int | None) -> None:
        hints, address = self._hints, cpu.address
        for name, value in zip(hints.after.get(end or 0, ()), cpu.written):
            if name:
                self._name(name, value)
        if address == self._calls[-1].returns_to and address != end:
            self._calls.pop()
        if address in hints.kernels:
            self._calls.append(_Call(end, {}, {}))
            self._name_arguments(cpu, hints.kernels[address])
        for line, match in hints.before.get(address, ()):
            is_outermost = len(self._calls) == 2
            hint = Claim(line, match[1], self._calls[-1].scope)
            if match.re is _LOAD:
                self._name_loaded(cpu, match[1], range(int(match[2]), int(match[3])), match[4], int(match[5]))
            elif match.re is _ROUND:  # of a loop: its names must not replace those that earlier claims use
                self._calls[-1] = self._calls[-1]._replace(scope=dict(hint.scope))
            elif match.re is _CLAIM:
                self.claims.append(hint)
                if self.steps:
                    self.steps[-1].claims.append(hint)
            elif match.re is _STEP and is_outermost:
                self.steps.append(HintedStep([], []))
            elif is_outermost and self.steps:
                self.steps[-1].values.append(hint)

    def _name_loaded(self, cpu: Cpu, name: str, indices: range, base: str, offset: int) -> None:
        """From the stack pointer, from an argument (`&a`), or from wherever a register points (`@r0`)."""
        pointers = self._calls[-1].arrays if base[0] == "&" else cpu.registers
        pointer = cpu.registers[cpu.STACK_POINTER] if base == "sp" else pointers.get(base[1:], 0)
        for position, index in enumerate(indices):
            self._name((name, index), cpu.memory.peek(pointer, offset + position * cpu.word_bytes))

    def _name(self, name: NamedWord, value: Content | None) -> None:
        scope = self._calls[-1].scope
        if name[1] == _NEXT:
            name = name[0], next(index for index in count() if (name[0], index) not in scope)
        scope[name] = value
        if isinstance(value, Node):
            self.named.add(value)

    def _name_arguments(self, cpu: Cpu, signature: Signature) -> None:
        if not signature.is_built_in:  # nothing calls it, and its own hints name its inputs
            self._calls[-1].arrays.update({name: Pointer(name) for name in cpu.memory.arrays})
            return
        registers = [cpu.registers[name] for name in cpu.convention.arguments]
        for position, argument in enumerate(signature.arguments):
            self._calls[-1].arrays[argument.name] = registers[position]
            if argument.elements and argument.read:
                offsets = range(0, argument.elements * self._hints.element_bytes, cpu.word_bytes)
                words = [cpu.memory.peek(registers[position], offset) for offset in offsets]
            else:
                scalars = registers[position : position + 2] if not argument.elements else []
                words = [
                    cpu.terms.low(one, min(cpu.word_bits, 32)) if isinstance(one, int | Node) else None
                    for one in scalars
                ]
            for index, word in enumerate(words):
                self._name((argument.name, index), word)
