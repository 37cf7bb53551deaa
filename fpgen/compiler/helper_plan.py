"""The sizes that the C helpers choose for one field."""

from fpgen.contract.machines import ISAS
from fpgen.contract.manifest import Manifest

_C_ELEMENTS, _C_FRAMES = 7, 64  # on the stack of the deepest C helper that a protocol calls; the second is in bytes


def word_bits(field: Manifest) -> int:
    return min(field.limb_bits, ISAS[field.target].word_bits)


def _table_entries(field: Manifest) -> int:
    return ISAS[field.target].helper_costs.table_bytes // field.element_bytes


def plan_window(field: Manifest, degree: int) -> int:
    """The bits of a secret exponent to take at a time. They divide a byte."""
    return 1 if field.is_small else 4 if _table_entries(field) >= 16 * degree else 2


def plan_batch_run(field: Manifest, degree: int) -> int:
    """`batch_inv` in place keeps twice this many values on the stack, and inverts once for the square of it."""
    return max(2, min(16, _table_entries(field) // (4 * degree)))


def helper_stack(field: Manifest, *programs: str) -> int:
    """A bound for these of the helpers that are programs, and for those in C that convert."""
    stacks = (field.helper_programs[name].stack for name in programs if name in field.helper_programs)
    return max(_C_ELEMENTS * field.element_bytes + _C_FRAMES, *stacks, 0)
