"""r = 1 / a by divsteps: the driver, and the steps themselves for a target that has no faster ones."""

from fpgen.base.arithmetic import ceil_div
from fpgen.compiler.ir.control import (
    FRAME,
    BytePlace,
    Call,
    Cell,
    Driver,
    Expression,
    Load,
    Repeat,
    Set,
    Statement,
    Store,
    binary,
    repeated,
    unless_equal,
)
from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.contract.helper_programs import INVERSE
from fpgen.contract.inversion import RUNS, BatchSlot, Kind, RunSlot, Sizes, divsteps_needed
from fpgen.contract.kernels import Signature
from fpgen.contract.primitives import Primitive

_MOST_LAVISH_LIMBS = 20  # of two words; a longer field needs the room for its products
_FEWEST_SPARED = {1: 1, 2: 3}  # limbs for which a shorter update pays, by the words in a limb
_MOST_ZEROS = 7  # words that are cleared with no loop


def inversion_driver(catalogue: Catalogue) -> Driver:
    return _Inversion(catalogue).driver()


class _Inversion:
    """A new f goes to the spare array, and a new d to the old f's. So those three change places."""

    def __init__(self, catalogue: Catalogue) -> None:
        field = catalogue.field
        self._catalogue, self._sizes = catalogue, Sizes(field.prime, field.limb_bits)
        self._limb, self._size = field.limb_bits // 8, self._sizes.limbs * field.limb_bits // 8
        self._batches = ceil_div(divsteps_needed(field.prime.bit_length()), self._sizes.batch_steps)
        is_split = field.words_per_limb > 1
        # Unpacked, a step works on seven limbs. That is shorter only where they fit the registers.
        self._is_packed = not catalogue.is_tight or is_split or catalogue.accumulators == 1
        # Whether each merge has its own code, and so have the last batches' updates.
        self._is_lavish = catalogue.unrolls_inversion or (
            is_split and not catalogue.is_tight and self._sizes.limbs <= _MOST_LAVISH_LIMBS
        )
        slots = RunSlot if self._is_packed else BatchSlot
        self._run, self._rows = BytePlace(FRAME), BytePlace(FRAME, slots.FF * self._limb)
        self._numbers = BytePlace(FRAME, len(slots) * self._limb)
        self._e, self._g = (self._numbers + at * self._size for at in (3, 4))
        self._f, self._d, self._spare = (Cell(name, is_pointer=True) for name in ("f", "d", "spare"))
        self._left = Cell("batches")

    def driver(self) -> Driver:
        catalogue, sizes = self._catalogue, self._sizes
        limb, size, word = self._limb, self._size, catalogue.word_bytes
        result, given, old = (Cell(name, is_pointer=True) for name in ("r", "a", "old"))
        f, d, spare, wide, table = self._f, self._d, self._spare, self._e, self._table()
        batch = [
            *self._steps(),
            *self._new_f_and_g(),
            *self._updated("combine_mod_p", f, d, self._e),
            *(Set(cell, BytePlace(other)) for cell, other in ((old, d), (d, f), (f, spare), (spare, old))),
        ]
        top = (sizes.prime + sizes.bias) >> (8 * (size - word))
        body: list[Statement] = [
            self._call("enter", self._g, given),
            *_first_numbers(self._numbers + size, table, limb, size, word, top),
            *(Set(cell, self._numbers + at * size) for at, cell in enumerate((spare, f, d))),
            Store(self._run + RunSlot.BALANCE * limb, -1),
            *(Set(self._left, self._batches), Repeat(self._left, -1, 0, batch, self._batches)),
            self._call("sign_row", self._rows, f),
            self._call("combine", wide, d, table + limb + 2 * size, self._rows),
            *_zeros(wide + size, 2 * catalogue.part_bytes - size, word),
            Call("redc", (BytePlace(result), wide)),
        ]
        return Driver(Signature.of(INVERSE), [result, given], body, wide.offset + 2 * max(size, catalogue.part_bytes))

    def _table(self) -> BytePlace:
        """A limb of -1 / p, and then p, the first e, and 2p."""
        catalogue, sizes, prime = self._catalogue, self._sizes, self._sizes.prime
        # Each batch divides d by more than its steps call for, and `redc` by the radix.
        first_e = (catalogue.field.radix**3 << sizes.dropped(self._batches)) % prime
        numbers = enumerate((prime, first_e + sizes.bias, 2 * prime))
        joined = sum(one << (8 * (self._limb + at * self._size)) for at, one in numbers)
        joined += pow(-prime, -1, 1 << sizes.limb_bits)
        catalogue.modulus = BytePlace(catalogue.table([joined], (self._limb + 3 * self._size) // catalogue.word_bytes))
        return catalogue.modulus

    def _call(self, kind: Kind, *places: BytePlace | Cell) -> Call:
        arguments = tuple(BytePlace(one) if isinstance(one, Cell) else one for one in places)
        return Call(_routine(self._catalogue, self._sizes, kind), arguments)

    def _steps(self) -> list[Statement]:
        """Those of one batch, which leave its matrix."""
        call, run = self._call, self._run
        if not self._is_packed:
            starts: list[Expression] = [Load(BytePlace(self._f)), Load(self._g), 1, 0, 0, 1]
            stores = (Store(run + slot * self._limb, start) for slot, start in enumerate(starts, BatchSlot.F))
            return [*stores, call("batch", run)]
        pack, steps = call("pack", run, self._f, self._g), call("divsteps", run)
        if not self._is_lavish:
            return [pack, *repeated("runs", RUNS, [steps, call("merge", run)])]
        return [pack, steps, call("first_merge", run), steps, call("merge", run), steps, call("last_merge", run)]

    def _updated(self, kind: Kind, result: Cell, x: Cell, y: BytePlace) -> list[Statement]:
        """The last batch's y is never read."""
        first = self._call(kind, result, x, y, self._rows)
        second: list[Statement] = [self._call(kind, y, x, y, self._rows + 2 * self._limb)]
        return [
            first,
            *(second if self._catalogue.is_tight else unless_equal(self._left, 1, 1 - 1 / self._batches, second)),
        ]

    def _new_f_and_g(self) -> list[Statement]:
        sizes, field, places = self._sizes, self._catalogue.field, (self._spare, self._f, self._g)
        low, whole = sizes.of("combine_low").limbs, self._updated("combine", *places)
        if not self._is_lavish or sizes.limbs - low < _FEWEST_SPARED[field.words_per_limb]:
            return whole
        late, count = Cell("is_late"), (low * sizes.limb_bits - 3) // sizes.batch_steps
        return [
            Set(late, binary(">>", binary("-", self._left, count + 1), field.word_bits - 1)),
            *unless_equal(late, 1, 1 - count / self._batches, whole),
            *unless_equal(late, 0, count / self._batches, self._updated("combine_low", *places)),
        ]


def _first_numbers(f: BytePlace, table: BytePlace, start: int, size: int, step: int, top: int) -> list[Statement]:
    """f, d and e lie end to end. The first two are p, which lacks its bias in the table. `top` has it."""
    to, at, word = Cell("to", is_pointer=True), Cell("at", is_pointer=True), Cell("word")
    copy: list[Statement] = [
        *(Set(word, Load(BytePlace(at, start))), Store(BytePlace(to), word), Store(BytePlace(to, size), word)),
        Store(BytePlace(to, 2 * size), Load(BytePlace(at, start + size))),
        *(Set(pointer, BytePlace(pointer, step)) for pointer in (to, at)),
    ]
    tops = [Store(f + (end - step), word) for end in (size, 2 * size)]
    return [Set(to, f), Set(at, table), *repeated("words", size // step, copy), Set(word, top), *tops]


def _zeros(place: BytePlace, size: int, step: int) -> list[Statement]:
    to, zero = Cell("to", is_pointer=True), Cell("zero")
    if size <= _MOST_ZEROS * step:
        return [Set(zero, 0), *(Store(place + at, zero) for at in range(0, size, step))]
    clear: list[Statement] = [Store(BytePlace(to), 0), Set(to, BytePlace(to, step))]
    return [Set(to, place), *repeated("zeros", size // step, clear)]


def _routine(catalogue: Catalogue, sizes: Sizes, kind: Kind) -> str:
    name = f"inv_{kind}"
    while name in catalogue.formulas or name in catalogue.reserved:
        name += "_"
    catalogue.primitives[name] = Primitive(kind)
    if kind in ("divsteps", "batch"):
        catalogue.drivers[name] = _divsteps(catalogue, sizes) if kind == "divsteps" else _batch(sizes)
    return name


def _divsteps(catalogue: Catalogue, sizes: Sizes) -> Driver:
    """For limbs of one word. With f = 2h + 1, the new g is g/2 rounded down, plus h + 1 or -h if g is odd."""
    run, top = Cell("run", is_pointer=True), sizes.limb_bits - 1
    balance, h, g, odd, swap, half = map(Cell, ("balance", "h", "g", "odd", "swap", "half"))
    places = {cell: BytePlace(run, slot * sizes.limb_bits // 8) for cell, slot in zip((balance, h, g), RunSlot)}
    step: list[Statement] = [
        Set(odd, binary("-", 0, binary("&", g, 1))),
        Set(swap, binary("signed >>", balance, top)),
        Set(half, binary("signed >>", g, 1)),
        Set(g, binary("+", binary("&", binary("^", h, swap), odd), binary("-", half, odd))),
        Set(swap, binary("&", swap, odd)),
        Set(h, binary("+", binary("&", g, swap), h)),
        Set(balance, binary("-", binary("^", balance, swap), 1)),
    ]
    unrolled = sizes.run_steps if catalogue.unrolls_inversion else 2
    body: list[Statement] = [
        *(Set(cell, Load(place)) for cell, place in places.items()),
        *repeated("steps", sizes.run_steps // unrolled, step * unrolled),
        *(Store(place, cell) for cell, place in places.items()),
    ]
    return Driver(sizes.signature("divsteps"), [run], body)


def _batch(sizes: Sizes) -> Driver:
    """If g is odd it gains f, or loses it on a swap. Adding the new g to f then gives the old one."""
    state, odd, swap = Cell("state", is_pointer=True), Cell("odd"), Cell("swap")
    balance, f, g, ff, fg, gf, gg = cells = [Cell(slot.name.lower()) for slot in BatchSlot]
    places = {cell: BytePlace(state, slot * sizes.limb_bits // 8) for cell, slot in zip(cells, BatchSlot)}
    step: list[Statement] = [
        Set(odd, binary("-", 0, binary("&", g, 1))),
        Set(swap, binary("&", binary("-", 0, binary(">>", balance, sizes.limb_bits - 1)), odd)),
        Set(balance, binary("-", binary("^", balance, swap), 1)),
    ]
    for x, y in ((f, g), (ff, gf), (fg, gg)):
        step.append(Set(y, binary("+", binary("-", binary("^", binary("&", x, odd), swap), swap), y)))
        moved = binary("+", binary("&", y, swap), x)
        step += [Set(x, moved), Set(g, binary(">>", g, 1))] if x is f else [Set(x, binary("<<", moved, 1))]
    body: list[Statement] = [
        *(Set(cell, Load(place)) for cell, place in places.items()),
        *repeated("steps", sizes.batch_steps, step),
        *(Store(place, cell) for cell, place in places.items()),
    ]
    return Driver(sizes.signature("batch"), [state], body)
