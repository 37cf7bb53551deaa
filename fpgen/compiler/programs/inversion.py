"""r = 1 / a by divsteps: the driver, and the steps themselves for a target that has no faster ones."""

from fpgen.compiler.ir.control import (
    FRAME,
    BytePlace,
    Call,
    Cell,
    Driver,
    Load,
    NonZero,
    Repeat,
    Set,
    Statement,
    Store,
    binary,
    repeated,
    repeated_by,
)
from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.contract.helper_programs import INVERSE
from fpgen.contract.inversion import RUNS, Kind, RunSlot, Sizes, divsteps_needed
from fpgen.contract.kernels import Signature
from fpgen.contract.primitives import Primitive


def inversion_driver(catalogue: Catalogue) -> Driver:
    """A new f or d goes to the spare array, since the old one is still needed. So those three change places."""
    field, sizes = catalogue.field, Sizes(catalogue.field.prime, catalogue.field.limb_bits)
    limb, batches = field.limb_bits // 8, -(-divsteps_needed(field.prime.bit_length()) // sizes.batch_steps)
    size, result, given = sizes.limbs * limb, Cell("r", is_pointer=True), Cell("a", is_pointer=True)
    run, numbers = BytePlace(FRAME), BytePlace(FRAME, len(RunSlot) * limb)
    e, g, wide = numbers + 3 * size, numbers + 4 * size, numbers + 3 * size
    f, d, spare, old = (Cell(name, is_pointer=True) for name in ("f", "d", "spare", "old"))
    left, frame = Cell("batches"), wide.offset + 2 * max(size, catalogue.part_bytes)

    def call(kind: Kind, *places: BytePlace | Cell) -> Call:
        arguments = tuple(BytePlace(one) if isinstance(one, Cell) else one for one in places)
        return Call(_routine(catalogue, sizes, kind), arguments)

    def second(kind: Kind, x: Cell, y: BytePlace, rows: BytePlace) -> Call:
        return call(kind, y, x, y, rows + 2 * limb)

    def replacing(x: Cell) -> list[Statement]:
        return [Set(old, BytePlace(x)), Set(x, BytePlace(spare)), Set(spare, BytePlace(old))]

    def unless_last(*body: Statement) -> list[Statement]:
        return repeated_by("more", NonZero(binary("-", left, 1)), 1 - 1 / batches, list(body))

    def unless_first(*body: Statement) -> list[Statement]:
        return repeated_by("more", NonZero(binary("-", left, batches)), 1 - 1 / batches, list(body))

    rows, steps = run + RunSlot.FF * limb, call("divsteps", run)
    new_fg = [call("combine", spare, f, g, rows), *unless_last(second("combine", f, g, rows)), *replacing(f)]
    if catalogue.unrolls_inversion:  # d and e lag by a batch, and fill the time in which each run's steps wait
        kept, frame = BytePlace(FRAME, frame), frame + 4 * limb
        new_d = call("combine_mod_p", spare, d, e, kept)
        batch = [
            *(call("pack", run, f, g), steps, *unless_first(new_d), call("first_merge", run), steps),
            *(*unless_first(second("combine_mod_p", d, e, kept), *replacing(d)), call("merge", run), steps),
            *(call("last_merge", run), *new_fg),
            *(Store(kept + at, Load(rows + at)) for at in range(0, 4 * limb, catalogue.word_bytes)),
        ]
        last: list[Statement] = [new_d, Set(d, BytePlace(spare))]
    else:
        batch = [call("pack", run, f, g), *repeated("runs", RUNS, [steps, call("merge", run)]), *new_fg]
        batch += [call("combine_mod_p", spare, d, e, rows), *unless_last(second("combine_mod_p", d, e, rows))]
        batch, last = [*batch, *replacing(d)], []
    # Each batch divides d by more than its steps call for, and `redc` by the radix.
    first_e = (field.radix**3 << sizes.dropped(batches)) % field.prime
    table = catalogue.table([sizes.bias + one for one in (field.prime, 0, first_e)], size // catalogue.word_bytes)
    body: list[Statement] = [
        call("enter", g, given),
        *_copied(catalogue, numbers + size, BytePlace(table), table.size),
        *(Set(spare, numbers), Set(f, numbers + size), Set(d, numbers + 2 * size)),
        Store(run + RunSlot.BALANCE * limb, -1),
        *(Set(left, batches), Repeat(left, -1, 0, batch, batches)),
        *last,
        call("apply_sign", wide, d, f),
        Call("redc", (BytePlace(result), wide)),
    ]
    return Driver(Signature.of(INVERSE), [result, given], body, frame)


def _copied(catalogue: Catalogue, target: BytePlace, source: BytePlace, size: int) -> list[Statement]:
    to, at, step = Cell("to", is_pointer=True), Cell("at", is_pointer=True), catalogue.word_bytes
    move: list[Statement] = [
        Store(BytePlace(to), Load(BytePlace(at))),
        Set(to, BytePlace(to, step)),
        Set(at, BytePlace(at, step)),
    ]
    return [Set(to, target), Set(at, source), *repeated("words", size // step, move)]


def _routine(catalogue: Catalogue, sizes: Sizes, kind: Kind) -> str:
    name = f"inv_{kind}"
    while name in catalogue.formulas or name in catalogue.reserved:
        name += "_"
    catalogue.primitives[name] = Primitive(kind)
    if kind == "divsteps":
        catalogue.drivers[name] = _divsteps(catalogue, sizes)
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
        Set(h, binary("^", binary("&", binary("^", h, half), swap), h)),
        Set(balance, binary("-", binary("^", balance, swap), 1)),
    ]
    unrolled = sizes.run_steps if catalogue.unrolls_inversion else 2
    body: list[Statement] = [
        *(Set(cell, Load(place)) for cell, place in places.items()),
        *repeated("steps", sizes.run_steps // unrolled, step * unrolled),
        *(Store(place, cell) for cell, place in places.items()),
    ]
    return Driver(sizes.signature("divsteps"), [run], body)
