"""Signed odd digits. With each bit but the lowest read as +1 or -1 they sum to k, or to k + 1 where k is even."""

from typing import NamedTuple

from fpgen.base.arithmetic import ceil_div


class Windows(NamedTuple):
    width: int
    bits: int  # of the scalar
    is_flush: bool = False  # whether the top digit is whole and the lowest short, which saves doublings

    @property
    def entries(self) -> int:
        """The table holds P, 3P, 5P and so on."""
        return 1 << (self.width - 1)

    @property
    def digits(self) -> int:
        """The signed ones, below the top one."""
        return ceil_div(self.bits, self.width) - 1

    @property
    def lack(self) -> int:
        """The bits that the lowest digit is short of."""
        return -self.bits % self.width if self.is_flush else 0

    def top(self, scalar: str = "k") -> str:
        start = self.width * self.digits + 1 - self.lack
        return f"T[{scalar}[{start} : {start + self.width - 1}]]" if start < self.bits else "T[0]"

    def signed(self, index: str, scalar: str = "k", skipped: int = 1) -> str:
        start = f"{self.width}*{index} + {skipped} - {self.lack}"
        return f"half, negative = signed({scalar}[{start} : {start} + {self.width}])"

    def lowest(self, scalar: str) -> tuple[str, str]:
        """A statement, and the entry that it chooses, to be negated if `negative`."""
        if (width := self.width - self.lack) == 1:
            return f"negative = not {scalar}[1]", "T[0]"
        return f"low, negative = signed({scalar}[1 : {1 + width}])", "T[low]"

    def __str__(self) -> str:
        return f"signed odd digits of {self.width} bits, with a table of {self.entries} points"
