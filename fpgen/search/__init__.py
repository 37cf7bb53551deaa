"""Try candidates for each kernel and keep the cheapest. The cost is modelled, so the result is reproducible."""

from fpgen.search.scheduler import ImprovingScheduler, Kernel, Order, Scheduler

__all__ = ["ImprovingScheduler", "Kernel", "Order", "Scheduler"]
