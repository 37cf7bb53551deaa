"""What the MSP430's multiplier computes. When it may be touched is left to one run in the emulator."""

from fpgen.contract.machines.msp430x import MODE_BITS, MPY32CTL0, MPYFRAC, MPYSAT
from fpgen.judge.prove.symbolic.memory import Content, Token
from fpgen.judge.prove.symbolic.terms import Node, Term, Terms, Unproved

# Offsets from the MPY register.
_FIRST_LOW = {0x00: False, 0x04: True, 0x10: False, 0x18: True}  # MPY, MAC, MPY32L, MAC32L: whether it accumulates
_FIRST_HIGH = {0x12: False, 0x1A: True}
_OP2, _SUMEXT, _OP2L, _OP2H = 0x08, 0x0E, 0x20, 0x22
_RESULTS = {0x0A: 0, 0x0C: 1, 0x24: 0, 0x26: 1, 0x28: 2, 0x2A: 3}
_BITS = 16
_CONTROL = "MPY32CTL0"


class MultiplierPeripheral:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._modes: int | None = 0  # those of MPY32CTL0: as a reset leaves them, or None for whatever the caller had
        self._modes_at_entry: int | None = 0
        self._modes_are_lost = False  # whether a handler may have changed them since they were last set
        self._first: list[Term] = []
        self._accumulates = False
        self._second_low: Term | None = None
        self._words: dict[int, Term] = {}  # of the result, where it is defined
        self._whole: tuple[Term, int] | None = None  # the same as one number, and its words, until one is written
        self._carry: Term | None = None

    def start_in_any_mode(self) -> None:
        self._modes = self._modes_at_entry = None

    def lose_to_a_handler(self) -> None:
        self._forget()
        self._second_low = None
        self._modes_are_lost = self._modes_at_entry is None

    def check_exit(self) -> None:
        if self._modes != self._modes_at_entry:
            raise Unproved("it does not preserve the mode bits of MPY32CTL0")

    def read(self, offset: int) -> Content:
        if offset == MPY32CTL0:
            return Token(_CONTROL, self._modes)
        self._require_plain_mode()
        value = self._carry if offset == _SUMEXT else self._word(_RESULTS[offset]) if offset in _RESULTS else None
        if value is None or self._second_low is not None:
            raise Unproved("it reads a register of the multiplier that holds no result")
        return value

    def write(self, offset: int, value: Content) -> None:
        if (offset == _OP2H) != (self._second_low is not None):
            raise Unproved("it does not write OP2H right after OP2L")
        if offset == MPY32CTL0:
            self._set_control(value)
            return
        self._require_plain_mode()
        assert isinstance(value, int | Node)
        if offset in _FIRST_LOW:
            self._first, self._accumulates = [value], _FIRST_LOW[offset]
        elif offset in _FIRST_HIGH and self._first:
            self._first, self._accumulates = [self._first[0], value], _FIRST_HIGH[offset]
        elif offset == _OP2L:
            self._second_low = value
        elif offset in (_OP2, _OP2H) and self._first:
            self._multiply([value] if self._second_low is None else [self._second_low, value])
            self._second_low = None
        elif offset in _RESULTS:
            self._words = {index: word for index in range(4) if (word := self._word(index)) is not None}
            self._words[_RESULTS[offset]], self._whole = value, None
        else:
            raise Unproved("it uses a register or a mode of the multiplier that the prover does not know")

    def _require_plain_mode(self) -> None:
        if self._modes is None or self._modes_are_lost or self._modes & (MPYFRAC | MPYSAT):
            raise Unproved("it uses the multiplier, which may be in fractional or saturating mode")

    def _set_control(self, value: Content) -> None:
        """The register also holds the operation, the operands' widths and the carry, so those are lost."""
        if isinstance(value, Token) and value.kind == _CONTROL:
            self._modes = value.content if isinstance(value.content, int) else None
        elif isinstance(value, int):
            self._modes, self._modes_are_lost = value & MODE_BITS, False
        else:
            raise Unproved("it writes a value to MPY32CTL0 that is not fixed and was not read from there")
        self._forget()

    def _forget(self) -> None:
        self._first, self._words, self._whole, self._carry = [], {}, None, None

    def _word(self, index: int) -> Term | None:
        if self._whole is None:
            return self._words.get(index)
        rest, count = self._whole
        for _ in range(index):
            rest = self._terms.high(rest, _BITS)
        return self._terms.low(rest, _BITS) if index < count else None

    def _multiply(self, second: list[Term]) -> None:
        count = 2 if self._accumulates and len(self._first) == len(second) == 1 else 4
        products = [(1 << (_BITS * (i + j)), x, y) for i, x in enumerate(self._first) for j, y in enumerate(second)]
        before: list[tuple[int, Term | None]] = []
        if self._accumulates and self._whole and self._whole[1] == count:
            before = [(1, self._whole[0])]
        elif self._accumulates:
            before = [(1 << (_BITS * index), self._word(index)) for index in range(count)]
        if any(word is None for _, word in before):
            raise Unproved("the multiplier accumulates onto a result that is not defined")
        total = self._terms.sum(*products, *before, bits=_BITS * count + self._accumulates)
        self._whole = self._terms.low(total, _BITS * count), count
        self._carry = self._terms.high(total, _BITS * count)
