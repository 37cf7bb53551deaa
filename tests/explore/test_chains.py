import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgen.compiler.exponent_chain import allocate, exponent_chain
from fpgen.explore.chains import MODELS, cheapest_chain
from fpgen.explore.links import Link
from tests.explore.explore_cli import refusal, run, run_json

EDWARDS = {
    3: [12.25, 24.5, 36.75, 49],
    5: [24, 43.25, 68.25, 86.5, 111.5, 129],
    7: [29.25, 50.25, 80.5, 100.5],
    11: [36.25, 67.25, 103],
    13: [36.25, 72.5, 103.5],
    17: [38, 69.5, 108.5],
    19: [41.5, 79.5, 112.75],
}
MONTGOMERY = {3: 10.75, 5: 16.25, 7: 21.75, 11: 27.25, 13: 27.25, 17: 32.75, 19: 32.75}
with_runs = st.lists(st.tuples(st.sampled_from("01"), st.sampled_from([1, 1, 2, 3, 5, 9, 20, 70])), max_size=8).map(
    lambda runs: int("1" + "".join(bit * length for bit, length in runs), 2)
)


def is_chain(n, model, links):
    known = [1]
    for link in links:
        x, y = (*link.operands, 0)[:2]
        if link.value != {"double": 2 * x, "triple": 3 * x, "add": x + y, "subtract": x - y}[link.operation]:
            return False
        if not set(link.operands) <= set(known) or (model == "exponent" and link.operation not in ("double", "add")):
            return False
        difference = {"add": abs(x - y), "subtract": x + y, "triple": 2 * x}.get(link.operation, 1)
        if model == "montgomery" and difference not in known:
            return False
        known.append(link.value)
    return known[-1] == n and len(set(known)) == len(known)


def test_the_judge_of_chains_rejects_a_missing_difference():
    links = [Link(2, "double", (1,)), Link(4, "double", (2,)), Link(5, "add", (4, 1))]
    assert is_chain(5, "edwards", links) and not is_chain(5, "montgomery", links)
    assert MODELS["edwards"].cost(links, 0.75) == 24  # the paper's chain, at the paper's cost


@pytest.mark.parametrize(("n", "cost"), [(b**e, c) for b, costs in EDWARDS.items() for e, c in enumerate(costs, 1)])
@pytest.mark.sampled(3)
def test_edwards_chains_are_no_dearer_than_the_papers(n, cost):
    found, links = cheapest_chain(n, "edwards")
    assert is_chain(n, "edwards", links) and found <= cost


@pytest.mark.parametrize(("n", "cost"), MONTGOMERY.items())
def test_differential_chains_cost_what_the_papers_do(n, cost):
    found = run_json("chain", n, "--model", "montgomery")
    assert found["cost"] == cost and found["chain"][-1] == n


@pytest.mark.parametrize(("n", "steps"), [(1, 0), (15, 5), (23, 6), (127, 10), (191, 11), (2**255 - 21, 266)])
def test_exponent_chains_are_short(n, steps):
    assert run_json("chain", n, "--model", "exponent")["cost"] <= steps


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(n=st.integers(1, 3000) | st.integers(1, 2**90) | with_runs)
@pytest.mark.sampled(2)
def test_every_chain_is_valid(model, n):
    assert is_chain(n, model, cheapest_chain(n, model)[1])


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(1, 2**70) | with_runs, st.integers(1, 7))
def test_no_temporary_is_overwritten_while_it_is_needed(n, window):
    slots, last = {0: 1}, 0
    for step in allocate(exponent_chain(n, 0.8, 1, window)):
        slots[step.target] = slots[step.source] << step.squarings
        slots[step.target] += 0 if step.factor is None else slots[step.factor]
        last = step.target
    assert slots[last] == n


def test_text_and_refusals():
    assert "5 = 3 + 2, given 1" in run("chain", 5, "--model", "montgomery").stdout
    assert "positive integer" in refusal("chain", 0, "--model", "edwards")
    assert "4,096 bits" in refusal("chain", "2^5000", "--model", "exponent")
