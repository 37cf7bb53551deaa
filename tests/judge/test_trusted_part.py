"""The line round the prover's trusted part: who may cross it, what the kernel refuses, and the list in the docs."""

import ast
import re
from pathlib import Path

import pytest

from fpgen.judge.prove.algebra.poly import Poly
from fpgen.judge.prove.algebra.proof import Proof
from fpgen.judge.prove.algebra.search import dropped, elimination, values
from fpgen.judge.prove.algebra.search.simplex import Certificate
from fpgen.judge.prove.folder import Prover
from fpgen.judge.prove.symbolic.terms import Terms, Unproved
from tests.judge.judged import edit, generate, manifest_of

ROOT = Path(__file__).resolve().parents[2]
PROVE = ROOT / "fpgen" / "judge" / "prove"
GUESSERS = ("claims", "hints", "statements", "fingerprints")
UNTRUSTED = sorted([*(PROVE / "algebra" / "search").glob("*.py"), *(PROVE / f"{name}.py" for name in GUESSERS)])
# What takes its caller's word.
CONSTRUCTORS = {"Equation", "Bound", "Multiple", "Fact", "Split"}
ASSUMING = {"add_between", "tighten", "new", "word", "name"}
STATE = {"lower", "upper", "definition", "known", "all", "left", "right", "zero", "poly"}


def nodes(path):
    return ast.walk(ast.parse(path.read_text()))


def imports(path):
    """The project's files that one file imports, with their packages."""
    for node in nodes(path):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                parts = (prefix + alias.name).split(".")
                for stem in (ROOT.joinpath(*parts[:length]) for length in range(2, len(parts) + 1)):
                    yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))


def trespasses(tree):
    for node in tree:
        if isinstance(node, ast.Call):
            called = node.func
            if isinstance(called, ast.Name) and called.id in CONSTRUCTORS:
                yield called.id
            if isinstance(called, ast.Attribute) and called.attr in ASSUMING:
                yield called.attr
            if isinstance(called, ast.Attribute) and getattr(called.value, "attr", None) in STATE:
                yield from {called.attr} & {"append", "update", "include", "pop", "clear", "setdefault"}
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield from {getattr(node.value, "attr", None)} & STATE
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self":
            yield from [node.attr] * (node.attr.startswith("_") and node.attr != "_replace" and "__" not in node.attr)
            yield from [node.attr] * (node.attr in STATE and not isinstance(node.ctx, ast.Load))


def test_the_search_only_proposes():
    assert {path.name: found for path in UNTRUSTED if (found := list(trespasses(nodes(path))))} == {}
    seeded = "v.tighten(1, 0, 0); Bound(p, 0); v.upper[3] = 0; v.known.update(x); v._pieces"
    assert len(list(trespasses(ast.walk(ast.parse(seeded))))) == 5


def test_the_kernel_and_the_symbolic_run_import_no_heuristic():
    for path in [*(PROVE / "algebra" / "kernel").glob("*.py"), *(PROVE / "symbolic").glob("*.py")]:
        assert not set(imports(path)) & {*UNTRUSTED, PROVE / "algebra" / "proof.py"}, path


def test_the_docs_list_all_that_a_proof_runs_with_its_size():
    reached, pending = set(), [PROVE / "folder.py", PROVE.parent / "bundle.py", *(PROVE / "symbolic").glob("*.py")]
    while pending:
        reached.add(path := pending.pop())
        pending += set(imports(path)) - reached
    reached |= {ROOT / "fpgen/judge/emulate/c" / name for name in ("msp430x.c", "mpy32.h", "hooks.c", "probe.h")}
    reached -= set(UNTRUSTED)
    rows = re.findall(r"^\| (`.*?`) \|.*\| ([\d,]+) \|$", (ROOT / "docs" / "proof.md").read_text(), re.M)
    for names, stated in rows:
        places = [ROOT / "fpgen" / name for name in re.findall(r"`(.*?)`", names)]
        assert all(place.exists() for place in places), names
        files = {path for path in reached if any(path.is_relative_to(place) for place in places)}
        reached -= files
        lines = sum(len(path.read_text().splitlines()) for path in files)
        assert int(stated.replace(",", "")) == pytest.approx(lines, rel=0.1), f"{names} have {lines} lines"
    assert not reached, "docs/proof.md must list these"


