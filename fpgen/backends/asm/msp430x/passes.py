"""The rounds of looped kernels on the MSP430X. A product goes by columns, each summed in the multiplier."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import gcd
from typing import NamedTuple

from fpgen.backends.asm.control.combination import Combination
from fpgen.backends.asm.control.cursor import Cursor
from fpgen.backends.asm.control.passes import Passes
from fpgen.backends.asm.msp430x.combination import write_combination
from fpgen.compiler.algorithms.looped import complement, quotient_factor, words_of
from fpgen.compiler.ir.passes import LoopedKernel
from fpgen.contract.machines.convention import numbered
from fpgen.contract.machines.msp430x import MASKED_CYCLES

_PRODUCT_CYCLES, _COLUMN_CYCLES, _SUBTRACTION_CYCLES = 23, 75, 21  # about; the last is for each word

# The registers of a product.
_X, _Y, _LEFT, _OVERFLOW, _COLUMN, _OUT = "r11", "r10", "r9", "r8", "r7", "r12"


class _Run(NamedTuple):
    """The products of one column: from a limb that climbs, and one that descends."""

    climbing: str
    descending: str
    length: str


_OPERANDS, _QUOTIENT = _Run("r13", "r14", "r6"), _Run("r5", "r15", "r4")


class MspPasses(Passes):
    ARGUMENTS, KEPT, COUNTERS, BUFFER = numbered("r", 12, 15), numbered("r", 4, 10)[::-1], ("r10",), "r8"

    def write(self, kernel: LoopedKernel) -> None:
        """One instruction saves a run of registers."""
        super().write(kernel)
        self.code.saved = list(self.KEPT[: max(map(self.KEPT.index, self.code.saved), default=-1) + 1])

    @contextmanager
    def _over(self, step: int, behind: Sequence[Cursor], keeps_carry: bool = False) -> Iterator[None]:
        """`behind` are those that the round does not advance. The carry waits in r9."""
        with self.loop(self.words // step):
            if keeps_carry:
                self.emit("rrc r9")
            yield
            if keeps_carry:
                self.emit("mov r2, r9")
            self.emit(*(f"ptr_add {2 * step}, {one.register}" for one in behind))

    def chain(self, result: Cursor, x: Cursor, y: Cursor, subtract: bool) -> None:
        """A subtraction ends every product, so it is the more unrolled."""
        self.emit(f"mov #{int(subtract)}, r9")
        with self._over(step := gcd(self.words, 4 if subtract else 2), [result], keeps_carry=True):
            for index in range(step):
                self.emit(f"mov @{x.register}+, r11", f"{'subc' if subtract else 'addc'} @{y.register}+, r11")
                self.emit(f"mov r11, {2 * index}({result.register})")

    def mask_of_borrow(self, after_subtraction: bool) -> None:
        self.emit("rrc r9", "subc r13, r13")

    def subtract_masked(self, result: Cursor, table: Cursor, after_subtraction: bool) -> None:
        self.emit("inv r13", "mov #1, r9")  # BIC, unlike AND, leaves the carry alone
        with self._over(step := gcd(self.words, 4 if after_subtraction else 2), [result], keeps_carry=True):
            for index in range(step):
                self.emit(f"mov @{table.register}+, r11", "bic r13, r11", f"subc r11, {2 * index}({result.register})")

    def clear(self, result: Cursor) -> None:
        with self._over(1, [result]):
            self.emit(f"clr 0({result.register})")

    def choose(self, flag: str, if_set: Cursor, if_clear: Cursor, written: Sequence[Cursor]) -> None:
        first, second = (f"@{one.register}{'+' if one not in written else ''}" for one in (if_set, if_clear))
        self.emit(f"cmp #1, {flag}", f"subc {flag}, {flag}")
        with self._over(1, written):
            self.emit(f"mov {first}, r11", f"mov {second}, r9", "xor r9, r11", f"bic {flag}, r11")
            self.emit(*(f"xor r11, 0({one.register})" for one in written[1:]), "xor r11, r9")
            self.emit(f"mov r9, 0({written[0].register})")

    def combine(self, work: Combination) -> None:
        write_combination(work)

    def product(self, reduces: bool) -> None:
        """Labels: 1 starts a column, 6 stores a high one, and 7 makes the next one shorter."""
        limbs, size = self.field.limbs, 2 * self.field.words_per_limb
        band = self._band() if reduces else range(0)
        self.products = limbs * (limbs + len(band) + 2 * (reduces and self._limbs(0) != self._one))
        is_long = _PRODUCT_CYCLES * self.products + _COLUMN_CYCLES * (2 * limbs - 1) > MASKED_CYCLES
        self.emit(*(f"clr {one}" for one in (*self._carried, _OVERFLOW, _COLUMN)), f"mov #1, {_OPERANDS.length}")
        if band:
            self.emit(f"ptr_copy {_OUT}, {_QUOTIENT.climbing}", f"clr {_QUOTIENT.length}")
            if band.start > 1:
                self.emit(f"ptr_add {size * (band.start - 1)}, {_QUOTIENT.descending}")
        with self.code.running(2 * limbs - 1):
            seeds = zip((*self._carried, _OVERFLOW, "#0"), self._results)
            # between columns, the sum is in registers
            self.emit("1:")
            if is_long:
                self.emit("allow_interrupts", "mask_again")
            self.emit(*(f"mov {seed}, &{register}" for seed, register in seeds), f"clr {_OVERFLOW}")
            self._accumulate(_OPERANDS, 2 * limbs - 1, limbs * limbs)
            self.emit(f"inc {_COLUMN}")
            if band:
                self._band_products(band)
            if reduces:
                self.emit(f"cmp #{limbs + 1}, {_COLUMN}", "jhs 6f")
        with self.code.running(limbs if reduces else 2 * limbs - 1):
            self._cancel_limb() if reduces else self._store_limb()
            self.emit(f"cmp #{limbs}, {_COLUMN}", "jhs 7f")
        with self.code.running(limbs - 1):
            self.emit(f"ptr_add {size}, {_OPERANDS.descending}", f"inc {_OPERANDS.length}", "jmp 1b")
            if reduces:
                self.emit("6:")
                self._store_limb()
        with self.code.running(limbs):
            self.emit("7:", f"ptr_add {size}, {_OPERANDS.climbing}", f"dec {_OPERANDS.length}", "jnz 1b")
        self.emit(*(f"mov {register}, {2 * index}({_OUT})" for index, register in enumerate(self._carried)))
        if reduces and (not is_long or _SUBTRACTION_CYCLES * self.words + _COLUMN_CYCLES > MASKED_CYCLES):
            self.emit("allow_interrupts", "mask_again")  # or the subtraction that follows would overrun the stretch

    @property
    def _carried(self) -> tuple[str, ...]:
        """They hold the limb that a column hands to the next."""
        return (_X, _Y)[: self.field.words_per_limb]

    @property
    def _results(self) -> tuple[str, ...]:
        return ("RES0", "RES1", "RES2", "RES3") if self.field.words_per_limb == 2 else ("RESLO", "RESHI")

    @property
    def _one(self) -> list[int]:
        return words_of(1, self.field.words_per_limb, 16)

    def _ports(self, mode: str) -> tuple[list[str], list[str]]:
        """Where the words of the first operand go, and those of the second."""
        return ([f"{mode}32L", f"{mode}32H"], ["OP2L", "OP2H"]) if self.field.words_per_limb == 2 else ([mode], ["OP2"])

    def _limbs(self, index: int) -> list[int]:
        """The words of one limb of the complement."""
        return words_of(complement(self.field) >> (index * self.field.limb_bits), self.field.words_per_limb, 16)

    def _band(self) -> range:
        """The limbs of the complement from its first to its last that are not zero, leaving out the lowest."""
        used = [index for index in range(1, self.field.limbs) if any(self._limbs(index))]
        return range(used[0], used[-1] + 1) if used else range(0)

    def _accumulate(self, run: _Run, columns: int, products: int) -> None:
        """A product's overflow is read once the loop's own instructions have given it time."""
        (first, second), overflow = self._ports("MAC"), f"add &SUMEXT, {_OVERFLOW}"
        with self.code.running(columns):
            self.emit(f"ptr_copy {run.climbing}, {_X}", f"ptr_copy {run.descending}, {_Y}")
            self.emit(f"mov {run.length}, {_LEFT}", "jmp 3f")
        with self.code.running(products - columns):
            self.emit("2:", overflow)
        with self.code.running(products):
            self.emit("3:", *(f"mov_next {_X}, {port}" for port in first))
            self.emit(*(f"mov_next {_Y}, {port}" for port in second))
            self.emit(f"ptr_sub {4 * self.field.words_per_limb}, {_Y}", f"dec {_LEFT}", "jnz 2b")
        with self.code.running(columns):
            self.emit(overflow)

    def _band_products(self, band: range) -> None:
        """The limbs of q times those of the band, and then the run for the next column."""
        limbs, size, run = self.field.limbs, 2 * self.field.words_per_limb, _QUOTIENT
        self.emit(f"cmp #1, {run.length}", "jl 4f")
        self._accumulate(run, limbs + len(band) - 1, limbs * len(band))
        self.emit("4:", f"cmp #{band.stop}, {_COLUMN}", "jhs 8f")
        with self.code.running(band.stop - 1):
            if band.start > 1:
                self.emit(f"cmp #{band.start}, {_COLUMN}", "jlo 5f")
        with self.code.running(len(band)):
            self.emit(f"ptr_add {size}, {run.descending}", f"inc {run.length}", "jmp 5f")
        with self.code.running(2 * limbs - band.stop):
            self.emit("8:", f"ptr_add {size}, {run.climbing}", f"cmp #{limbs + band.start}, {_COLUMN}", "jlo 5f")
        with self.code.running(limbs - band.start):
            self.emit(f"dec {run.length}", "5:")

    def _store_limb(self) -> None:
        size = self.field.words_per_limb
        self.emit(*(f"mov &{self._results[index]}, {2 * index}({_OUT})" for index in range(size)))
        self.emit(*(f"mov &{word}, {register}" for word, register in zip(self._results[size:], self._carried)))
        self.emit(f"ptr_add {2 * size}, {_OUT}")

    def _cancel_limb(self) -> None:
        """Store the limb of q that makes this column zero, and add its product with the complement's lowest."""
        size, (first, second) = self.field.words_per_limb, self._ports("MPY")
        low, high = self._results[:size], self._results[size:]
        self.emit(*(f"mov &{word}, {register}" for word, register in zip(high, self._carried)))
        if self._limbs(0) == self._one:  # q is minus the limb, and the two carry unless they are zero
            for index, word in enumerate(low):
                self.emit(f"clr {_LEFT}", f"{'subc' if index else 'sub'} &{word}, {_LEFT}")
                self.emit(f"mov {_LEFT}, {2 * index}({_OUT})")
            self.emit(f"subc {_LEFT}, {_LEFT}", f"cmp #1, {_LEFT}")
            self.emit(*(f"adc {register}" for register in (*self._carried, _OVERFLOW)), f"ptr_add {2 * size}, {_OUT}")
            return
        self.emit(f"mov &{low[0]}, {_LEFT}", f"mov {_LEFT}, &{first[0]}")
        if size == 2:  # no register is left, so the second word waits where the next limb will go
            self.emit(f"mov &{low[1]}, 4({_OUT})", f"mov &{low[1]}, &{first[1]}")
        self._write_constant(words_of(quotient_factor(self.field), size, 16), second)
        self.emit(*(f"mov &{word}, {2 * index}({_OUT})" for index, word in enumerate(low)))
        self.emit(*(f"mov_next {_OUT}, {port}" for port in first))
        self._write_constant(self._limbs(0), second)
        totals = zip(self._results, (_LEFT, *([f"0({_OUT})"] if size == 2 else []), *self._carried))
        self.emit(*(f"{'addc' if index else 'add'} &{word}, {total}" for index, (word, total) in enumerate(totals)))
        self.emit(f"adc {_OVERFLOW}")

    def _write_constant(self, words: list[int], ports: list[str]) -> None:
        constants = ["#-1" if word == 0xFFFF else f"#{word:#x}" if word > 9 else f"#{word}" for word in words]
        self.emit(*(f"mov {constant}, &{port}" for constant, port in zip(constants, ports)))
