"""From a job for the `c` target to its functions. The search prices a candidate by its operations on words."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from math import inf

from fpgen.backends.c import Function, function_of, lower
from fpgen.backends.c.words import PRODUCT_PRICE
from fpgen.backends.search.descent import Budget, Candidate, descend
from fpgen.base import status
from fpgen.compiler.algorithms import Policy, has_algorithm, kernel_program
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.field import Field
from fpgen.compiler.ir import Choices, Program, ops
from fpgen.compiler.plan import Planner
from fpgen.compiler.plan.recipes import Recipe
from fpgen.compiler.plan.tasks import Task, task_program
from fpgen.contract.formula import parse
from fpgen.contract.kernels import KERNELS, Signature
from fpgen.spec import Job

_WORK, _STEP_WORK = 4000, 800  # for each unit of effort, how many statements to price
# A C compiler's time grows faster than a function's length, so less is inlined than in assembly.
_FOR_SPEED = Policy(None, 24, 300, product_price=PRODUCT_PRICE, formula_products=200, formula_words=400)
_FOR_SIZE = replace(_FOR_SPEED, inline_products=0, shares_square=True, formula_products=0, formula_words=0)


@dataclass(frozen=True)
class PortableKernel:
    name: str
    signature: Signature
    function: Function
    choices: dict[str, Hashable]
    calls: list[str]
    price: int  # in additions of words, callees included
    stack: int  # callees included


class _Tuner:
    def __init__(self, context: Context, effort: float) -> None:
        self._context, self._effort = context, effort
        self._found: dict[Hashable, Mapping[str, Hashable]] = {}

    def first_choices(self, recipe: Recipe) -> Mapping[str, Hashable]:
        return {}

    def best_choices(self, task: Task, preferred: Mapping[str, Hashable]) -> Mapping[str, Hashable]:
        def build(choices: Choices) -> Candidate[Mapping[str, Hashable]]:
            program, result = task_program(task, self._context, choices)
            statements = lower(program, "")
            price = sum(one.price for one in statements) if result <= largest else inf  # the plan counts on that bound
            return Candidate({**preferred, **choices.made}, price, len(statements))

        key = task, frozenset(preferred.items())
        if key not in self._found:
            largest = task_program(task, self._context, Choices(preferred))[1]
            self._found[key] = descend(build, preferred, Budget(_STEP_WORK * self._effort, 2, 0))
        return self._found[key]


class PortableCompiler:
    """The best kernels of one field, each searched for when it is first asked for."""

    def __init__(self, job: Job, field: Field, effort: float) -> None:
        self.field, self._job, self._effort = field, job, effort
        self._policy = replace(_FOR_SIZE if job.optimize == "size" else _FOR_SPEED, karatsuba=job.karatsuba)
        self._planner = Planner(field, self._policy, _Tuner(Context.blank(field, self._policy), effort))
        self._signatures = KERNELS | job.formula_signatures
        self._kernels: dict[str, PortableKernel] = {}

    def best(self, name: str) -> PortableKernel:
        if name not in self._kernels:
            start = self.best("redc").choices if name in ("mul", "sqr") else {}
            budget = Budget(_WORK * self._effort, 4 * self._effort, 0.04 * self._effort)
            self._kernels[name] = descend(lambda choices: self._candidate(name, choices), start, budget)
        return self._kernels[name]

    def with_callees(self) -> list[PortableKernel]:
        """The job's kernels, and those that they call."""
        job, needed = self._job, set[str]()
        for name in job.signatures:
            status.announce(job.name, job.target, "compiling", name, list(job.signatures))
            self.best(name)
        names = set(job.signatures)
        while names:
            needed |= names
            names = {callee for name in names for callee in self.best(name).calls} - needed
        return [self.best(name) for name in self._signatures if name in needed]

    def _candidate(self, name: str, choices: Choices) -> Candidate[PortableKernel]:
        program = self._program(name, choices)
        statements = lower(program, self._job.name)
        function = function_of(program, statements)
        calls = [op.kernel for op in program.ops if isinstance(op, ops.Call)]
        price = sum(one.price for one in statements) + sum(self.best(callee).price for callee in calls)
        stack = function.stack + max((self.best(callee).stack for callee in calls), default=0)
        kernel = PortableKernel(name, self._signatures[name], function, choices.made, calls, round(price), stack)
        return Candidate(kernel, price, len(statements))

    def _program(self, name: str, choices: Choices) -> Program:
        if has_algorithm(name, self.field):
            return kernel_program(name, self.field, self._policy, choices)
        signature = self._signatures[name]
        assert signature.definition
        formula = parse(signature.definition, self.field.prime, self.field.nonresidue)
        return self._planner.plan(signature, formula, choices)[1]


def portable_compiler(job: Job, reductions: list[str], effort: float = 1) -> PortableCompiler:
    """For the cheapest of these reductions, unless the job names one. Of two that are close, the earlier is simpler."""
    fields = []
    for reduction in reductions if job.reduction == "auto" else [job.reduction]:
        field = Field(job.prime, job.limb_bits, job.limb_bits, reduction, job.prime, job.square_of_i, job.limbs)
        if job.range == "lazy" and 2 * job.prime <= field.capacity:
            fields.append(replace(field, bound=2 * job.prime))
        if job.range != "lazy" or 4 * job.prime > field.capacity:
            fields.append(field)
    compilers = [PortableCompiler(job, field, effort) for field in fields]
    prices = [one.best("redc").price + one.best("add").price / 2 for one in compilers]
    return next(one for one, price in zip(compilers, prices) if price <= 1.03 * min(prices))
