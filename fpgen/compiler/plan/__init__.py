"""A formula to an IR program: expand F_p^2, merge sums, share reductions, place the rest, and inline or call."""

from fpgen.compiler.plan.planner import BY_CALLS, CALLS_OVER_FP2, INLINE, PRODUCTS_BY_CALLS, Planner
from fpgen.compiler.plan.steps import Plan

__all__ = ["BY_CALLS", "CALLS_OVER_FP2", "INLINE", "PRODUCTS_BY_CALLS", "Plan", "Planner"]