def two_word_addition():
    """The example in docs/proof.md, on 4-bit words: a, b < 100, and the carry out of the top word is dropped."""
    terms, proof = Terms(), Proof(4)
    a0, a1, b0, b1 = (terms.free(name, 4) for name in ("a0", "a1", "b0", "b1"))
    first = terms.sum((1, a0), (1, b0), bits=5)
    second = terms.sum((1, a1), (1, b1), (1, terms.high(first, 4)), bits=5)
    words = [(a0, a1), (b0, b1), (terms.low(first, 4), terms.low(second, 4))]
    return proof, lambda index: proof.numbers.join(map(proof.translate, words[index]))


@pytest.mark.parametrize(("largest", "holds"), [(99, True), (128, False)])
def test_the_worked_example(largest, holds):
    proof, number = two_word_addition()
    a, b, r = map(number, range(3))
    for operand in (a, b):
        proof.facts.add_between(operand, 0, largest)
    form = elimination.eliminate(proof.facts.rules, r - a - b, ())
    assert (form.scale, list(form.residue.values())) == (1, [-256])
    if holds:
        proof.equal(r, a + b)
    else:
        with pytest.raises(Unproved, match="may differ"):
            proof.equal(r, a + b)


def test_the_kernel_refuses_steps_that_do_not_hold():
    proof = Proof(4)
    rules, x = proof.facts.rules, proof.any_word()
    bit = Poly.variable(variable := proof.variables.new(0, 1))
    if_clear, if_set = (rules.bound(bit, case=frozenset({(variable, value)})) for value in (0, 1))
    conditional = rules.multiple_by_cases(bit * 2, 2, variable, [rules.multiple(Poly(), 2)] * 2)
    assert not conditional.case
    for step in (
        lambda: rules.rewrite(x, lambda poly: Poly()),
        lambda: rules.bound(x, scale=-1),
        lambda: rules.multiple(x * 2 + 1, 2),
        lambda: rules.multiple(x, 2, using=rules.multiple(x, 1)),
        lambda: rules.squeeze(rules.multiple(x, 1), rules.bound(x), rules.bound(-x)),
        lambda: rules.squeeze(rules.multiple(x, 1), rules.bound(-x), rules.bound(-x)),
        lambda: rules.not_positive_by_cases(bit, variable, [if_clear]),
        lambda: rules.not_positive_by_cases(bit, variable, [if_clear, if_set]),
        lambda: proof.facts.add_bounds(
            bit, rules.not_positive_by_cases(bit, variable, [if_clear] * 2), rules.bound(-bit)
        ),
        lambda: rules.multiple_by_cases(bit, 2, variable, [rules.multiple(Poly(), 2)] * 2),
        lambda: rules.multiple_by_cases(bit, 2, variable, [if_clear, if_set]),
        lambda: proof.facts.identify(x.alone, bit, rules.combine([])),
    ):
        with pytest.raises(Unproved, match="does not hold"):
            step()


def forget_the_residue(real):
    return lambda self, goal: real(self, goal)._replace(residue=Poly())


@pytest.mark.parametrize(
    ("owner", "name", "sabotage"),
    [
        (elimination._Elimination, "run", forget_the_residue),
        (dropped._CarryBound, "_largest", lambda real: lambda *_: 0),
        (values, "maximize", lambda real: lambda goal, zeros, box: Certificate(1, [0] * len(zeros))),
        (values, "maximize", lambda real: lambda goal, zeros, box: Certificate(0, [1] * len(zeros))),
    ],
)
def test_a_heuristic_that_lies_proves_no_wrong_code(tmp_path, monkeypatch, owner, name, sabotage):
    folder = generate(tmp_path, "aarch64", kernels=("add",))
    edit(folder, "add", r"\badcs", "adds")
    monkeypatch.setattr(owner, name, sabotage(getattr(owner, name)))
    assert "f_add is not proved" in Prover(folder, manifest_of(folder)).failure("add")
