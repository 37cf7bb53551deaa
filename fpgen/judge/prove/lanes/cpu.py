"""What the vector instructions do. One word stands for all eight lanes, so each must compute alike, and alone."""

import re
from dataclasses import dataclass, field
from itertools import count

from fpgen.contract.lanes import LANES, VECTOR_BYTES
from fpgen.judge.prove.symbolic.cpu import Code, immediate
from fpgen.judge.prove.symbolic.memory import STACK, Content, MemoryArray, Pointer, Token
from fpgen.judge.prove.symbolic.terms import Terms, Unproved
from fpgen.judge.prove.symbolic.x86 import X86Cpu

FLAG = "flag"  # the kind of token that a flag argument is
_ALIGNED = "the aligned part of the frame"
_SCALAR = ("endbr64", "mov", "lea", "add", "sub", "push", "pop", "ret")  # none can touch a vector or a mask
_BY_LANE = {"vpaddq": "add", "vpsubq": "subtract", "vpandq": "and"}
_SHIFTS = {"vpsllq": "left", "vpsrlq": "right", "vpsraq": "signed"}
_PRODUCTS = {"vpmadd52luq": "low", "vpmadd52huq": "high"}
_SELECT, _ONES = 0xB8, 0xFF  # truth tables
_VECTOR = re.compile(r"([xz])mm(\d+)")
_WHOLE = re.compile(r"zmm\d+")
_MASKED = re.compile(r"(zmm\d+) \{(k[1-7])\} \{z\}")
_ages = count()


@dataclass(eq=False, frozen=True, slots=True)
class LaneTerm:
    """A function of one lane's inputs, modulo 2^64."""

    operator: str
    operands: tuple["LaneTerm | int", ...] = ()
    age: int = field(default_factory=_ages.__next__)  # above those of its operands


Vector = tuple[Content, ...]


def of_lane(word: LaneTerm, lane: int) -> Token:
    return Token("lane", (word, lane))


def in_each_lane(word: LaneTerm | int) -> Vector:
    return (word,) * LANES if isinstance(word, int) else tuple(of_lane(word, lane) for lane in range(LANES))


def common_word(vector: Vector) -> LaneTerm | int:
    first = vector[0]
    word = first.content[0] if isinstance(first, Token) and isinstance(first.content, tuple) else first
    if not isinstance(word, LaneTerm | int) or vector != in_each_lane(word):
        raise Unproved("it computes with a vector that does not hold the same word of each lane, in their order")
    return word


