"""The registers of a looped kernel."""

from typing import NamedTuple


class Cursor(NamedTuple):
    """Where an array starts, for a loop over it. The offset is 0 unless the loops use an index."""

    register: str
    offset: int = 0


class RowRegisters(NamedTuple):
    rows: str  # counts them
    source: str  # runs over b or the complement
    factor: str
    quotient: str
    carry: str
    spare: str
