"""A program as a driver, and the private routines that it calls.

`steps` cuts its procedure into calls, `slots` lays its elements out, `blocks` makes a formula of each run of
arithmetic, and `drivers` writes the rest in the control IR. `catalogue` holds what a field's programs share.
"""

from fpgen.compiler.programs.catalogue import Catalogue
from fpgen.compiler.programs.drivers import add_programs

__all__ = ["Catalogue", "add_programs"]
