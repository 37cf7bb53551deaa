import pytest

from fpgen.spec import parse_prime
from tests.explore.explore_cli import refusal, run, run_json


def primes(*arguments):
    return [int(row["prime"], 16) for row in run_json("search", *arguments)]


def test_the_papers_table_of_six_primes():
    rows = run_json(
        *("search", "2^x·l^y ± 1", "--where", "x=384..449", "--where", "l=3,5,7,11,13,17,19", "--where", "y=1..300"),
        *("--bits", "741..768", "--require", "2^300 < l^y < 2^450", "--require", "abs(x - bits(l^y)) < 40"),
    )
    assert {row["expression"] for row in rows} == {
        "2^385*3^227 - 1",
        "2^394*5^154 + 1",
        "2^394*5^155 - 1",
        "2^396*7^131 + 1",
        "2^393*17^91 + 1",
        "2^391*19^88 - 1",
    }
    assert [parse_prime(row["expression"])[0] for row in rows] == [int(row["prime"], 16) for row in rows]


def test_the_sieve_keeps_small_primes():
    assert primes("n", "--where", "n=-5..500") == [n for n in range(2, 501) if all(n % d for d in range(2, n))]


def test_mersenne_primes_whatever_the_number_of_jobs():
    expected = [2**k - 1 for k in (2, 3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127, 521, 607, 1279)]
    assert primes("2^k-1", "--where", "k=1..1300", "--jobs", 1) == expected
    assert primes("2^k-1+0*j", "--where", "k=1..1300", "--where", "j=1..20", "--jobs", 2) == expected


def test_steps_signs_and_conditions_on_the_candidate():
    assert primes("2^k +- 1", "--where", "k=2..16:2", "--require", "p % 4 = 1") == [5, 17, 257, 65537]
    assert primes("2^255 - c", "--where", "c=1..40") == [2**255 - 31, 2**255 - 19]
    assert primes("2^(k-3) + 1", "--where", "k=1..5") == [2, 3, 5]


def test_an_empty_result_is_no_error():
    assert run_json("search", "2*k", "--where", "k=2..9") == []
    assert "no prime" in run("search", "2*k", "--where", "k=2..9").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["2^x*f-1", "--where", "x=300..999", "--where", "f=1..10^12"], "700,000,000,000,000 candidates"),
        (["f", "--where", "f=1..2^9000"], "about 2^9001 candidates"),
        (["2^x-1", "--where", "x=1..60000", "--where", "y=1"], "which the shape does not use"),
        (["2^x*3^y-1", "--where", "x=1..9"], "add --where y="),
        (["2^x-1", "--where", "x=9..1"], "the range is empty"),
        (["2^x-1", "--where", "x=1-9"], "two dots"),
        (["2^x-1", "--where", "1..9"], "NAME=VALUES"),
        (["2^x-1", "--where", "x=1", "--where", "x=2"], "given twice"),
        (["2^x-1", "--where", "x=3", "--require", "x % 2"], "compares nothing"),
        (["2^x-1", "--where", "x=3", "--require", "z > 2"], "z has no values"),
        (["__import__('os')"], "expected an operator"),
        (["2^x-1", "--where", "x=3", "--target", "arm-thumbb2"], "did you mean 'arm-thumb2'"),
    ],
)
def test_bad_searches_are_refused(arguments, message):
    assert message in refusal("search", *arguments)


@pytest.mark.sampled(1)
@pytest.mark.slow
def test_ranking_puts_the_cheaper_prime_first():
    rows = run_json("search", "2^k-1", "--where", "k=127,61,521", "--target", "arm-thumb2", "--jobs", 1)
    assert [row["bits"] for row in rows] == [61, 127, 521]
    assert 0 < rows[0]["cycles"] < rows[1]["cycles"] < rows[2]["cycles"]