class LaneCpu(X86Cpu):
    def __init__(self, code: Code, terms: Terms) -> None:
        super().__init__(code, terms)
        self._at_entry: list[Vector] = [
            tuple(Token("left by the caller", f"{number} {lane}") for lane in range(LANES)) for number in range(32)
        ]
        self._vectors: list[Vector | LaneTerm] = list(self._at_entry)  # a word stands for `in_each_lane` of it
        self._masks: dict[str, LaneTerm] = {}
        self._last_written: int | None = None

    def name_last_result(self) -> LaneTerm | None:
        """Replace it by a word that is equal to it, and that no earlier instruction has read."""
        if self._last_written is None:
            return None
        word = self._vectors[self._last_written] = LaneTerm("copy", (self._word(f"zmm{self._last_written}"),))
        return word

    def check_exit(self) -> None:
        for name in (name for name in self.convention.saved if name.startswith("xmm")):
            if self._read(name) != self._at_entry[int(name[3:])][:2]:
                raise Unproved(f"it does not preserve {name}")

    def execute(self, mnemonic: str, operands: list[str]) -> None:
        self._last_written, stack_pointer = None, self.registers[self.STACK_POINTER]
        if mnemonic in _SCALAR:
            super().execute(mnemonic, operands)
        elif mnemonic == "and" and immediate(operands[1]) % (1 << 64) == (1 << 64) - VECTOR_BYTES:
            self._align(operands[0])
        elif mnemonic == "kmovw":
            flag = self.registers[re.sub(r"^e|^r(\d+)d$", r"r\1", operands[1])]
            if not (isinstance(flag, Token) and isinstance(flag.content, LaneTerm) and flag.kind == FLAG):
                raise Unproved("it makes a mask of something that is no flag")
            self._masks[f"k{int(operands[0].removeprefix('k'))}"] = flag.content
        elif mnemonic == "vzeroupper":
            self._vectors[:16] = [(*self._read(f"xmm{number}"), *[0] * (LANES - 2)) for number in range(16)]
        elif (word := self._compute(mnemonic, operands)) is not None:
            self._write(operands[0].partition(" {")[0], word if isinstance(word, LaneTerm) else in_each_lane(word))
        else:
            self._write(operands[0], self._move(mnemonic, operands[1:]))
        if self.registers[self.STACK_POINTER] != stack_pointer and _ALIGNED in self.memory.arrays:
            self.memory.arrays[_ALIGNED].size = 0

    def _compute(self, mnemonic: str, operands: list[str]) -> LaneTerm | int | None:
        match mnemonic, operands:
            case "vpternlogq", [target, _, _, table] if immediate(table) == _ONES and (
                mask := _MASKED.fullmatch(target)
            ):
                return self._masks[mask[2]]
            case _, [target, *_] if not _WHOLE.fullmatch(target):
                return None
            case "vpxord", [_, x, y] if x == y:
                return 0
            case "vpternlogq", [if_clear, condition, if_set, table] if immediate(table) == _SELECT:
                return LaneTerm("select", tuple(map(self._word, (condition, if_set, if_clear))))
            case _, [_, x, y] if mnemonic in _BY_LANE:
                return LaneTerm(_BY_LANE[mnemonic], (self._word(x), self._word(y)))
            case _, [_, x, bits] if mnemonic in _SHIFTS and 0 <= immediate(bits) < 64:
                return LaneTerm(_SHIFTS[mnemonic], (self._word(x), immediate(bits)))
            case _, [_, _, _] if mnemonic in _PRODUCTS:
                return LaneTerm(_PRODUCTS[mnemonic], tuple(map(self._word, operands)))
        return None

    def _move(self, mnemonic: str, sources: list[str]) -> Vector:
        match mnemonic, sources:
            case "vmovdqu64" | "vmovups", [source]:
                return self._read(source)
            case "vpbroadcastq", [source]:
                return self._read(source)[:1] * LANES
            case "vbroadcasti32x4", [source]:
                return self._read(source) * (LANES // 2)
            case "vpunpcklqdq" | "vpunpckhqdq", [x, y]:
                pairs = list(zip(self._read(x), self._read(y)))[mnemonic == "vpunpckhqdq" :: 2]
                return tuple(word for pair in pairs for word in pair)
            case "vinserti32x4", [whole, pair, quarter]:
                vector, start = self._read(whole), 2 * (immediate(quarter) % 4)
                return (*vector[:start], *self._read(pair), *vector[start + 2 :])
            case "vextracti32x4", [whole, quarter] if _WHOLE.fullmatch(whole):
                return self._read(whole)[2 * (immediate(quarter) % 4) :][:2]
        raise KeyError(mnemonic)

    def _word(self, operand: str) -> LaneTerm | int:
        content = self._vectors[int(operand[3:])] if _WHOLE.fullmatch(operand) else None
        return content if isinstance(content, LaneTerm) else common_word(self._read(operand))

    def _read(self, operand: str) -> Vector:
        if register := _VECTOR.fullmatch(operand):
            content = self._vectors[int(register[2])]
            return (in_each_lane(content) if isinstance(content, LaneTerm) else content)[: _words_in(operand)]
        plain = operand.removesuffix("{1to8}")
        words = tuple(map(self.memory.load, self._addresses(plain)))
        return words if plain == operand else words * LANES

    def _write(self, operand: str, content: Vector | LaneTerm) -> None:
        size = LANES if isinstance(content, LaneTerm) else len(content)
        if size != _words_in(operand):
            raise ValueError(operand)
        if register := _VECTOR.fullmatch(operand):
            self._last_written = int(register[2])
            self._vectors[self._last_written] = (
                content if isinstance(content, LaneTerm) else (*content, *[0] * (LANES - size))
            )
        elif not isinstance(content, LaneTerm):
            for address, word in zip(self._addresses(operand), content):
                self.memory.store(address, word)

    def _addresses(self, operand: str) -> list[Content]:
        if not operand.endswith("]"):  # it has a mask
            raise ValueError(operand)
        start = self._address(operand)
        return [self.offset(start, 8 * index) for index in range(_words_in(operand))]

    def _align(self, register: str) -> None:
        """The result is no fixed place in the frame. So what is free of the frame becomes an array of its own."""
        pointer, stack_pointer, memory = self.registers[register], self.registers[self.STACK_POINTER], self.memory
        assert isinstance(stack_pointer, Pointer)
        is_in_frame = isinstance(pointer, Pointer) and pointer.array == STACK and not pointer.offset % 8
        lowest = pointer.offset - (VECTOR_BYTES - 8) if isinstance(pointer, Pointer) and is_in_frame else None
        if lowest is None or lowest < stack_pointer.offset or _ALIGNED in memory.arrays:
            raise Unproved("it aligns something other than one address inside its frame")
        memory.load(Pointer(STACK, lowest))  # it must not be past the guard page
        in_use = min([0, *memory.stack])
        memory.arrays[_ALIGNED] = MemoryArray(in_use - lowest - (VECTOR_BYTES - 8), writable=True)
        memory.frame = range(in_use, 0)
        self.set(register, Pointer(_ALIGNED))
        self.forget_flags()


def _words_in(operand: str) -> int:
    return {"zmm": LANES, "xmm": 2, "qwo": 1}[operand[:3]]
