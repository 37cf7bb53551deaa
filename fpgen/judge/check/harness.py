"""One call of one kernel: lay out its arrays between guard bytes, run it, and judge what it left."""

import random
from itertools import accumulate, islice

from fpgen.base.errors import CheckError
from fpgen.contract.kernels import Argument, ArgumentKind
from fpgen.contract.machines import ANY_MULTIPLIER_MODE, EXECUTE_ONLY
from fpgen.contract.machines.msp430x import MODE_BITS, must_mask
from fpgen.contract.manifest import KernelRecord, Manifest
from fpgen.contract.operands import Operands, OperandSource
from fpgen.contract.reference import Aliasing, describe_aliasing, part_bytes, program_results, promises
from fpgen.judge.emulate import Machine, Msp430xMachine
from fpgen.judge.emulate.machine import Integer
from fpgen.judge.emulate.native import NativeMachine

_GUARD_BYTES = 24
_LONG_KERNEL, _FEWEST_CALLS = 200_000, 24  # a formula of more cycles gets fewer calls, down to this many
_LONG_PROGRAM, _FEWEST_LONG_CALLS, _CASES_SPANNED = 200, 3, 120  # the same for a program of more operations
_HELPER_CYCLES = 2000  # what a helper may spend in the place of each call of a kernel
_LONG_POWER = 1 << 15  # a prime's bits times its limbs squared


def has_long_helpers(manifest: Manifest) -> bool:
    return bool(manifest.helper_programs) and manifest.prime.bit_length() * manifest.limbs**2 > _LONG_POWER


