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
_MOST_ZEROS = 7  # words that are cleared with no loop


def inversion_driver(catalogue: Catalogue) -> Driver:
    """A new f or d goes to the spare array, since the old one is still needed. So those three change places."""
    field, sizes = catalogue.field, Sizes(catalogue.field.prime, catalogue.field.limb_bits)
    limb, batches = field.limb_bits // 8, ceil_div(divsteps_needed(field.prime.bit_length()), sizes.batch_steps)
    size, result, given = sizes.limbs * limb, Cell("r", is_pointer=True), Cell("a", is_pointer=True)
    # Unpacked, a step works on seven limbs. That is shorter only where they fit the registers.
    is_packed = not catalogue.is_tight or field.words_per_limb > 1 or catalogue.accumulators == 1
    slots = RunSlot if is_packed else BatchSlot
    run, numbers = BytePlace(FRAME), BytePlace(FRAME, len(slots) * limb)
    e, g, wide = numbers + 3 * size, numbers + 4 * size, numbers + 3 * size
    f, d, spare, old = (Cell(name, is_pointer=True) for name in ("f", "d", "spare", "old"))
    word, left, frame = catalogue.word_bytes, Cell("batches"), wide.offset + 2 * max(size, catalogue.part_bytes)

    def call(kind: Kind, *places: BytePlace | Cell) -> Call:
        arguments = tuple(BytePlace(one) if isinstance(one, Cell) else one for one in places)
        return Call(_routine(catalogue, sizes, kind), arguments)

    def second(kind: Kind, x: Cell, y: BytePlace, rows: BytePlace) -> Call:
        return call(kind, y, x, y, rows + 2 * limb)

    def unless_last(*body: Statement) -> list[Statement]:
        return list(body) if catalogue.is_tight else unless_equal(left, 1, 1 - 1 / batches, list(body))

    def unless_first(*body: Statement) -> list[Statement]:
        return unless_equal(left, batches, 1 - 1 / batches, list(body))

    def updated(kind: Kind) -> list[Statement]:
        return [call(kind, spare, f, g, rows), *unless_last(second(kind, f, g, rows))]

    rows, steps = run + slots.FF * limb, call("divsteps" if is_packed else "batch", run)
    new_fg, low = updated("combine"), sizes.of("combine_low").limbs
    # Where limbs are slow, each merge has its own code. There and on wide cores, so have the last batches' updates.
    is_lavish = field.words_per_limb > 1 and not catalogue.is_tight and sizes.limbs <= _MOST_LAVISH_LIMBS
    if (catalogue.unrolls_inversion and low < sizes.limbs) or (is_lavish and low + 2 < sizes.limbs):
        late, count = Cell("is_late"), (low * sizes.limb_bits - 3) // sizes.batch_steps
        new_fg = [
            Set(late, binary(">>", binary("-", left, count + 1), field.word_bits - 1)),
            *unless_equal(late, 1, 1 - count / batches, new_fg),
            *unless_equal(late, 0, count / batches, updated("combine_low")),
        ]
    if catalogue.unrolls_inversion:  # d and e lag by a batch, and fill the time in which each run's steps wait
        kept, frame = BytePlace(FRAME, frame), frame + 4 * limb
        new_d = call("combine_mod_p", spare, d, e, kept)
        batch = [
            *(call("pack", run, f, g), steps, call("first_merge", run), *unless_first(new_d)),
            *(steps, call("merge", run)),
            *(*unless_first(second("combine_mod_p", d, e, kept), *_rotated(old, d, spare)), steps),
            *(call("last_merge", run), *new_fg, *_rotated(old, f, spare)),
            *(Store(kept + at, Load(rows + at)) for at in range(0, 4 * limb, word)),
        ]
        last: list[Statement] = [new_d, Set(d, BytePlace(spare))]
    else:
        if is_lavish:
            merges = (call(kind, run) for kind in ("first_merge", "merge", "last_merge"))
            batch = [call("pack", run, f, g), *(one for merge in merges for one in (steps, merge))]
        elif is_packed:
            batch = [call("pack", run, f, g), *repeated("runs", RUNS, [steps, call("merge", run)])]
        else:
            starts: list[Expression] = [Load(BytePlace(f)), Load(g), 1, 0, 0, 1]
            batch = [*(Store(run + slot * limb, start) for slot, start in enumerate(starts, BatchSlot.F)), steps]
        batch += [*new_fg, call("combine_mod_p", f, d, e, rows), *unless_last(second("combine_mod_p", d, e, rows))]
        batch, last = [*batch, *_rotated(old, d, f, spare)], []
    # Each batch divides d by more than its steps call for, and `redc` by the radix.
    first_e = (field.radix**3 << sizes.dropped(batches)) % field.prime
    constants = field.prime, first_e + sizes.bias, 2 * field.prime
    joined = sum(one << (8 * (limb + at * size)) for at, one in enumerate(constants))
    joined += pow(-field.prime, -1, 1 << field.limb_bits)
    catalogue.modulus = table = BytePlace(catalogue.table([joined], (limb + 3 * size) // word))
    body: list[Statement] = [
        call("enter", g, given),
        *_first_numbers(numbers + size, table, limb, size, word, (field.prime + sizes.bias) >> (8 * (size - word))),
        *(Set(spare, numbers), Set(f, numbers + size), Set(d, numbers + 2 * size)),
        Store(run + RunSlot.BALANCE * limb, -1),
        *(Set(left, batches), Repeat(left, -1, 0, batch, batches)),
        *last,
        call("sign_row", rows, f),
        call("combine", wide, d, table + limb + 2 * size, rows),
        *_zeros(wide + size, 2 * catalogue.part_bytes - size, word),
        Call("redc", (BytePlace(result), wide)),
    ]
    return Driver(Signature.of(INVERSE), [result, given], body, frame)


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


def _rotated(*cells: Cell) -> list[Statement]:
    """Each takes the array of the next, and the last that which the first has taken."""
    return [Set(cell, BytePlace(other)) for cell, other in zip(cells, (*cells[1:], cells[0]))]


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
