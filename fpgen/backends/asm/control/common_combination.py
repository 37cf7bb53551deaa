"""An inversion's update in loops, for any target: each term is flipped into the frame, and added to a total there."""

from typing import TYPE_CHECKING

from fpgen.backends.asm.control.combination import Combination
from fpgen.backends.asm.control.cursor import Cursor

if TYPE_CHECKING:
    from fpgen.backends.asm.control.passes import Passes


class CommonCombination:
    def __init__(self, passes: "Passes", work: Combination) -> None:
        self._passes, self._work, self._code = passes, work, passes.code
        self._to, self._source, _, self._mask = passes.ARGUMENTS
        self._word, self._factor, self._carry = passes.ROW.spare, passes.ROW.factor, passes.ROW.carry
        self._step = step = passes.word_bytes
        # The frame. The excess has two words, and the total one more than an operand.
        self._result, self._x, self._y, self._row, self._excess, _, self._total = range(0, 7 * step, step)
        self._top = self._total + (work.words * step)
        self._flipped = self._top + step

    def write(self) -> None:
        passes, work, code = self._passes, self._work, self._code
        code.frame = self._flipped + (work.words * self._step)
        for register, offset in zip(passes.ARGUMENTS, (self._result, self._x, self._y, self._row)):
            self._store(register, offset)
        self._point(self._to, self._excess)
        passes.words = work.words + 3
        passes.clear(Cursor(self._to))
        passes.words = work.words
        with passes.loop(2, counter=passes.ROW.rows):
            self._read_factor()
            self._add_term()
        self._point(self._to, self._total)
        if work.modulus:
            self._add_multiple_of_p()
        self._take_off_excess()
        self._store_result()
        work.conclude(is_interleaved=False)

    def _read_factor(self) -> None:
        """Its sign as a mask, its size, and in the carry what its flipped product will lack."""
        code, work, word, factor, mask = self._code, self._work, self._word, self._factor, self._mask
        self._load(self._source, self._row)
        code.transfer(True, factor, self._source, 0, "word")
        self._advance(self._source)
        self._store(self._source, self._row)
        code.operate(">>", word, factor, code.bits - 1)
        code.constant(mask, 0)
        code.operate("-", mask, mask, word)
        work.name("mask[]")
        code.operate("^", factor, factor, mask)
        code.operate("+", factor, factor, word)
        work.name("magnitude[]")
        code.operate("<<", factor, factor, spare_bits := code.bits - work.size_bits)
        code.operate(">>", factor, factor, spare_bits)
        work.name("size[]")
        if work.scale:
            code.operate("<<", factor, factor, work.scale)
            work.name("scaled[]")
        code.operate("&", self._carry, mask, factor)
        work.name("owed[]")
        self._add_to(self._excess, factor)

    def _add_term(self) -> None:
        """That of x. Then y takes x's place, for the second round."""
        code, word, to, source = self._code, self._word, self._to, self._source
        self._load(source, self._x)
        self._load(word, self._y)
        self._store(word, self._x)
        self._point(to, self._flipped)
        with self._passes.loop(self._work.words):
            code.transfer(True, word, source, 0, "word")
            code.operate("^", word, word, self._mask)
            self._work.name("flipped[]")
            code.transfer(False, word, to, 0, "word")
            self._advance(to, source)
        self._point(to, self._total)
        self._point(source, self._flipped)
        self._passes.add_multiple(Cursor(to), Cursor(source), carries_in=True)
        self._add_to(self._top, self._carry)

    def _add_multiple_of_p(self) -> None:
        """The one that clears the lowest word."""
        self._work.point_at_modulus(self._source)
        self._code.transfer(True, self._factor, self._source, 0, "word")
        self._load(self._word, self._total)
        self._passes.multiply_low(self._factor, self._word)
        self._work.name("q[0]")
        self._advance(self._source)
        self._passes.add_multiple(Cursor(self._to), Cursor(self._source))
        self._add_to(self._top, self._carry)

    def _take_off_excess(self) -> None:
        """Without a modulus it is one word, and waits in the mask's register until the total is shifted."""
        code, work, word, mask, step = self._code, self._work, self._word, self._mask, self._step
        if work.modulus:
            work.load("total", work.words, "sp", self._total + step)
        else:
            work.load("total", work.words + 1, "sp", self._total)
        self._load(word, self._excess)
        work.name("excess[0]")
        code.operate("<<", mask, word, (code.bits - 1 - work.shift) % code.bits)
        if work.modulus:
            self._store(mask, self._excess)
            code.operate(">>", word, word, 1)
            self._store(word, self._excess + step)
            self._point(self._to, self._top - step)
            self._point(self._source, self._excess)
            self._point(mask, self._top - step)
            self._passes.words = 2
            self._passes.chain(Cursor(self._to), Cursor(mask), Cursor(self._source), subtract=True)
            work.load("top", 2, "sp", self._top - step)

    def _store_result(self) -> None:
        """The total from its bit `shift` up, with the bias."""
        code, work, word, mask, to = self._code, self._work, self._word, self._mask, self._to
        self._load(to, self._result)
        self._point(self._source, self._total)
        with self._passes.loop(work.words):
            code.transfer(True, word, self._source, self._step, "word")
            if not work.modulus:
                code.transfer(True, self._factor, self._source, 0, "word")
                code.operate(">>", self._factor, self._factor, work.shift)
                code.operate("<<", word, word, code.bits - work.shift)
                code.operate("+", word, word, self._factor)
                work.name("shifted[]")
            code.transfer(False, word, to, 0, "word")
            self._advance(to, self._source)
        code.point(to, to, -self._step)
        code.transfer(True, word, to, 0, "word")
        if not work.modulus:
            code.operate("-", word, word, mask)
            work.name("top[0]")
        code.constant(mask, 1)
        code.operate("<<", mask, mask, code.bits - 1)
        code.operate("+", word, word, mask)
        work.name("raised[0]")
        code.transfer(False, word, to, 0, "word")

    def _load(self, register: str, offset: int) -> None:
        self._code.transfer(True, register, self._code.STACK_POINTER, offset, "word")

    def _store(self, register: str, offset: int) -> None:
        self._code.transfer(False, register, self._code.STACK_POINTER, offset, "word")

    def _point(self, register: str, offset: int) -> None:
        self._code.point(register, self._code.STACK_POINTER, offset)

    def _add_to(self, offset: int, register: str) -> None:
        self._load(self._word, offset)
        self._code.operate("+", self._word, self._word, register)
        self._store(self._word, offset)

    def _advance(self, *pointers: str) -> None:
        for pointer in pointers:
            self._code.point(pointer, pointer, self._step)
