"""Building a program, with the bound of every number tracked as it is made."""

from collections.abc import Sequence
from typing import Literal

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir import ops
from fpgen.compiler.ir.choices import Choices
from fpgen.compiler.ir.numbers import Number, Word, require
from fpgen.compiler.ir.ops import Place, SumTerm
from fpgen.contract.kernels import Argument


class Program:
    def __init__(
        self, arguments: tuple[Argument, ...], word_bits: int, words_per_limb: int, element_words: int
    ) -> None:
        self.arguments = arguments
        self.element_words = element_words
        self.word_bits = word_bits
        self.words_per_limb = words_per_limb
        self.ops: list[ops.Op] = []
        self.buffers: dict[str, int] = {}
        self.names: set[str] = set()  # of a formula's values
        self.reductions = 0  # how often a number has been brought below a bound
        self._masks: dict[str, Number] = {}

    @property
    def is_formula(self) -> bool:
        return bool(self.names)

    def constant(self, value: int) -> Number:
        return Number.of(value, self.word_bits)

    def _fresh(self, largest: int) -> Number:
        return Number.fresh(largest, self.word_bits)

    def _full(self, length: int) -> int:
        return (1 << (length * self.word_bits)) - 1

    def phase(self, title: str) -> None:
        self.ops.append(ops.Phase(title))

    def buffer(self, length: int) -> Place:
        """Room on the stack for a number that is passed to or from another kernel. Write it once."""
        name = f"buffer {len(self.buffers)}"
        self.buffers[name] = length
        return Place(name)

    def load(self, place: Place, largest: int, name: str | None = None, is_named: bool = False) -> Number:
        out = self._fresh(largest)
        self.ops.append(ops.LoadNumber(out, place, name, is_named))
        return out

    def begin_step(self, title: str, choices: Choices) -> None:
        self.ops.append(ops.StepStart(title, choices))

    def use(self, x: Number) -> Number:
        out = self._fresh(x.max)
        self.ops.append(ops.Use(out, x))
        return out

    def establish(self, name: str, x: Number, largest: int, relation: ops.Congruence | ops.Selection) -> Number:
        """x as a step's result, which later steps know only to be at most `largest`."""
        out = self._fresh(largest)
        self.ops.append(ops.Result(out, x, name, relation))
        return out

    def returned(
        self, name: str, place: Place, length: int, largest: int, relation: ops.Congruence | ops.Selection
    ) -> Number:
        """A callee's result as a step's. All its words are named, since another callee may read those that are zero."""
        words = self._fresh(largest).words
        whole = Number((*words, *(Word(0) for _ in range(length - len(words)))), self.word_bits, largest)
        self.ops += [ops.LoadNumber(whole, place, name), ops.Result(whole, whole, name, relation)]
        return whole[: len(words)]

    def store(self, value: Number, place: Place, length: int) -> None:
        require(len(value) <= length, "a number fits the words that it is stored in")
        self.ops.append(ops.StoreNumber(value, place, length))

    def scalar(self, argument: str, largest: int) -> Number:
        out = self._fresh(largest)
        self.ops.append(ops.Scalar(out, argument, as_mask=False))
        return out

    def nonzero_mask(self, argument: str) -> Number:
        if argument not in self._masks:
            self._masks[argument] = self._fresh(self._full(1))
            self.ops.append(ops.Scalar(self._masks[argument], argument, as_mask=True))
        return self._masks[argument]

    def call(self, kernel: str, *arguments: Place | str | int) -> None:
        self.ops.append(ops.KernelInvocation(kernel, arguments))

    def add(self, x: Number, y: Number, carry: Number | None = None, wrap: int | None = None) -> Number:
        """x + y, plus one if the mask `carry` is set; modulo `wrap` words if that is given."""
        largest = x.max + y.max + (carry is not None)
        exact = wrap is None or largest <= self._full(wrap)
        if wrap is not None and not exact:
            largest, x, y = self._full(wrap), x[:wrap], y[:wrap]
        out = self._fresh(largest)
        self.ops.append(ops.Chain(out, x, y, False, carry, exact))
        return out

    def subtract(self, x: Number, y: Number, wrap: int | None = None) -> Number:
        """x - y modulo `wrap` words. Without `wrap`, the caller knows that y is at most x."""
        out = self._fresh(x.max if wrap is None else self._full(wrap))
        self.ops.append(ops.Chain(out, x[:wrap], y[: len(out)], True, None, wrap is None))
        return out

    def less_borrow(self, x: Number, mask: Number) -> Number:
        """x, less one if the mask is set, modulo its length. Only for a target that `works_on_flags`."""
        self.ops.append(ops.Chain(out := self._fresh(self._full(len(x))), x, self.constant(0), True, mask, False))
        return out

    def difference(self, x: Number, y: Number, length: int) -> tuple[Number, Number]:
        """x - y in `length` words, and a mask that is set if it is negative. Its magnitude must fit."""
        require(y.max <= self._full(length) + 1, "a negative difference fits its words")
        both = self.subtract(x, y, wrap=length + 1)
        return both[:length], both[length:]

    def masked(self, operator: Literal["and", "xor"], x: Number, mask: Number) -> Number:
        out = self._fresh(x.max if operator == "and" else self._full(len(x)))
        self.ops.append(ops.Masked(out, operator, x[: len(out)], mask))
        return out

    def select(self, mask: Number, if_set: Number, if_clear: Number) -> Number:
        out = self._fresh(max(if_set.max, if_clear.max))
        self.ops.append(ops.Select(out, mask, if_set, if_clear))
        return out

    def shift_right(self, x: Number, shift: int) -> Number:
        words, shift = divmod(shift, self.word_bits)
        x = x[words:]
        return self._bits(x, shift, None, x.max >> shift) if shift else x

    def shift_left(self, x: Number, shift: int) -> Number:
        words, shift = divmod(shift, self.word_bits)
        return self.constant(0).below(self._bits(x, -shift, None, x.max << shift) if shift else x, words)

    def low_bits(self, x: Number, width: int) -> Number:
        words, rest = divmod(width, self.word_bits)
        top = x[words : words + 1]
        if top.max >> rest:
            top = self._bits(top, 0, rest, (1 << rest) - 1)
        return x[:words].below(top, words)

    def ends_in_carry(self, total: Number) -> bool:
        """Whether the last operation is a plain addition that gave this number, whose last word is its carry."""
        last = next(op for op in reversed(self.ops) if not isinstance(op, ops.Phase))
        if not isinstance(last, ops.Chain) or last.out is not total or last.subtract or last.carry:
            return False
        return max(len(last.x), len(last.y)) < len(total)

    def top_bits(self, total: Number, shift: int, factor: int, constant: int = 0) -> Number:
        """Only for a target that `works_on_flags`."""
        assert self.ends_in_carry(total)
        out = self._fresh(constant + max(0, factor * (total.max >> shift)))
        self.ops.append(ops.TopBits(out, total, shift, factor, constant))
        return out

    def _bits(self, x: Number, shift: int, width: int | None, largest: int) -> Number:
        out = self._fresh(largest)
        if largest:
            self.ops.append(ops.Bits(out, x, shift, width))
        return out

    def sum(self, terms: Sequence[SumTerm], wrap: int | None = None, skip: int = 0) -> Number:
        """The sum of the terms, modulo `wrap` words if that is given. See `ops.Sum` for `skip`."""
        terms = [term for term in terms if term.max]
        if len(terms) == 1 and terms[0].y is None and not skip:
            return self.constant(0).below(terms[0].x, terms[0].shift)[:wrap]
        largest = sum(term.max for term in terms) >> (skip * self.word_bits)
        exact = wrap is None or largest <= self._full(wrap)
        out = self._fresh(largest if wrap is None or exact else self._full(wrap))
        if largest:
            self.ops.append(ops.Sum(out, tuple(terms), exact, skip))
        return out

    def montgomery(self, terms: Sequence[SumTerm], modulus: int, length: int) -> tuple[Number, Number]:
        """(sum + q * modulus) / 2^(`length` words) for the q that makes the division exact, and q."""
        quotient = self._fresh(self._full(length))
        out = self._fresh((sum(term.max for term in terms) + quotient.max * modulus) >> (length * self.word_bits))
        self.ops.append(ops.Sum(out, tuple(terms), True, montgomery=ops.Montgomery(modulus, quotient)))
        return out, quotient

    def at_most(self, x: Number, largest: int, equals: Sequence[SumTerm] = ()) -> Number:
        """x under a bound that the algorithm knows and interval arithmetic does not. The prover checks it."""
        if largest >= x.max and not equals:
            return x
        bounded = Number(x.words, self.word_bits, min(largest, x.max))
        self.ops.append(ops.Lemma(bounded, tuple(equals)))
        for index, word in enumerate(x.words):
            word.narrow(largest >> (index * self.word_bits))
        return bounded[: ceil_div(bounded.max.bit_length(), self.word_bits)]

    def witness(self, name: str, x: Number) -> Number:
        """Point out a number on the way that the routine's contract speaks of."""
        self.ops.append(ops.Lemma(x, witness=name))
        return x
