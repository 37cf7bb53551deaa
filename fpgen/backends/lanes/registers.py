"""Words in the 32 vector registers, and the instructions as text."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from fpgen.backends.lanes.words import CONSTANT, COPY, INPUT, STORE, STORE_PAIR, WORD_BITS, LaneWord
from fpgen.contract.lanes import VECTOR_BYTES
from fpgen.contract.machines.x86_64 import low_half

SPILL_BASE = "rax"
SAVED_BY_WINDOWS = range(6, 16)
_REGISTERS = (*range(16, 32), *range(6), *SAVED_BY_WINDOWS)  # the first sixteen need no VZEROUPPER either
_SOON = 6  # instructions
_RELOAD_IS_CHEAPER = 4  # than a spill, for most readers can take a word from memory


class Allocation:
    """The word that is needed last gives up its register."""

    def __init__(self, words: Sequence[LaneWord], pointers: Mapping[str, str], pool: str) -> None:
        """`pointers` has each argument's register, and `pool` is the label of the constants."""
        self.lines: list[tuple[str, str]] = []  # each instruction, and the name of its result
        self.constants: dict[int, int] = {}  # the place of each in the pool
        self.used: set[int] = set()
        self.slots = 0
        self._pointers, self._pool = pointers, pool
        self._uses: dict[LaneWord, list[int]] = defaultdict(list)  # those still to come, the next one last
        for position, word in reversed(list(enumerate(words))):
            for operand in dict.fromkeys(word.operands):
                self._uses[operand].append(position)
        self._held: dict[LaneWord, int] = {}
        self._spilled: dict[LaneWord, int] = {}
        self._free_slots: list[int] = []
        for position, word in enumerate(words):
            self._now = position
            self._run(word)

    def _run(self, word: LaneWord) -> None:
        op, operands = word.op, list(word.operands)
        if op.commutes and self._wants_memory(operands[-2]) > self._wants_memory(operands[-1]):
            operands[-2:] = reversed(operands[-2:])
        sources = operands[op.overwrites :]
        in_memory = op.reads_memory and self._wants_memory(sources[-1]) and sources[-1] not in sources[:-1]
        for operand in sources[: len(sources) - in_memory]:
            if operand not in self._held:
                self._held[operand] = self._copy(operand, operands)
        texts = [self._text(operand) for operand in sources]
        last_read = [operand for operand in dict.fromkeys(operands) if len(self._uses[operand]) == 1]
        if op.overwrites:
            is_spent = operands[0] in last_read and operands[0] in self._held and op is not COPY
            self._held[word] = self._held.pop(operands[0]) if is_spent else self._copy(operands[0], operands)
            texts.insert(0, self._text(word))
        for operand in last_read:
            self._held.pop(operand, None)
        if word not in self._held and op not in (STORE, STORE_PAIR):
            self._held[word] = self._take(operands)
        self._write(word, texts)
        for operand in dict.fromkeys(operands):
            self._uses[operand].pop()
        self._free_slots += [self._spilled.pop(operand) for operand in last_read if operand in self._spilled]
        if not self._uses[word]:
            self._held.pop(word, None)

    def _write(self, word: LaneWord, operands: list[str]) -> None:
        if word.op is COPY:
            self.lines[-1] = self.lines[-1][0], word.name
            return
        fields: dict[str, object] = {"immediate": word.immediate}
        if word.place:
            pointer = self._pointers[word.place.argument]
            fields |= {"place": _address(word.place.offset, pointer), "flag": low_half(f"%{pointer}")}
        text = word.op.text.format(f"%zmm{self._held.get(word)}", *operands, **fields)
        self.lines += [(line, word.name) for line in text.split("\n")]

    def _wants_memory(self, word: LaneWord) -> bool:
        """A word that is read again is loaded if that is soon, or if there are registers to spare."""
        if word in self._held:
            return False
        uses, is_crowded = self._uses[word], len(self._held) >= len(_REGISTERS) - 2
        return len(uses) == 1 or (is_crowded and uses[-2] - uses[-1] > _SOON)

    def _copy(self, word: LaneWord, keep: Collection[LaneWord]) -> int:
        """Into a register of its own."""
        register = self._take(keep)
        target = f"%zmm{register}"
        if word.op is not CONSTANT:
            line = f"vmovdqu64 {self._text(word)}, {target}"
        elif word.is_zero:
            line = f"vpxord {target}, {target}, {target}"
        else:
            line = f"vpbroadcastq {self._constant(word)}, {target}"
        self.lines.append((line, ""))
        return register

    def _constant(self, word: LaneWord) -> str:
        index = self.constants.setdefault(word.least % (1 << WORD_BITS), len(self.constants))
        return f"{self._pool}+{8 * index}(%rip)"

    def _text(self, word: LaneWord) -> str:
        if word in self._held:
            return f"%zmm{self._held[word]}"
        if word.op is CONSTANT:
            return self._constant(word) + "{1to8}"
        if word.op is INPUT:
            assert word.place
            return _address(word.place.offset, self._pointers[word.place.argument])
        return _address(VECTOR_BYTES * self._spilled[word], SPILL_BASE)

    def _take(self, keep: Collection[LaneWord]) -> int:
        if len(self._held) == len(_REGISTERS):
            self._evict(max((word for word in self._held if word not in keep), key=self._distance))
        taken = set(self._held.values())
        register = next(register for register in _REGISTERS if register not in taken)
        self.used.add(register)
        return register

    def _is_in_memory(self, word: LaneWord) -> bool:
        return word.op in (CONSTANT, INPUT) or word in self._spilled

    def _distance(self, word: LaneWord) -> int:
        return (self._uses[word][-1] - self._now) * (_RELOAD_IS_CHEAPER if self._is_in_memory(word) else 1)

    def _evict(self, word: LaneWord) -> None:
        register = self._held.pop(word)
        if not self._is_in_memory(word):
            self._spilled[word] = self._free_slots.pop() if self._free_slots else self.slots
            self.slots = max(self.slots, self._spilled[word] + 1)
            self.lines.append((f"vmovdqu64 %zmm{register}, {self._text(word)}", ""))


def _address(offset: int, register: str) -> str:
    return f"{offset or ''}(%{register})"
