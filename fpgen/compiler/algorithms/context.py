"""What every algorithm is handed."""

from dataclasses import dataclass

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Number, Place, Program
from fpgen.contract.kernels import Argument


@dataclass(frozen=True)
class Policy:
    """Limits that the spec and the target set on the search."""

    karatsuba: int | None = None  # the levels that the spec asks for
    karatsuba_leaf: int = 16  # Karatsuba is first tried with schoolbook products of at least this many limbs
    inline_products: int = 1 << 30  # a kernel with more limb products than this calls others for its parts
    splits_products: bool = False  # whether a product, unlike a square, takes at least one level of Karatsuba
    shares_negation: bool = False  # whether `neg` calls `sub`, to save space
    shares_square: bool = False  # whether `sqr_wide` calls `mul_wide`
    shares_reduction: bool = False  # whether Montgomery's `redc` does too, as the last resort
    product_price: float = 1  # of a limb product, in additions of words
    formula_products: int = 1 << 30  # a formula with more limb products than this calls kernels for them
    formula_words: int = 1 << 30  # and one that adds or selects more words than this calls kernels for everything
    likeliest_order: str = "handed on"  # of a formula's steps
    works_on_flags: bool = False  # whether its lowering takes `top_bits` and `less_borrow` straight from the flags
    refines_karatsuba: bool = False  # whether a product takes in an addend so cheaply that it saves an addition
    largest_added: int = 2  # a formula that only calls kernels multiplies by up to this by additions
    calls_square: bool = True  # whether a formula's squares may have kernels of their own


@dataclass(frozen=True)
class Context:
    field: Field
    policy: Policy
    choices: Choices
    program: Program
    bound: int  # what a reduction brings its result below: at least p, and for a kernel's result the field's bound

    @staticmethod
    def blank(field: Field, policy: Policy, arguments: tuple[Argument, ...] = ()) -> "Context":
        """With an empty program, and no choice made."""
        program = Program(arguments, field.word_bits, field.words_per_limb, field.words)
        return Context(field, policy, Choices(), program, field.bound)

    def element(self, place: Place) -> Number:
        return self.program.load(place, self.field.bound - 1)

    def store_element(self, value: Number, place: Place) -> None:
        self.program.store(value, place, self.field.words)

    def buffered(self, value: Number, length: int) -> Place:
        place = self.program.buffer(length)
        self.program.store(value, place, length)
        return place

    def product_by_call(self, x: Place, y: Place, largest: int) -> tuple[Number, Place]:
        place = self.program.buffer(2 * self.field.words)
        self.program.call("mul_wide", place, x, y)
        return self.program.load(place, largest), place

    def words_for(self, value: int) -> int:
        return ceil_div(value.bit_length(), self.field.word_bits)

    def may_inline(self, products: int) -> bool:
        """Whether there is room for this many full products of elements in one kernel."""
        return products * self.field.limbs**2 <= self.policy.inline_products
