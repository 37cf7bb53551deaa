"""What the fixed-base multiplications of all models share: a comb's tables, and the order of its digits.

With each of k's low m bits read as +1 or -1, they sum to 2*k - (2^m - 1). So the tables hold multiples of G/2, and one
last point takes back the offset and adds the bits above m.
"""

from collections.abc import Callable

from fpgen.schemes.curves.choice import Comb
from fpgen.schemes.curves.text import block


def tables(comb: Comb, point: str, entry: str) -> list[str]:
    """They take the point G/2, and leave it 2^m times that. `entry` is what the table keeps of a `point`."""
    lines = [_tables(comb, point, entry, 0, comb.blocks, comb.rounds)]
    return lines + ([_tables(comb, point, entry, comb.blocks, 1, comb.short)] if comb.short else [])


def _tables(comb: Comb, point: str, entry: str, first: int, count: int, spacing: int) -> str:
    kept, top = ", ".join(f"B{name}" for name in point.split(", ")), comb.teeth - 1
    doubled = f"{point} = plus({point}, {point})"
    return block(
        f"for table = {first} to {first + count - 1}",
        block(f"for tooth = 0 to {top}", f"Tooth[tooth] = {point}", block(f"for gap = 1 to {spacing}", doubled)),
        f"{kept} = {point}\nSum[0] = Tooth[{top}]",
        block(f"for tooth = 0 to {top - 1}", "Sum[0] = plus(Sum[0], negated(Tooth[tooth], true))"),
        block(
            f"for tooth = 0 to {top - 1}",
            f"{point} = plus(Tooth[tooth], Tooth[tooth])",
            block("for half = 0 to 2^tooth - 1", f"Sum[2^tooth + half] = plus(Sum[half], {point})"),
        ),
        block(
            f"for half = 0 to {comb.entries - 1}",
            f"{point} = Sum[half]",
            f"Comb[{comb.entries}*table + half] = {entry}",
        ),
        f"{point} = {kept}",
    )


def offsets(comb: Comb, point: str, start: str) -> list[str]:
    """From 2^m times the point `start`, the table E of what the top digit stands for."""
    lines = [f"E[0] = plus({point}, negated({start}, true))", f"{point} = plus({point}, {point})"]
    later = block(f"for digit = 1 to {(1 << comb.rest) - 1}", f"E[digit] = plus(E[digit - 1], {point})")
    return lines + ([later] if comb.rest else [])


def offset(comb: Comb, table: str = "E") -> str:
    return f"{table}[k[{comb.bits} : {comb.bits + comb.rest}]]" if comb.rest else f"{table}[0]"


def digit(comb: Comb, table: str, start: str, stride: int) -> tuple[str, str]:
    """A statement, and the entry that it chooses, to be negated if `negative`."""
    bits = f"k[{start} : {start} + {comb.teeth * stride} : {stride}]"
    return f"entry, negative = signed({bits})", f"Comb[{comb.entries}*{table} + entry]"


def rounds(comb: Comb, first_table: int, double: str, added: Callable[[str], str]) -> list[str]:
    """`added` gives the statement that adds an entry. The first round starts at `first_table`."""
    return [_sweep(comb, first_table, str(comb.rounds - 1), added), columns(comb, comb.rounds - 2, double, added)]


def columns(comb: Comb, first: int, double: str, added: Callable[[str], str]) -> str:
    """The rounds from that column down, each after a doubling."""
    choose, entry = digit(comb, str(comb.blocks), f"{comb.teeth * comb.rounds * comb.blocks} + column", comb.short)
    if_due = f"for once = 1 to ({comb.rounds + comb.short - 1} - column) // {comb.rounds}"
    short = block(if_due, choose, added(entry)) if comb.short else ""
    return block(f"for column = {first} downto 0", double, _sweep(comb, 0, "column", added), short) * (first >= 0)


def _sweep(comb: Comb, first: int, column: str, added: Callable[[str], str]) -> str:
    last = comb.blocks - 1
    is_alone = first == last and not column.isdigit()  # a digit at a fixed place would be cut at the scalar's end
    table = str(first) if is_alone else "table"
    choose, entry = digit(comb, table, f"{comb.teeth * comb.rounds}*{table} + {column}", comb.rounds)
    body = f"{choose}\n{added(entry)}"
    return "" if first > last else body if is_alone else block(f"for table = {first} to {last}", body)
