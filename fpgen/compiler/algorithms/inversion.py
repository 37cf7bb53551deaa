"""The straight-line routines of an inversion by divsteps. `contract.inversion` says what each must do."""

from dataclasses import replace

from fpgen.compiler.algorithms.context import Context, Policy
from fpgen.compiler.algorithms.finish import reduce_to
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Number, Place, Program, SumTerm
from fpgen.contract.inversion import Kind, RunSlot, Sizes


def inversion_program(kind: Kind, field: Field, policy: Policy, choices: Choices) -> Program:
    sizes = Sizes(field.prime, field.limb_bits).of(kind)
    builder = _Builder(replace(Context.blank(field, policy, sizes.signature(kind).arguments), choices=choices), sizes)
    match kind:
        case "enter":
            builder.enter()
        case "pack":
            builder.pack()
        case "first_merge" | "merge" | "last_merge":
            builder.merge(is_first=kind == "first_merge", is_last=kind == "last_merge")
        case "combine" | "combine_low" | "combine_mod_p":
            builder.combine(reduces=kind == "combine_mod_p")
        case "sign_row":
            builder.sign_row()
    return builder.program


class _Builder:
    def __init__(self, context: Context, sizes: Sizes) -> None:
        self._context, self.program, self._sizes = context, context.program, sizes
        self._bits, self._limb = sizes.limb_bits, context.field.words_per_limb  # the second is in words
        self._length = sizes.limbs * self._limb

    def _load(self, array: str, name: str, start: int = 0, limbs: int = 1) -> Number:
        return self.program.load(Place(array, start * self._limb), (1 << (limbs * self._bits)) - 1, name)

    def _whole(self, array: str) -> Number:
        return self._load(array, array, limbs=self._sizes.limbs)

    def _keep(self, slot: RunSlot, value: Number) -> None:
        self.program.store(value, Place("run", slot * self._limb), self._limb)

    def _top_bit(self, limb: Number) -> Number:
        return self.program.shift_right(limb, self._bits - 1)

    def _with_top(self, x: Number, top: Number) -> Number:
        start = self._length - len(top)
        return x[:start].below(top, start)

    def _raised(self, top: Number) -> Number:
        """The highest words of a number, plus the bias."""
        half = self.program.constant(1 << (self.program.word_bits - 1))
        return top[:-1].below(self.program.add(top[-1:], half, wrap=1), len(top) - 1)

    def enter(self) -> None:
        program, field = self.program, self._context.field
        number = reduce_to(self._context, program.load(Place("a"), field.bound - 1, "a"), field.prime)
        program.witness("reduced", number)
        top = program.constant(1 << (field.word_bits - 1))
        if len(number) == self._length:
            top = program.add(number[-1:], top)
        program.store(self._with_top(number, top), Place("g"), self._length)

    def pack(self) -> None:
        self._pack(self._load("f", "f"), self._load("g", "g"))
        for slot, entry in zip((RunSlot.FF, RunSlot.FG, RunSlot.GF, RunSlot.GG), (1, 0, 0, 1)):
            self._keep(slot, self.program.constant(entry))

    def _pack(self, f: Number, g: Number) -> None:
        program, steps = self.program, self._sizes.run_steps
        lows = [
            program.low_bits(program.witness(name, self._lifted(x)), steps)
            for name, x in (("start_f", f), ("start_g", g))
        ]
        lows[0] = program.shift_right(lows[0], 1)
        for slot, low, one in zip((RunSlot.HALF_F, RunSlot.G), lows, self._sizes.packed_ones):
            self._keep(slot, program.add(low, program.constant(one)))
        self._keep(RunSlot.LOW_F, f)
        self._keep(RunSlot.LOW_G, g)

    def _lifted(self, low: Number) -> Number:
        lift = self._sizes.low_lift
        return self.program.add(low[:1], self.program.constant(lift), wrap=1) if lift else low[:1]

    def _unpacked(self, row: int) -> tuple[Number, Number]:
        """A row of the run's matrix."""
        program, sizes, slot, halved = self.program, self._sizes, (RunSlot.HALF_F, RunSlot.G)[row], 1 - row
        name, lift = slot.name.lower(), program.constant(sizes.lift(row) >> halved)
        lifted = program.witness(f"lifted_{name}", program.add(self._load("run", name, slot), lift, wrap=self._limb))
        upper = program.witness(f"upper_{name}", program.shift_right(lifted, sizes.low_field - halved))
        middle, top = program.low_bits(upper, sizes.run_steps + 1), program.shift_right(upper, sizes.run_steps + 1)
        first, second = (
            program.witness(f"{name}_{at}", program.subtract(field, program.constant(less), wrap=self._limb))
            for at, (field, less) in enumerate(
                zip((middle, program.shift_left(top, sizes.squeeze)), sizes.unlifts(row))
            )
        )
        return first, second

    def _dot(self, row: tuple[Number, Number], column: list[Number]) -> Number:
        return self.program.sum([SumTerm(x, y) for x, y in zip(row, column)], wrap=self._limb)

    def merge(self, is_first: bool, is_last: bool) -> None:
        program = self.program

        def loaded(*slots: RunSlot) -> list[Number]:
            return [self._load("run", slot.name.lower(), slot) for slot in slots]

        program.phase("Unpack the run's matrix")
        rows = [self._unpacked(row) for row in range(2)]
        if not is_last:
            program.phase("Take the low limbs through the run")
            low = loaded(RunSlot.LOW_F, RunSlot.LOW_G)
            scaled = [program.witness(f"scaled_{name}", self._dot(row, low)) for name, row in zip("fg", rows)]
            self._pack(*(program.shift_right(one, self._sizes.run_steps) for one in scaled))
        program.phase("The batch's matrix")
        for index, slots in enumerate([(RunSlot.FF, RunSlot.GF), (RunSlot.FG, RunSlot.GG)]):
            old = [] if is_first else loaded(*slots)
            for slot, entry in zip(slots, [self._dot(row, old) if old else row[index] for row in rows]):
                self._keep(slot, entry)

    def combine(self, reduces: bool) -> None:
        """Products are unsigned. Either way round that leaves a multiple of the bias, which is taken off last."""
        program, factors = self.program, [self._load("row", f"of_{name}", at) for at, name in enumerate("xy")]
        methods = ["by flipping bits", *["by lifting"] * (self._sizes.shift(reduces) < self._bits)]
        by_flips = self._context.choices.pick("signs", methods) == methods[0]
        total, excess, shift = (self._by_flips if by_flips else self._by_lifts)(factors, reduces)
        program.phase("Set the bias right")
        tops = self._limb * (1 + (shift == self._bits))
        moved = program.shift_left(excess, (self._bits - 1 - shift) % self._bits)
        top = program.witness("top", program.subtract(total[self._length - tops :], moved, wrap=tops))
        program.store(self._with_top(total, self._raised(top)), Place("r"), self._length)

    def _by_flips(self, factors: list[Number], reduces: bool) -> tuple[Number, Number, int]:
        """A negative factor u gives |u|*~x + |u|. For Montgomery's division by a whole limb, each is scaled up."""
        program, sizes, limb = self.program, self._sizes, self._limb
        magnitudes, masks, scale = [], [], (self._bits - sizes.shift(reduces)) * reduces
        program.phase("The factors' signs and magnitudes")
        for name, factor in zip("xy", factors):
            masks.append(mask := program.subtract(program.constant(0), sign := self._top_bit(factor), wrap=1))
            size = program.add(program.masked("xor", factor, mask), sign, wrap=limb)
            size = program.witness(f"size_{name}", program.low_bits(size, sizes.batch_steps + 1))
            magnitudes.append(program.witness(f"scaled_{name}", program.shift_left(size, scale)))
        first, second = (program.masked("and", size, mask) for size, mask in zip(magnitudes, masks))
        owed, excess = program.add(first, second), program.add(magnitudes[0], magnitudes[1])
        program.phase("The products")
        terms = [SumTerm(owed)]
        for name, size, mask in zip("xy", magnitudes, masks):
            flipped = program.witness(f"flipped_{name}", program.masked("xor", self._whole(name), mask))
            terms.append(SumTerm(size, flipped))
        if not reduces:
            total = program.witness("total", program.sum(terms))
            return program.shift_right(total, sizes.batch_steps), excess, sizes.batch_steps
        total, quotient = program.montgomery(terms, sizes.prime, limb)
        program.witness("quotient", quotient)
        return program.witness("total", total), excess, self._bits

    def _by_lifts(self, factors: list[Number], reduces: bool) -> tuple[Number, Number, int]:
        """Each factor gains the divisor, and so the quotient gains x and y."""
        program, sizes, limb, shift = self.program, self._sizes, self._limb, self._sizes.shift(reduces)
        lift, numbers = program.constant(1 << shift), [self._whole(name) for name in "xy"]
        u, v = (
            program.witness(f"lifted_{name}", program.add(one, lift, wrap=limb)) for name, one in zip("xy", factors)
        )
        terms = [SumTerm(u, numbers[0]), SumTerm(v, numbers[1])]
        shape, length = self._context.field.shape, self._length + limb
        ways = ["added", *["taken off"] * (shape.gap.bit_length() + 2 * self._bits <= shape.bits)]
        is_taken = reduces and self._context.choices.pick("multiple of p", ways[::-1]) != "added"
        if reduces:
            program.phase("The multiple of p that makes the division exact")
            low = program.witness("low", self._dot((u, v), [number[:limb] for number in numbers]))
            factor = program.constant(pow(sizes.prime if is_taken else -sizes.prime, -1, 1 << self._bits))
            whole = program.witness("cancelling", program.sum([SumTerm(low, factor)], wrap=limb))
            quotient = program.witness("taken" if is_taken else "quotient", program.low_bits(whole, shift))
            terms.append(SumTerm(quotient, program.constant(shape.gap if is_taken else sizes.prime)))
        program.phase("The products")
        total = program.sum(terms, wrap=length)
        if is_taken:  # p is a power of two less the gap
            total = program.subtract(total, program.shift_left(quotient, shape.bits), wrap=length)
        total = program.witness("total", total)
        if shift == self._bits - 1 and self._context.policy.works_on_flags:  # a doubling is one chain
            total = program.add(total, total)[limb:]
        else:
            total = program.shift_right(total, shift)
        for name, number in zip("xy", numbers):
            total = program.witness(f"less_{name}", program.subtract(total, number, wrap=self._length))
        return total, program.add(u, v, wrap=limb), shift

    def sign_row(self) -> None:
        program, steps = self.program, self._sizes.batch_steps
        is_negative = program.shift_right(program.low_bits(self._load("f", "f"), 2), 1)
        one = program.constant(1 << steps)
        signed = program.subtract(one, program.shift_left(is_negative, steps + 1), wrap=self._limb)
        program.store(signed, Place("row"), self._limb)
        program.store(one, Place("row", self._limb), self._limb)
