"""An MSP430FR5994: the Python side of `c/msp430x.c`."""

import ctypes
from collections.abc import Sequence

from fpgen.contract.machines.msp430x import LARGE_MODEL, MODE_BITS, MPY32_BASE
from fpgen.judge.emulate.host_library import host_library
from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.machine import Fault, Machine
from fpgen.judge.emulate.probe import Probe, integers

_PC, _SP, _SR = range(3)
_ARITHMETIC_FLAGS, _INTERRUPTS_ENABLED = 0x107, 0x8
_HIGH_DATA = 0x2_FF00  # large-model buffers lie on both sides of a 64 KiB boundary
_FAULTS = (
    "",
    "the instruction {:#06x} is not modelled",
    "a word access at the odd address {:#x}",
    "there is no memory at {:#x}",
    "a write to the code at {:#x}",
    "the stack overflows the RAM, down to {:#x}",
    "the multiplier has no such register, mode or access at {:#x}",
    "the multiplier's result at {:#x} is read before it is ready",
    "the multiplier's register at {:#x} is written during a multiplication",
    "the access at {:#x} uses a result of the multiplier that is not defined",
    "the access at {:#x} uses a result of the multiplier in fractional or saturating mode",
)


class SimulatorState(ctypes.Structure):
    _fields_ = (
        ("probe", Probe),
        *integers("cycles fault fault_address instruction_address multiplier_base multiplier_end"),
        *integers("has_control control interruptible_uses longest_masked"),
        ("reg", ctypes.c_uint32 * 16),
        ("memory", ctypes.c_uint8 * ((1 << 20) + 1)),
    )


class Msp430xMachine(Machine):
    def __init__(self, image: Image, multiplier_bits: int = 32, multiplier_base: int | None = None) -> None:
        super().__init__(image)
        base = MPY32_BASE if multiplier_base is None else multiplier_base
        self.cpu = SimulatorState(multiplier_base=base, multiplier_end=base + (0x2E if multiplier_bits == 32 else 0x10))
        self.cpu.has_control = base == MPY32_BASE
        self.multiplier_modes = 0  # what MPY32CTL0 holds when a call starts
        self.must_mask = False  # whether it is a fault to touch the multiplier with interrupts enabled
        self.probe = self.cpu.probe
        self._memory = memoryview(self.cpu.memory).cast("B")
        self._large = LARGE_MODEL in image.defines
        self._return = 0x4_0002 if self._large else 0x0002
        self._high_free = _HIGH_DATA
        for section in image.sections:
            if section.end > (self.entry_sp if section.writable else self.isa.memory.code.stop):
                raise Fault(f"the section at {section.address:#x} does not fit the memory")
            self.write(section.address, section.data)
        self.scramble()

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._memory[address : address + size])

    def write(self, address: int, data: bytes) -> None:
        self._memory[address : address + len(data)] = data

    def allocate(self, content: int | bytes) -> int:
        if not self._large:
            return super().allocate(content)
        data, address = bytes(content), self._high_free
        self._high_free += len(data) + len(data) % 2
        self.write(address, data)
        return address

    def scramble(self) -> None:
        status = (self._noise.getrandbits(16) & _ARITHMETIC_FLAGS) | _INTERRUPTS_ENABLED
        garbage = [self._noise.getrandbits(20 if self._large else 16) for _ in range(12)]
        self._entry_state = [0, self.entry_sp, status, 0, *garbage]

    def run_until(self, stop: int) -> None:
        """Go on from the state in `cpu` until the program counter is `stop`."""
        cpu = self.cpu
        host_library("msp430x").run(ctypes.byref(cpu), stop)
        if cpu.fault:
            reason = _FAULTS[cpu.fault].format(cpu.fault_address)
            raise Fault(f"{reason}, at {self.image.place(cpu.instruction_address)}")
        if cpu.reg[_PC] != stop:
            raise Fault("it does not return")

    def _execute(self, address: int, arguments: Sequence[int]) -> tuple[int, int | None]:
        cpu, before = self.cpu, self._entry_state
        cpu.reg[:] = [address, *before[1:12], *arguments, *before[12 + len(arguments) :]]
        cpu.cycles = cpu.fault = cpu.interruptible_uses = cpu.longest_masked = 0
        cpu.control = self.multiplier_modes
        self.write(self.entry_sp, self._return.to_bytes(self.convention.return_bytes, "little"))
        self.run_until(self._return)
        if cpu.interruptible_uses and self.must_mask:
            raise Fault("it uses the multiplier with interrupts enabled")
        self._require_preserved(
            (*self.convention.saved, "sp", "the mode bits of sr", "the mode bits of MPY32CTL0"),
            (*before[4:11], self.entry_sp + self.convention.return_bytes, _INTERRUPTS_ENABLED, self.multiplier_modes),
            (*cpu.reg[4:11], cpu.reg[_SP], cpu.reg[_SR] & ~_ARITHMETIC_FLAGS, cpu.control & MODE_BITS),
        )
        return cpu.reg[12], cpu.cycles
