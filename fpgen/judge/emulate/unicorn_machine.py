"""Cortex-M, AArch64, x86-64 and RISC-V, on Unicorn."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import unicorn
from unicorn import arm64_const, arm_const, riscv_const, x86_const
from unicorn.unicorn_py3.unicorn import uclib

from fpgen.contract.machines.arm_thumb2 import ARMV8M
from fpgen.contract.machines.x86_64 import ADX, CPU_ANSWER
from fpgen.judge.emulate import m0_timing, m4_timing
from fpgen.judge.emulate.host_library import host_library
from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.machine import Fault, Machine
from fpgen.judge.emulate.probe import Probe, integers

_PAGE = 0x1000
_BLOCK_SLOTS = 1 << 15
_X86_DIRECTION_FLAG = 0x400


@dataclass(frozen=True)
class _Processor:
    architecture: int
    mode: int
    model: int
    constants: ModuleType
    prefix: str
    pc: str
    sp: str
    link: str | None
    flags: str | None = None
    arithmetic_flags: int = 0
    timing: Any = None  # a module with `block_cycles` and `REFILL`
    needs_alignment: bool = False

    def register(self, name: str) -> int:
        number: int = getattr(self.constants, self.prefix + name.upper())
        return number


# fmt: off
_PROCESSORS = {
    "arm-thumb2": _Processor(
        unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS, arm_const.UC_CPU_ARM_CORTEX_M4,
        arm_const, "UC_ARM_REG_", "pc", "sp", "lr", "apsr_nzcv", 0xF000_0000, m4_timing),
    "arm-thumb1": _Processor(
        unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS, arm_const.UC_CPU_ARM_CORTEX_M0,
        arm_const, "UC_ARM_REG_", "pc", "sp", "lr", "apsr_nzcv", 0xF000_0000, m0_timing, needs_alignment=True),
    "aarch64": _Processor(
        unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM, arm64_const.UC_CPU_ARM64_A57,
        arm64_const, "UC_ARM64_REG_", "pc", "sp", "lr", "nzcv", 0xF000_0000),
    "x86_64": _Processor(
        unicorn.UC_ARCH_X86, unicorn.UC_MODE_64, x86_const.UC_CPU_X86_BROADWELL,
        x86_const, "UC_X86_REG_", "rip", "rsp", None, "eflags", 0x8D5),
    "riscv32": _Processor(
        unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32, riscv_const.UC_CPU_RISCV32_SIFIVE_E31,
        riscv_const, "UC_RISCV_REG_", "pc", "sp", "ra"),
    "riscv64": _Processor(
        unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64, riscv_const.UC_CPU_RISCV64_SIFIVE_E51,
        riscv_const, "UC_RISCV_REG_", "pc", "sp", "ra"),
}
# fmt: on


class _Block(ctypes.Structure):
    _fields_ = integers("address size count")


class _Recorder(ctypes.Structure):
    """The mirror of `recorder` in `c/hooks.c`."""

    _fields_ = (
        ("probe", Probe),
        *((name, ctypes.c_void_p) for name in ("stop", "read_register", "write_register")),
        *integers("misaligned next_address jumps block_count"),
        ("used_slots", ctypes.c_uint32 * _BLOCK_SLOTS),
        ("blocks", _Block * _BLOCK_SLOTS),
    )


def counts_instructions(target: str) -> bool:
    """Whether each instruction stands for one cycle. None is compressed under our flags, so each has four bytes."""
    return _PROCESSORS[target].architecture == unicorn.UC_ARCH_RISCV if target in _PROCESSORS else False


def _address_of(function: Any) -> ctypes.c_void_p:
    return ctypes.cast(function, ctypes.c_void_p)


class UnicornMachine(Machine):
    def __init__(self, image: Image, watch_memory: bool = True) -> None:
        super().__init__(image)
        self._processor = processor = _PROCESSORS[image.target]
        self._thumb = int(self.isa.is_thumb)
        self._return = self.isa.memory.code.start - _PAGE
        self.cpu = unicorn.Uc(processor.architecture, processor.mode)
        # Baseline code runs on a model without BMI2 and ADX. Unicorn leaves SSE2 off on any older than this one.
        is_baseline = image.target == "x86_64" and ADX not in image.core.features
        model = arm_const.UC_CPU_ARM_CORTEX_M33 if ARMV8M in image.core.features else processor.model
        self.cpu.ctl_set_cpu_model(x86_const.UC_CPU_X86_SANDYBRIDGE if is_baseline else model)
        self._load()
        self._hooks = host_library("hooks")
        self._recorder = _Recorder(stop=_address_of(uclib.uc_emu_stop))
        if self._thumb:
            self._recorder.read_register = _address_of(uclib.uc_reg_read)
            self._recorder.write_register = _address_of(uclib.uc_reg_write)
        self.probe = self._recorder.probe
        self._hook(unicorn.UC_HOOK_BLOCK, self._hooks.on_block)
        if watch_memory:
            self._hook(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._hooks.on_access)
        self._preserved = (*self.convention.saved, processor.sp)
        self._read_preserved = self._reader([*map(processor.register, self._preserved)])
        self._block_cycles: dict[tuple[int, int], int] = {}
        self._reset_state = self.cpu.context_save()
        self.scramble()

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.cpu.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self.cpu.mem_write(address, bytes(data))

    def register(self, name: str) -> int:
        value: int = self.cpu.reg_read(self._processor.register(name))
        return value

    def set_register(self, name: str, value: int) -> None:
        self.cpu.reg_write(self._processor.register(name), value)

    def scramble(self) -> None:
        processor = self._processor
        self.cpu.context_restore(self._reset_state)
        for name in self.convention.saved + self.convention.scratch:
            self.set_register(name, self._noise.getrandbits(128 if "xmm" in name else self.isa.word_bits))
        if processor.flags:
            self.set_register(processor.flags, self._noise.getrandbits(32) & processor.arithmetic_flags)
        self.set_register(processor.sp, self.entry_sp)
        if processor.link:
            self.set_register(processor.link, self._return | self._thumb)
        self._entry_state = self.cpu.context_save()
        self._expected = self._read_preserved()
        self._expected[-1] += self.convention.return_bytes

    def hand_over(self, symbol: str, other: Machine) -> None:
        """Have another machine run each call of an x86-64 function, on a copy of this one's allocations."""
        ram = self.isa.memory.ram.start

        def run(*_: object) -> None:
            sp, size = self.register("rsp"), self.stack_floor - ram
            back, *stacked = memoryview(self.read(sp, 8 * 3)).cast("Q")
            other.stack_floor = self.stack_floor
            other.write(ram, self.read(ram, size))
            other.call(symbol, *map(self.register, self.convention.arguments), *stacked)
            self.write(ram, other.read(ram, size))
            self.set_register("rsp", sp + 8)
            self.set_register("rip", back)

        self.cpu.hook_add(unicorn.UC_HOOK_CODE, run, begin=self.image.symbols[symbol], end=self.image.symbols[symbol])

    def profile(self) -> dict[int, int]:
        """The Cortex-M cycles of the last call by the address of each block, without those of taken branches."""
        cycles: dict[int, int] = {}
        for slot in self._recorder.used_slots[: self._recorder.block_count]:
            block = self._recorder.blocks[slot]
            key = block.address, block.size
            if key not in self._block_cycles:
                self._block_cycles[key] = self._processor.timing.block_cycles(self.read(*key))
            cycles[block.address] = cycles.get(block.address, 0) + block.count * self._block_cycles[key]
        return cycles

    def _load(self) -> None:
        memory, data = self.isa.memory, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        end = max([memory.code.start, *(section.end for section in self.image.sections if not section.writable)])
        self.cpu.mem_map(
            self._return, end - end % _PAGE + _PAGE - self._return, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        )
        self.cpu.mem_map(memory.globals.start, len(memory.globals), data)
        self.cpu.mem_map(memory.ram.start, len(memory.ram), data)
        for section in self.image.sections:
            try:
                self.write(section.address, section.data)
            except unicorn.UcError:
                raise Fault(f"the section at {section.address:#x} does not fit the memory") from None
        # As if a first call had asked the processor, so that every call has one trace.
        for name in (name for name in self.image.symbols if name.endswith(CPU_ANSWER)):
            self.write(
                self.image.symbols[name],
                (1 if ADX in self.image.core.features else -1).to_bytes(4, "little", signed=True),
            )

    def _hook(self, kind: int, function: Any) -> None:
        """The Python binding takes only Python callbacks, so go to the C interface under it."""
        handle, everywhere = ctypes.c_size_t(), (ctypes.c_uint64(1), ctypes.c_uint64(0))
        status = uclib.uc_hook_add(
            self.cpu._uch, ctypes.byref(handle), kind, _address_of(function), ctypes.byref(self._recorder), *everywhere
        )
        if status:
            raise unicorn.UcError(status)

    def _reader(self, registers: list[int]) -> Callable[[], list[int]]:
        """Read many registers in one call of the C interface. One by one, they take longer than a kernel runs."""
        cells = [ctypes.create_string_buffer(16) for _ in registers]
        numbers = (ctypes.c_int * len(cells))(*registers)
        pointers = (ctypes.c_void_p * len(cells))(*map(ctypes.addressof, cells))
        handle = self.cpu._uch

        def read() -> list[int]:
            if status := uclib.uc_reg_read_batch(handle, numbers, pointers, len(cells)):
                raise unicorn.UcError(status)
            return [int.from_bytes(cell.raw, "little") for cell in cells]

        return read

    def _execute(self, address: int, arguments: Sequence[int]) -> tuple[int, int | None]:
        self.cpu.context_restore(self._entry_state)
        self._hooks.forget_blocks(ctypes.byref(self._recorder))
        for name, value in zip(self.convention.arguments, arguments):
            self.set_register(name, value)
        if self.convention.return_bytes:
            self.write(self.entry_sp, self._return.to_bytes(self.convention.return_bytes, "little"))
        try:
            self.cpu.emu_start(address | self._thumb, self._return)
        except unicorn.UcError as error:
            raise Fault(f"{error} near {self.image.place(self.register(self._processor.pc))}") from None
        if self._processor.needs_alignment and self._recorder.misaligned:
            raise Fault(f"it makes an unaligned access at {self._recorder.misaligned:#x}, which faults on this core")
        if self.register(self._processor.pc) != self._return:
            raise Fault("it does not return")
        self._require_preserved(self._preserved, self._expected, self._read_preserved())
        if self.image.target == "x86_64" and self.register("eflags") & _X86_DIRECTION_FLAG:
            raise Fault("it leaves the direction flag set")
        return self.register(self.convention.result), self._cycles()

    def _cycles(self) -> int | None:
        recorder = self._recorder
        if counts_instructions(self.image.target):
            blocks = (recorder.blocks[slot] for slot in recorder.used_slots[: recorder.block_count])
            return sum(block.count * block.size for block in blocks) // 4
        timing = self._processor.timing
        return sum(self.profile().values()) + timing.REFILL * recorder.jumps if timing else None
