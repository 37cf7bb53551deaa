"""One way to call a function in an image, whatever the target."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from fpgen.base.errors import CheckError
from fpgen.contract.machines import StackSlot
from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.probe import Probe, ProbedRegion

MOST_ARGUMENTS = 9  # a formula's, and a count
_CALLER_FRAME = 64  # bytes of RAM above the return address: room for those arguments, but for Windows' ninth


class Integer(int):
    """An argument that is no pointer. On the stack, the MSP430X's large model gives the two different sizes."""


class Fault(CheckError):
    """The program did something that the device or the calling convention does not allow."""


@dataclass(frozen=True)
class Run:
    result: int  # the C `int` that the function returned
    cycles: int | None  # modelled, on Cortex-M4 and MSP430X
    stack: int  # bytes used below the stack pointer at entry
    trace: int  # a hash of the instruction and data addresses, in order


class Machine(ABC):
    """An emulated processor with an image loaded. Every call is checked against the calling convention."""

    probe: Probe

    def __init__(self, image: Image) -> None:
        self.image = image
        self.isa, self.convention = image.isa, image.convention
        self.step_limit = 1 << 62
        self.entry_sp = self.isa.memory.ram.stop - _CALLER_FRAME - self.convention.return_bytes
        ends = [section.end for section in image.sections if section.address in self.isa.memory.ram]
        self.stack_floor = max([self.isa.memory.ram.start, *ends])  # allocations end here
        self._noise = random.Random(0)

    @abstractmethod
    def read(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def scramble(self) -> None:
        """Choose new garbage for the registers and flags that later calls start with."""

    @abstractmethod
    def _execute(self, address: int, arguments: Sequence[int]) -> tuple[int, int | None]:
        """Run from `address` to the return, and give the result register and the cycles."""

    def allocate(self, content: int | bytes) -> int:
        """Reserve RAM for some bytes, or for that many zeros."""
        data, address = bytes(content), self.stack_floor + -self.stack_floor % 8
        if address + len(data) > self.entry_sp:
            raise Fault(f"no room in RAM for {len(data)} more bytes")
        self.stack_floor = address + len(data)
        self.write(address, data)
        return address

    def restrict(self, readable: Sequence[range], writable: Sequence[range], execute_only: bool = False) -> None:
        """Make it a fault for later calls to touch anything but these addresses and the image's constants."""
        sections = [one for one in self.image.sections if not one.writable and not (execute_only and one.executable)]
        constants = [range(section.address, section.end) for section in sections]
        regions = [ProbedRegion(span.start, span.stop, True) for span in writable]
        regions += [ProbedRegion(span.start, span.stop, False) for span in [*readable, *constants]]
        self.probe.regions[: len(regions)] = regions
        self.probe.region_count = len(regions)

    def call(self, symbol: str, *arguments: int) -> Run:
        """Each argument fills one register or stack slot, so a 32-bit value on MSP430X is two of them."""
        if symbol not in self.image.symbols:
            raise Fault(f"the symbol {symbol} is not defined")
        if len(arguments) > MOST_ARGUMENTS:
            raise ValueError(f"a call has at most {MOST_ARGUMENTS} arguments")
        for place, value in zip(self._places(arguments), arguments):
            if isinstance(place, StackSlot):
                self.write(self.entry_sp + place.offset, value.to_bytes(place.size, "little"))
        probe = self.probe
        probe.trace, probe.stray_kind, probe.steps_left = 0, 0, self.step_limit
        probe.stack_floor, probe.lowest = self.stack_floor, self.entry_sp
        result, cycles = self._execute(self.image.symbols[symbol], arguments[: len(self.convention.arguments)])
        if probe.stray_kind:
            raise Fault(self._stray_access())
        sign = 1 << (min(self.isa.word_bits, 32) - 1)
        return Run((result + sign) % (2 * sign) - sign, cycles, self.entry_sp - probe.lowest, probe.trace)

    def stack_arguments(self, arguments: Sequence[int]) -> range:
        """The addresses of those of these arguments that go on the stack. They are the callee's to read and write."""
        start = self.entry_sp + self.convention.return_bytes + self.convention.home_bytes
        return range(start, start + sum(one.size for one in self._places(arguments) if isinstance(one, StackSlot)))

    def _places(self, arguments: Sequence[int]) -> list[str | StackSlot]:
        return self.convention.places(not isinstance(value, Integer) for value in arguments)

    def _stray_access(self) -> str:
        verb, address = ("reads", "writes")[self.probe.stray_kind - 1], self.probe.stray_address
        if self.stack_floor <= address < self.isa.memory.ram.stop:
            return f"it {verb} the stack at {address - self.entry_sp:+} from the entry's pointer, outside its frame"
        return f"it {verb} address {address:#x}, where it has no right to"

    def _require_preserved(self, names: Sequence[str], before: Sequence[int], after: Sequence[int]) -> None:
        if changed := [name for name, old, new in zip(names, before, after) if old != new]:
            raise Fault(f"it does not preserve {', '.join(changed)}")
