"""Try candidates for each kernel and keep the cheapest. The cost is modelled, so the result is reproducible."""

from fpgen.backends.search.request import Request
from fpgen.backends.search.scheduler import ImprovingScheduler, Kernel, Scheduler

__all__ = ["ImprovingScheduler", "Kernel", "Request", "Scheduler"]
