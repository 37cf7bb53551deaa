"""Kernels that loop a fixed number of times, for `optimize: size`."""

from fpgen.backends.asm.loops.scheduler import LoopedRoutine, SmallScheduler, is_worth_looping, with_looped_selections

__all__ = ["LoopedRoutine", "SmallScheduler", "is_worth_looping", "with_looped_selections"]
