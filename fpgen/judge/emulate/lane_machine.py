"""An interpreter of the few x86-64 instructions that lane kernels use, for Unicorn has no AVX-512.

It shares nothing with the prover but the disassembler.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import capstone

from fpgen.contract.lanes import LANES
from fpgen.judge.emulate.image import Image
from fpgen.judge.emulate.machine import Fault, Machine
from fpgen.judge.emulate.probe import Probe

Vector = list[int]

_WORD, _LIMB = (1 << 64) - 1, (1 << 52) - 1
_RETURN = 0x1234
_BYTES = {"zmm": 64, "xmm": 16, "zmmword": 64, "xmmword": 16, "qword": 8}
_MEMORY = re.compile(r"(?:(\w+) ptr )?\[(\w+)(?: ([+-] \w+))?\](\{1to8\})?")
_VECTOR = re.compile(r"([xz]mm)(\d+)(?: \{(k[1-7])\} \{z\})?")
_LOW_HALF = re.compile(r"e([a-z]{2})|r(\d+)d")

_BY_LANE: dict[str, Callable[[int, int], int]] = {
    "vpaddq": lambda x, y: (x + y) & _WORD,
    "vpsubq": lambda x, y: (x - y) & _WORD,
    "vpandq": lambda x, y: x & y,
    "vpxord": lambda x, y: x ^ y,
    "vpsllq": lambda x, count: (x << min(count, 64)) & _WORD,
    "vpsrlq": lambda x, count: x >> count,
    "vpsraq": lambda x, count: ((x - ((x >> 63) << 64)) >> count) & _WORD,
}
_SCALAR: dict[str, Callable[[int, int], int]] = {
    "mov": lambda _, y: y,
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "and": lambda x, y: x & y,
}


class _Operand(NamedTuple):
    kind: str  # vector, memory, register or immediate
    value: int = 0  # a vector's number, a displacement or an immediate
    register: str = ""  # itself, a base, or the mask of a vector whose other lanes become zero
    size: int = 8
    is_broadcast: bool = False


class _Instruction(NamedTuple):
    mnemonic: str
    operands: list[_Operand]
    end: int


class LaneMachine(Machine):
    def __init__(self, image: Image) -> None:
        super().__init__(image)
        self.probe = Probe()
        self.step_limit = sum(len(section.data) for section in image.sections)  # it has no loops
        self._ram, self._base = bytearray(len(self.isa.memory.ram)), self.isa.memory.ram.start
        self._readable, self._writable = list[range](), [self.isa.memory.ram]
        self._decoded: dict[int, _Instruction] = {}
        self._addresses: list[int] = []
        self.registers: dict[str, int] = {}
        self.vectors: list[Vector] = []
        self.scramble()

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._ram[address - self._base : address - self._base + size])

    def write(self, address: int, data: bytes) -> None:
        self._ram[address - self._base : address - self._base + len(data)] = data

    def scramble(self) -> None:
        names = [name for name in self.convention.saved + self.convention.scratch if not name.startswith("xmm")]
        self._garbage = {name: self._noise.getrandbits(64) for name in (*names, *(f"k{n}" for n in range(8)))}
        self._garbage_vectors = [[self._noise.getrandbits(64) for _ in range(LANES)] for _ in range(32)]

    def restrict(self, readable: Sequence[range], writable: Sequence[range], execute_only: bool = False) -> None:
        """Code is never readable here."""
        self._readable, self._writable = list(readable), list(writable)

    def _execute(self, address: int, arguments: Sequence[int]) -> tuple[int, int | None]:
        self.registers = self._garbage | dict(zip(self.convention.arguments, arguments)) | {"rsp": self.entry_sp}
        self.vectors, self._addresses = list(self._garbage_vectors), []
        self.write(self.entry_sp, _RETURN.to_bytes(8, "little"))
        expected = [*self._preserved()[:-1], self.entry_sp + 8]
        for _ in range(self.step_limit):
            self._addresses.append(address)
            try:
                address = self._step(self._decoded.get(address) or self._decode(address))
            except (LookupError, ValueError, TypeError):
                raise Fault(f"the interpreter does not know the instruction at {self.image.place(address)}") from None
            if address == _RETURN:
                break
        else:
            raise Fault("it does not return")
        self._require_preserved([*self.convention.saved, "rsp"], expected, self._preserved())
        self.probe.trace = hash(tuple(self._addresses)) & _WORD
        return self.registers[self.convention.result], None

    def _preserved(self) -> list[int]:
        low_halves = {f"xmm{number}": low + (high << 64) for number, (low, high, *_) in enumerate(self.vectors)}
        return [(self.registers | low_halves)[name] for name in (*self.convention.saved, "rsp")]

    def _decode(self, address: int) -> _Instruction:
        """With those that follow it, up to one that is not known."""
        [section] = [one for one in self.image.sections if one.executable and one.address <= address < one.end]
        decoder, offset = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64), address - section.address
        for start, size, mnemonic, text in decoder.disasm_lite(section.data[offset : offset + 4096], address):
            operands = [_operand(part, start + size) for part in text.split(", ") if part]
            self._decoded[start] = _Instruction(mnemonic, [one for one in operands if one], start + size)
            if None in operands:
                del self._decoded[start]
                break
        return self._decoded[address]

    def _step(self, instruction: _Instruction) -> int:
        """Gives the address of the next."""
        mnemonic, operands, end = instruction
        registers = self.registers
        match mnemonic, operands:
            case "endbr64", []:
                pass
            case "vzeroupper", []:
                self.vectors[:16] = [vector[:2] + [0] * (LANES - 2) for vector in self.vectors[:16]]
            case _, [target, *sources] if mnemonic[0] == "v":
                self._put(target, self._vector(mnemonic, target, [self._get(source) for source in sources]))
            case "kmovw", [target, source]:
                registers[target.register] = registers[source.register] & 0xFFFF
            case "lea", [target, source]:
                self._put(target, [self._address(source)])
            case "push", [source]:
                self._store(registers["rsp"] - 8, self._get(source)[:1])
                registers["rsp"] -= 8
            case "pop", [target]:
                self._put(target, [self._pop()])
            case "ret", []:
                return self._pop()
            case "jmp", [_Operand("immediate", target)]:
                return target
            case _, [target, source]:
                old = 0 if mnemonic == "mov" else self._get(target)[0]
                self._put(target, [_SCALAR[mnemonic](old, self._get(source)[0]) & _WORD])
            case _:
                raise KeyError(mnemonic)
        return end

    def _vector(self, mnemonic: str, target: _Operand, sources: list[Vector]) -> Vector:
        match mnemonic, sources:
            case "vpmadd52luq", [xs, ys]:
                lanes = zip(self.vectors[target.value], xs, ys)
                return [(total + (((x & _LIMB) * (y & _LIMB)) & _LIMB)) & _WORD for total, x, y in lanes]
            case "vpmadd52huq", [xs, ys]:
                lanes = zip(self.vectors[target.value], xs, ys)
                return [(total + (((x & _LIMB) * (y & _LIMB)) >> 52)) & _WORD for total, x, y in lanes]
            case "vmovdqu64" | "vmovups" | "vpbroadcastq" | "vbroadcasti32x4", [xs]:
                return xs * (target.size // (8 * len(xs)))
            case "vpunpcklqdq" | "vpunpckhqdq", [xs, ys]:
                return [source[lane] for lane in range(mnemonic == "vpunpckhqdq", LANES, 2) for source in (xs, ys)]
            case "vinserti32x4", [xs, pair, [quarter, *_]]:
                return xs[: 2 * (quarter % 4)] + pair + xs[2 * (quarter % 4) + 2 :]
            case "vextracti32x4", [xs, [quarter, *_]]:
                return xs[2 * (quarter % 4) : 2 * (quarter % 4) + 2]
            case "vpternlogq", [xs, ys, [table, *_]]:
                return [_ternary(table, *lane) for lane in zip(self.vectors[target.value], xs, ys)]
        return list(map(_BY_LANE[mnemonic], *sources))

    def _get(self, operand: _Operand) -> Vector:
        kind, value, _, size, is_broadcast = operand
        if kind == "vector":
            return self.vectors[value][: size // 8]
        if kind == "memory":
            return self._load(self._address(operand), size) * (LANES if is_broadcast else 1)
        return [value & _WORD] * LANES if kind == "immediate" else [self._whole(operand)]

    def _put(self, operand: _Operand, words: Vector) -> None:
        kind, value, register, size, _ = operand
        if 8 * len(words) != size:
            raise ValueError(size)
        if kind == "vector":
            if register:
                words = [word * ((self.registers[register] >> lane) & 1) for lane, word in enumerate(words)]
            self.vectors[value] = words + [0] * (LANES - len(words))
        elif kind == "memory":
            self._store(self._address(operand), words)
        else:
            self.registers[register] = words[0]

    def _whole(self, operand: _Operand) -> int:
        if operand.size != 8:
            raise ValueError(operand.size)
        return self.registers[operand.register]

    def _address(self, operand: _Operand) -> int:
        return (operand.value + (self.registers[operand.register] if operand.register else 0)) & _WORD

    def _pop(self) -> int:
        self.registers["rsp"] += 8
        return self._load(self.registers["rsp"] - 8, 8)[0]

    def _load(self, address: int, size: int) -> Vector:
        if self._may_touch(address, size, self._readable + self._writable):
            data = self.read(address, size)
        else:
            is_code = any(one.executable and one.address < address + size <= one.end for one in self.image.sections)
            data = (not is_code and self.image.constant(address, size)) or self._stray(1, address)
        return memoryview(data).cast("Q").tolist()

    def _store(self, address: int, words: Vector) -> None:
        if not self._may_touch(address, 8 * len(words), self._writable):
            self._stray(2, address)
        if address >= self.stack_floor:
            self.probe.lowest = min(self.probe.lowest, address)
        self.write(address, b"".join(word.to_bytes(8, "little") for word in words))

    def _may_touch(self, address: int, size: int, spans: list[range]) -> bool:
        self._addresses.append(address)
        return any(span.start <= address <= span.stop - size for span in spans)

    def _stray(self, kind: int, address: int) -> bytes:
        self.probe.stray_kind, self.probe.stray_address = kind, address
        raise Fault(self._stray_access())


def _operand(text: str, end: int) -> _Operand | None:
    if vector := _VECTOR.fullmatch(text):
        return _Operand("vector", int(vector[2]), vector[3] or "", _BYTES[vector[1]])
    if (memory := _MEMORY.fullmatch(text)) and (memory[1] or "qword") in _BYTES:
        distance, is_relative = int((memory[3] or "0").replace(" ", ""), 0), memory[2] == "rip"
        base, size = "" if is_relative else memory[2], _BYTES[memory[1] or "qword"]
        return _Operand("memory", distance + end * is_relative, base, size, bool(memory[4]))
    if half := _LOW_HALF.fullmatch(text):
        return _Operand("register", register=f"r{half[1] or half[2]}", size=4)
    if re.fullmatch(r"r[a-z]{2}|r\d+|k\d", text):
        return _Operand("register", register=text)
    return _Operand("immediate", int(text, 0)) if re.fullmatch(r"-?(0x[0-9a-f]+|\d)", text) else None


def _ternary(table: int, *words: int) -> int:
    """Each bit is the table's entry at the three bits in its place, the first word's being the highest."""
    result = 0
    for entry in (entry for entry in range(8) if (table >> entry) & 1):
        x, y, z = (word if (entry >> bit) & 1 else ~word for word, bit in zip(words, (2, 1, 0)))
        result |= x & y & z
    return result & _WORD