class Harness:
    _returned: int | None = None
    _alignment = 8  # arrays get no more than this, or than C promises them

    def __init__(self, machine: Machine | NativeMachine, manifest: Manifest) -> None:
        self.machine, self.manifest = machine, manifest
        self._noise = random.Random(0)
        self._word_bits = machine.isa.word_bits if isinstance(machine, Machine) else 64
        self._guard = _GUARD_BYTES + min(self._word_bits // 8, manifest.limb_bits // 8, self._alignment)
        self._arena = machine.allocate(max(self._starts(kernel)[-1] for kernel in self.records))
        if isinstance(machine, Msp430xMachine):
            machine.must_mask = must_mask(manifest.guarantees, machine.image.defines)

    @property
    def records(self) -> dict[str, KernelRecord]:
        """The kernels that it can call."""
        return self.manifest.kernels if has_long_helpers(self.manifest) else self.manifest.scalar_records

    def cases(self, kernel: str, calls: int) -> list[Operands]:
        cycles, source = self.records[kernel].cycles, OperandSource(self.manifest, f"{kernel} {calls}").cases(kernel)
        if not self.manifest.is_program(kernel):
            return list(
                islice(source, min(calls, max(_FEWEST_CALLS, calls * _LONG_KERNEL // max(cycles, _LONG_KERNEL))))
            )
        # The reference is slower than the emulator. The extremes come first, so a few cases are spread past them.
        operations = self.manifest.meaning(kernel).survey.operations
        count = min(calls, max(_FEWEST_LONG_CALLS, calls * _LONG_PROGRAM // max(operations, _LONG_PROGRAM)))
        if kernel in self.manifest.helper_programs:  # its text is short, and its powers are long
            count = max(1, min(count, calls * _HELPER_CYCLES // max(cycles, 12 * _HELPER_CYCLES)))
        stride = max(1, _CASES_SPANNED // count)
        return list(islice(source, (count == 1) * (stride - 1), count * stride, stride))

    def _array_bytes(self, kernel: str, argument: Argument) -> int:
        return argument.scalar_bytes or argument.elements * self.manifest.element_bytes

    def _starts(self, kernel: str) -> list[int]:
        """Where each array starts, and last where the guard after them all ends."""
        sizes = (self._array_bytes(kernel, argument) for argument in self.manifest.signature(kernel).pointers)
        return list(accumulate((size + self._guard for size in sizes), initial=self._guard))

    def select(self, kernel: str, aliasing: Aliasing) -> None:
        """Fix what later calls run, and where their arrays lie."""
        self._kernel, self._aliasing, self._signature = kernel, aliasing, self.manifest.signature(kernel)
        self._arrays = {argument.name: argument for argument in self._signature.pointers}
        names, (*starts, self._size) = list(self._arrays), self._starts(kernel)
        self._offsets = {name: starts[names.index(aliasing.get(name, name))] for name in names}
        self._first_traces: dict[tuple[int, ...], tuple[int, Operands]] = {}  # by the values of the public scalars
        if isinstance(self.machine, Machine):
            top, convention = self.machine.entry_sp, self.machine.convention
            caller = top + convention.return_bytes
            lowest = max(top - self.records[kernel].stack, self.machine.stack_floor)
            self._frame = range(lowest, top)
            spans = {name: self._span(name, self._arena) for name in names}
            outputs = [spans[name] for name in names if self._arrays[name].written]
            zeros = {argument.name: [0] for argument in self._signature.arguments}
            home = range(caller, self.machine.stack_arguments(self._registers(zeros)).stop)
            self.machine.restrict(
                [*(spans[name] for name in names if not self._arrays[name].written), range(top, caller)],
                [*outputs, self._frame, home],
                EXECUTE_ONLY in self.manifest.guarantees,
            )

    def run(self, operands: Operands) -> None:
        """Raise CheckError, with the operands, unless the call keeps every promise."""
        operands = self._aliased(operands)
        try:
            before = self._fill(operands)
            self._returned = self._call(operands)
            self._judge(operands, before, self.machine.read(self._arena, self._size))
        except CheckError as error:
            same = describe_aliasing(self._aliasing)
            raise CheckError(f"{error}{f' (when {same})' if same else ''}\n{_show(operands)}") from None

    def _span(self, name: str, base: int = 0) -> range:
        start = base + self._offsets[name]
        return range(start, start + self._array_bytes(self._kernel, self._arrays[name]))

    def _aliased(self, operands: Operands) -> Operands:
        shared: Operands = {}
        return {name: shared.setdefault(self._aliasing.get(name, name), parts) for name, parts in operands.items()}

    def _fill(self, operands: Operands) -> bytearray:
        memory = bytearray(self._noise.randbytes(self._size))
        for name, argument in self._arrays.items():
            if argument.read:
                span = self._span(name)
                memory[span.start : span.stop] = self._encoded(argument, operands[name])
        self.machine.write(self._arena, bytes(memory))
        return memory

    def _encoded(self, argument: Argument, parts: list[int]) -> bytes:
        size = part_bytes(argument, self.manifest)
        return b"".join(part.to_bytes(size, "little") for part in parts)

    def _registers(self, operands: Operands) -> list[int]:
        registers = []
        for argument in self._signature.arguments:
            if argument.is_pointer:
                registers.append(self._arena + self._offsets[argument.name])
            elif self._word_bits == 16 and argument.kind is ArgumentKind.SMALL:
                registers += map(Integer, reversed(divmod(operands[argument.name][0], 1 << 16)))
            else:  # above a 32-bit argument, a 64-bit register holds garbage
                garbage = (self._noise.getrandbits(self._word_bits) >> 32) << 32
                registers.append(Integer(operands[argument.name][0] | garbage))
        return registers

    def _call(self, operands: Operands) -> int | None:
        """What it returns, where that can be seen."""
        symbol, registers = self.records[self._kernel].symbol, self._registers(operands)
        if not isinstance(self.machine, Machine):
            self.machine.call(symbol, *registers)
            return None
        if self._noise.random() < 0.0625:
            self.machine.scramble()
        if isinstance(self.machine, Msp430xMachine) and ANY_MULTIPLIER_MODE in self.manifest.guarantees:
            self.machine.multiplier_modes = self._noise.getrandbits(16) & MODE_BITS
        self.machine.write(self._frame.start, self._noise.randbytes(len(self._frame)))
        run = self.machine.call(symbol, *registers)
        if run.stack > len(self._frame):
            raise CheckError(f"it uses {run.stack} bytes of stack, and the manifest says {len(self._frame)}")
        public = tuple(operands[one.name][0] for one in self._signature.arguments if one.is_public)
        trace, first = self._first_traces.setdefault(public, (run.trace, operands))
        if run.trace != trace:
            raise CheckError(
                f"it is not constant time: its instructions or addresses on\n{_show(first)}\ndiffer from those on"
            )
        return run.result

    def _judge(self, operands: Operands, before: bytearray, after: bytes) -> None:
        self._judge_results(operands, after)
        for span in (self._span(name) for name, argument in self._arrays.items() if argument.written):
            before[span.start : span.stop] = after[span.start : span.stop]
        if before != after:
            raise CheckError("it changes an input or the bytes round an array")

    def _judge_results(self, operands: Operands, after: bytes) -> None:
        manifest, is_exact = self.manifest, self._signature.is_exact
        is_program = manifest.is_program(self._kernel)
        found, flag = program_results(self._kernel, manifest, operands) if is_program else (None, None)
        if flag is not None and self._returned not in (None, flag):
            raise CheckError(f"wrong result: it returns {self._returned}, and should return {flag}")
        for promise in promises(self._kernel, manifest, operands) if found is None else found:
            argument = promise.argument
            size = part_bytes(argument, manifest)
            start = self._offsets[argument.name] + promise.index * size
            got = int.from_bytes(after[start : start + size], "little")
            label = _label(argument.name, promise.index, argument.parts)
            error = got * promise.factor - promise.value
            if error if is_exact else error % manifest.prime:
                residue = promise.value * pow(promise.factor, -1, manifest.prime) % manifest.prime
                due = f"{promise.value:#x}" if is_exact else f"{residue:#x} mod p"
                raise CheckError(f"wrong result: {label} is {got:#x}, and should be {due}")
            if not is_exact and got >= manifest.bound:
                raise CheckError(f"the result is not below the bound: {label} is {got:#x}")


class LongHelperHarness(Harness):
    """One call of each, on a machine that is fast because it does not watch memory. Their proofs cover that."""

    @property
    def records(self) -> dict[str, KernelRecord]:
        return self.manifest.helper_programs

    def cases(self, kernel: str, calls: int) -> list[Operands]:
        return super().cases(kernel, 1)


def _label(name: str, index: int, parts: int) -> str:
    return f"{name}{index}" if parts > 1 else name


def _show(operands: Operands) -> str:
    return "\n".join(
        f"  {_label(name, index, len(parts))} = {part:#x}"
        for name, parts in operands.items()
        for index, part in enumerate(parts)
    )
