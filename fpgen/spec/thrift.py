"""The steps from the fastest code to the smallest. Each includes those before it."""

from enum import IntEnum, auto


class Thrift(IntEnum):
    NONE = 0
    COLD_BLOCKS = auto()  # all of the programs' blocks but the busiest only call kernels
    CALLED_PRODUCTS = auto()  # in formulas and blocks
    CALLED_SUMS = auto()
    CALLED_PARTS = auto()  # no kernel inlines another
    NO_SQUARES = auto()
    SHARED_REDUCTION = auto()  # Montgomery's calls `mul_wide`
    LOOPS = auto()  # as for `optimize: size`
