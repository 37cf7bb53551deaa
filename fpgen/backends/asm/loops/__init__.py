"""Kernels that loop a fixed number of times, for `optimize: size`."""

from fpgen.backends.asm.loops.scheduler import SmallScheduler, is_worth_looping, with_looped_selections

__all__ = ["SmallScheduler", "is_worth_looping", "with_looped_selections"]
