"""Long formulas over primes of special shapes, where bounds grow and each shortcut meets its limit."""

import random
from dataclasses import replace

import pytest

from fpgen.backends.asm_compiler import layouts, machine_for
from fpgen.compiler.algorithms import Policy, kernel_program
from fpgen.compiler.algorithms.context import Context
from fpgen.compiler.algorithms.finish import add_if_negative, lower_unless_carried
from fpgen.compiler.algorithms.quotient import divide
from fpgen.compiler.field import Field
from fpgen.compiler.ir import BoundError, Place
from fpgen.compiler.ir.interpret import interpret
from fpgen.compiler.plan import Planner
from fpgen.compiler.plan.tasks import task_program
from fpgen.contract.formula import parse
from fpgen.judge.check import check_directory
from tests.backends.drawn import MACHINES, RandomChoices
from tests.compiler.drawn_formulas import long_formula_job, random_formula_compilation, value_of_long_formula
from tests.judge.judged import assert_kernels_proved, write_files

EVERY_MACHINE = [*MACHINES, ("riscv32", {}), ("riscv64", {})]
M61 = Field(2**61 - 1, 64, 64, "pseudo-mersenne", 2**61 - 1)


class RandomTuner:
    def __init__(self, context, rng):
        self.context, self.rng = context, rng

    def first_choices(self, recipe):
        return {}

    def best_choices(self, task, preferred):
        planned = task_program(task, self.context, RandomChoices(FirstOption(), preferred))[1]
        largest = task_program(task, self.context, choices := RandomChoices(self.rng, preferred))[1]
        return choices.made if largest <= planned else preferred


class FirstOption:
    def choice(self, options):
        return options[0]


def interpret_long_formula(seed, machine):
    rng = random.Random(seed)
    job = long_formula_job(rng, machine)
    target, policy = machine_for(job)
    field, signature, p = rng.choice(layouts(job, target, job.reduction)), job.formula_signatures["g"], job.prime
    planner = Planner(field, policy, RandomTuner(Context.blank(field, policy), rng))
    _, program = planner.plan(signature, parse(signature.definition, p, None), RandomChoices(rng, {"code": "inline"}))

    def callee(name):
        return kernel_program(name, field, policy, RandomChoices(rng))

    for _ in range(12):
        edges = [0, field.radix % p, -field.radix % p, 1, p - 1, field.bound - 1, rng.randrange(field.bound)]
        stored = rng.choices(edges, k=4)
        result = interpret(program, {"a": sum(x * field.capacity**i for i, x in enumerate(stored))}, callee)["a"]
        for index, due in enumerate(value_of_long_formula(job, [x * pow(field.radix, -1, p) for x in stored])):
            got = (result // field.capacity**index) % field.capacity
            assert got < field.bound and (got - due * field.radix) % p == 0


@pytest.mark.parametrize("seed", range(16))
def test_the_ir_of_a_long_formula_is_right(seed):
    interpret_long_formula(seed, [("x86_64", {}), ("arm-thumb2", {})][seed % 4 == 0])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16, 816))
def test_the_ir_of_many_long_formulas(seed):
    interpret_long_formula(seed, [("x86_64", {}), ("arm-thumb2", {}), ("x86_64", {}), ("riscv64", {})][seed % 4])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100))
def test_many_long_formulas_on_every_target(tmp_path, seed):
    rng = random.Random(seed)
    write_files(tmp_path, random_formula_compilation(long_formula_job(rng, EVERY_MACHINE[seed % 10]), rng))
    check_directory(tmp_path)
    assert_kernels_proved(tmp_path)


@pytest.mark.parametrize(("largest", "is_offered"), [(M61.prime - 1, True), (2 * M61.prime, False)])
def test_the_borrow_corrects_only_a_difference_with_no_bit_above_p(largest, is_offered):
    context = Context.blank(M61, Policy(works_on_flags=True))
    x, y = context.program.load(Place("a"), largest), context.program.load(Place("b"), M61.prime - 1)
    add_if_negative(context, *context.program.difference(x, y, 1), M61.prime, largest)
    assert ("borrow" in context.choices.offered["correction"]) == is_offered


@pytest.mark.parametrize("divisor", [3, 5, 7, 15, 17])
def test_a_short_divisor_s_quotient_is_close_enough_for_any_dividend(divisor):
    for largest in (3 * 2**96 - 2**32 - 11, *(factor * 2**bits - 1 for factor in (1, 3, 5) for bits in range(60, 200))):
        context = Context.blank(replace(M61, word_bits=32, limb_bits=32), Policy())
        assert divide(context, context.program.load(Place("a"), largest), divisor)[1].max < 2 * divisor


def test_an_algorithm_refuses_an_operand_beyond_its_bound():
    context = Context.blank(M61, Policy())
    with pytest.raises(BoundError, match="one subtraction of p is enough"):
        lower_unless_carried(context, context.program.load(Place("a"), 3 * M61.prime))
