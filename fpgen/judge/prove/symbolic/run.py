"""One symbolic call of a kernel, from the state that the calling convention gives to the one that it demands."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from fpgen.contract.kernels import ArgumentKind
from fpgen.contract.machines import ANY_MULTIPLIER_MODE, EXECUTE_ONLY, StackSlot
from fpgen.contract.machines.msp430x import must_mask
from fpgen.contract.manifest import Manifest
from fpgen.contract.reference import Aliasing
from fpgen.judge.emulate import Image
from fpgen.judge.prove.symbolic.cpu import RETURN, Code, Cpu
from fpgen.judge.prove.symbolic.layout import LinkedAddress
from fpgen.judge.prove.symbolic.memory import STACK, Content, MemoryArray, Pointer, Token
from fpgen.judge.prove.symbolic.msp430x import Msp430xCpu, halves
from fpgen.judge.prove.symbolic.terms import Node, Term, Terms, Unproved

_STEP_LIMIT = 200_000_000

Observer = Callable[[Cpu, int | None], None]
"""Called before each instruction, which is at `cpu.address`, with the address at which the last one ended."""


@dataclass
class Outcome:
    inputs: dict[str, list[Node]]  # the words of each argument at entry
    outputs: dict[str, list[Term]]
    accesses: list[tuple[str, int, bool]]
    keeps_first: bool  # whether the first argument is still in its register


def start_cpu(code: Code, terms: Terms, frame_bytes: int) -> Cpu:
    module, _, name = code.image.isa.semantics.partition(".")
    cpu: Cpu = getattr(importlib.import_module(f"{__package__}.{module}"), name)(code, terms)
    enter(cpu, frame_bytes)
    return cpu


def enter(cpu: Cpu, frame_bytes: int) -> None:
    """Make a processor as a call leaves it, but for the arguments."""
    convention, memory = cpu.convention, cpu.memory
    for name in (*convention.saved, *convention.scratch, *cpu.image.isa.vector_registers):
        cpu.registers[name] = cpu.terms.free(name, 128 if name.startswith("xmm") else cpu.register_bits)
    cpu.registers[cpu.STACK_POINTER] = Pointer(STACK)
    memory.frame = range(-frame_bytes, 0)
    memory.home = range(convention.return_bytes, convention.return_bytes + convention.home_bytes)
    memory.protect(-convention.red_zone)
    if cpu.LINK_REGISTER:
        cpu.registers[cpu.LINK_REGISTER] = RETURN
    else:
        memory.stack.update(zip((0, 2), halves(RETURN) if convention.return_bytes > cpu.word_bytes else [RETURN]))


def place_arguments(cpu: Cpu, values: list[Content]) -> None:
    """Each value is a pointer, a token, or an integer as wide as a register."""
    memory = cpu.memory
    for place, value in zip(cpu.convention.places(isinstance(value, Pointer) for value in values), values):
        if isinstance(place, StackSlot):
            word = value if isinstance(value, Pointer | Token) else cpu.data(value, cpu.word_bits)
            words = halves(value) if place.size > cpu.word_bytes else [word]
            memory.stack.update(zip(range(place.offset, place.offset + place.size, cpu.word_bytes), words))
            memory.home = range(memory.home.start, place.offset + place.size)
        else:
            cpu.registers[place] = value


def run_to_return(cpu: Cpu, entry: LinkedAddress, observer: Observer | None = None) -> None:
    saved = {name: cpu.registers[name] for name in cpu.convention.saved if name not in cpu.may_change}
    saved[cpu.STACK_POINTER] = Pointer(STACK, cpu.convention.return_bytes)
    end = None
    try:
        cpu.jump(entry)
        for _ in range(_STEP_LIMIT):
            cpu.address = cpu.next
            if observer:
                observer(cpu, end)
            end = cpu.step(cpu.next)
            if cpu.has_returned:
                break
        else:
            raise Unproved("it does not return")
        if changed := [name for name, value in saved.items() if cpu.registers[name] != value]:
            raise Unproved(f"it does not preserve {', '.join(changed)}")
        cpu.check_exit()
    except Unproved as error:
        error.address = cpu.address
        raise


class Runner:
    """Runs the kernels of one image."""

    def __init__(self, image: Image, manifest: Manifest) -> None:
        self.code, self._manifest = Code(image), manifest

    def entry(self, name: str) -> LinkedAddress:
        """Of a private routine, any address will do: the drivers that count on it are seen to call that."""
        symbol, layout = self._manifest.record(name).symbol, self.code.layout
        is_private = name in self._manifest.routines
        return layout.at(self.code.image.symbols.get(symbol, 0)) if is_private else layout.entry(symbol)

    def start(self, name: str, terms: Terms) -> tuple[Cpu, LinkedAddress]:
        """A processor that lacks only the arguments, and where it is to go."""
        record, entry, guarantees = self._manifest.record(name), self.entry(name), self._manifest.guarantees
        cpu = start_cpu(self.code, terms, record.stack)
        cpu.may_change = record.changes if name in self._manifest.routines else []
        cpu.memory.execute_only = EXECUTE_ONLY in guarantees
        if isinstance(cpu, Msp430xCpu):
            cpu.multiplier_base = self._manifest.multiplier_base or cpu.multiplier_base
            cpu.must_mask = must_mask(guarantees, cpu.image.defines)
            if ANY_MULTIPLIER_MODE in guarantees:
                cpu.multiplier.start_in_any_mode()
        return cpu, entry

    def run(self, kernel: str, aliasing: Aliasing, terms: Terms, observer: Observer | None = None) -> Outcome:
        cpu, entry = self.start(kernel, terms)
        inputs = self._pass_arguments(cpu, kernel, aliasing)
        first = cpu.registers[register := cpu.convention.arguments[0]]
        run_to_return(cpu, entry, observer)
        outputs = {}
        for argument in self._manifest.signature(kernel).arrays:
            if argument.written:
                array = cpu.memory.arrays[aliasing[argument.name]]
                words = [array.cells.get(offset) for offset in range(0, array.size, cpu.word_bytes)]
                if None in words:
                    raise Unproved(f"it never writes word {words.index(None)} of {argument.name}")
                outputs[argument.name] = [cpu.data(word, cpu.word_bits) for word in words if word is not None]
        return Outcome(inputs, outputs, cpu.memory.accesses, cpu.registers[register] == first)

    def _pass_arguments(self, cpu: Cpu, kernel: str, aliasing: Aliasing) -> dict[str, list[Node]]:
        terms, word_bits = cpu.terms, cpu.word_bits
        inputs: dict[str, list[Node]] = {}
        values: list[Content] = []
        for argument in self._manifest.signature(kernel).arguments:
            if size := self._manifest.array_bytes(argument):
                name = aliasing[argument.name]
                array = cpu.memory.arrays.setdefault(name, MemoryArray(size, False))
                array.writable |= argument.written
                if argument.read:
                    offsets = range(0, size, cpu.word_bytes)
                    inputs[argument.name] = [terms.free((name, offset), word_bits) for offset in offsets]
                    array.cells.update(zip(offsets, inputs[argument.name]))
                values.append(Pointer(name))
                continue
            bits = (
                min(word_bits, 32)
                if argument.kind is ArgumentKind.FLAG
                else (self._manifest.small_bound - 1).bit_length()
            )
            starts = range(0, bits, word_bits)
            inputs[argument.name] = [
                terms.free((argument.name, start), min(word_bits, bits - start)) for start in starts
            ]
            # The register's bits above the C type's hold anything.
            typed = min(word_bits, 32)
            for word in inputs[argument.name]:
                above = terms.free(("above", word), cpu.register_bits - typed) if cpu.register_bits > typed else 0
                values.append(terms.join(word, above, typed, cpu.register_bits))
        place_arguments(cpu, values)
        return inputs
