import math
from functools import cache
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgen.explore.strategy import optimal_strategy
from tests.explore.explore_cli import refusal, run, run_json


def walk(steps, splits):
    """Follows the splits as an implementation would, and counts what it does."""
    splits, heights, isogenies, multiplications, points = list(splits), [steps], 0, 0, 1
    for _ in range(steps):
        while heights[-1] > 1:
            multiplications += splits[0]
            heights.append(heights[-1] - splits.pop(0))
        points = max(points, len(heights))
        assert heights.pop() == 1
        heights = [height - 1 for height in heights]
        isogenies += len(heights)
    assert not splits and not heights
    return isogenies, multiplications, points


@pytest.mark.parametrize(
    ("steps", "isogeny", "multiply", "cost", "counts"),
    [(514, 2.8, 4.6, 16852, (2741, 1995)), (323, 5.6, 10.2, 20756, (1610, 1151)), (257, 6.8, 9.2, 16402, (1166, 921))],
)
def test_the_papers_table(steps, isogeny, multiply, cost, counts):
    found = run_json("strategy", "--steps", steps, "--isogeny", isogeny, "--multiply", multiply)
    assert round(found["cost"]) == cost
    assert (found["isogenies"], found["multiplications"]) == counts == walk(steps, found["splits"])[:2]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 30), st.integers(1, 30), st.none() | st.integers(2, 6))
def test_no_strategy_is_cheaper(steps, isogeny, multiply, points):
    @cache
    def lowest(n, room):
        if n == 1 or room == 1:
            return 0 if n == 1 else math.inf
        return min(lowest(n - k, room - 1) + lowest(k, room) + k * multiply + (n - k) * isogeny for k in range(1, n))

    found = optimal_strategy(steps, isogeny, multiply, points)
    assert found.cost == lowest(steps, points or steps)
    assert walk(steps, found.splits) == (found.isogenies, found.multiplications, found.points)
    assert found.points <= (points or steps)


def test_the_drawing_has_a_branch_for_each_split(tmp_path):
    assert run("strategy", "--steps", 20, "--isogeny", 1, "--multiply", 2, "--svg", tmp_path / "s.svg").exit_code == 0
    paths = ElementTree.parse(tmp_path / "s.svg").iter("{http://www.w3.org/2000/svg}path")
    assert [path.get("d").count("M") for path in paths] == [19, 19, 20]


@pytest.mark.parametrize(
    ("steps", "cost", "more"),
    [
        (0, 1, []),
        (10**9, 1, []),
        (9, "nan", []),
        (9, 0, []),
        (9, -1, []),
        (9, "1e999999999", []),
        (9, 1, ["--points", 1]),
    ],
)
def test_bad_strategies_are_refused(steps, cost, more):
    assert "; " in refusal("strategy", "--steps", steps, "--isogeny", cost, "--multiply", 1, *more)
