import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgen.base.errors import InputError
from fpgen.explore.search import PrimeSearch, find_primes
from fpgen.spec.expression import ascii_form, evaluate
from fpgen.spec.parser import parse_expression

P751 = 2**372 * 3**239 - 1
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
VALUES = {"x": 372, "y": 239, "e_A": 372, "l": 3}


def value(text):
    return evaluate(parse_expression(text), VALUES)


@pytest.mark.parametrize(
    "text",
    [
        "2^372*3^239-1",
        "2**372 * 3**239 - 1",
        "2^x·3^y − 1",
        "2^x × 3^y – 1",
        r"2^{372}~\cdot~3^{239}~-~1",
        "2^372 3^239 - 1",
        "２^𝑥＊3^𝑦 － 1",
        r"$2^{372} \cdot 3^{239} - 1$",
        r"p = \left(2^{e_{A}}\,\ell^{y}\right)-1",
        "2^{372}3^{239}-1",
        "2³⁷²·3²³⁹\u00a0−\u202f1",
        "2³⁷²3²³⁹ − 1",
        "2ˣ⋅3ʸ\u200b − 1",
        "-1 + 2^(186*2) * 3^239",
        "2^372*3^239 + -1",
        "2^372*3^239+-1",
        f"{P751:_}",
        f"{P751:,}",
        f"{str(P751)[:100]}\n  {str(P751)[100:]}",
        f"0X{P751:_X}",
    ],
)
def test_ways_to_paste_one_prime(text):
    assert value(text) == P751


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0xFFFFFFFF 00000001 00000000 00000000\n00000000 FFFFFFFF FFFFFFFF FFFFFFFF", P256),
        ("0xffffffff00000001000000000000\\\n000000000000ffffffffffffffffffffffff", P256),
        ("0755", 755),
        ("36x^4 + 36 x^3 - 6x + 1", 36 * 372**4 + 36 * 372**3 - 6 * 372 + 1),
        ("(x - 1)^2(x + 3)/3 + 2(y)(l)", 371**2 * 125 + 6 * 239),
        (r"\frac{x^{2}}{4}y", 186**2 * 239),
        ("(1 << 255) - 19", 2**255 - 19),
        ("3 << 2 + 1 << 1", 48),
        ("-24/2/3*2", -8),
        ("Prime:\n    00:a9:\n    FB:57", 0xA9FB57),
        ("00:00:01:01", 257),
        ("0x7fff ffff", 2**31 - 1),
        ("0xFF FF FF ED", 2**32 - 19),
        ("2^{248} 5", 5 << 248),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("(-1)^(2^65535+1)", -1),
        ("10 - 3 - 2", 5),
        ("2^65535", 2**65535),
        ("9" * 5000, 10**5000 - 1),
        ("(" * 64 + "7" + ")" * 64, 7),
        ("+".join(["1"] * 2000), 2000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values(text, expected):
    assert value(text) == expected == value(ascii_form(parse_expression(text), VALUES))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1e9", "10^9"),
        ("1:30", "not an integer"),
        ("3.0", "not an integer"),
        ("0o17", "not an integer"),
        ("FFFFFFFF00000001", "0x"),
        ("2 3", "expected an operator"),
        ("2^2^2^99", "65,536 bits"),
        ("2^65536", "65,536 bits"),
        ("2^40000 * 2^40000 * 0", "65,536 bits"),
        ("2^-1", "negative exponent"),
        ("(" * 65 + "7" + ")" * 65, "nested"),
        ("-" * 5000 + "7", "nested"),
        ("+".join(["1"] * 3000), "shorten"),
        ("(2^127 - 1", "expected ')'"),
        ("2^127 -", "the end of the expression"),
        ("7 / 2", "remainder"),
        ("2^127 ± 1", "fpgen search"),
        ("2^z", "'z' has no value"),
        ("__import__('os').system('x')", "expected an operator"),
        ("٣", "U+0663 ARABIC-INDIC DIGIT THREE, in column 1"),
        ("2^32 \u00ad 5", "SOFT HYPHEN, in column 6"),
        ("4/½", "VULGAR FRACTION ONE HALF"),
        ("4/1⁄2", "FRACTION SLASH"),
        ("x’", "QUOTATION MARK"),
        ("101₂", "subscript on no name"),
        ("0xff₁₆", "subscript on no name"),
        ("101_{2}", "not an integer"),
        ("101_2", "another base"),
        ("2¹ ⁰²⁴", "another exponent"),
        ("2^1 024", "more digits"),
        ("2^24 8", "more digits"),
        ("0x3 b", "more digits"),
        ("0x10 20", "more digits"),
        ("10:30", "not an integer"),
        ("10:30:15", "not an integer"),
        ("~5", "found '~'"),
        ("$10", "found '$'"),
        ("7 -- 2", "dash"),
        ("2^X", "letter case matters"),
        ("  ", "empty"),
        ("7 / 0", "zero"),
        ("1 << -1", "negative"),
        ("1 << 2^60", "65,536 bits"),
        ("2^3x", "two ways"),
        ("744/2x", "two ways"),
        ("00:a9:f", "not an integer"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(InputError) as error:
        value(text)
    assert message in str(error.value)


def combine(parts):
    (left, a), symbol, (right, b) = parts
    return f"({left}){symbol}({right})", {"+": a + b, "-": a - b, "*": a * b}[symbol]


trees = st.recursive(
    st.integers(0, 10**30).flatmap(lambda n: st.sampled_from([(str(n), n), (hex(n), n), ("x", 372)])),
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*"), inner).map(combine)
        | inner.map(lambda pair: (f"-({pair[0]})^2", -(pair[1] ** 2)))
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(trees)
def test_the_ascii_form_has_the_same_value(tree):
    text, expected = tree
    assert value(text) == expected == evaluate(parse_expression(ascii_form(parse_expression(text), {"x": 372})), {})


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789xe_^*+-/<:(){} ·²\\", max_size=12) | st.text(max_size=8))
def test_any_text_gives_a_value_or_a_message(text):
    try:
        assert isinstance(value(text), int)
    except InputError as error:
        assert str(error).isprintable()


def test_a_search_may_require_another_prime():
    safe = PrimeSearch.parse("n", ["n=2..60"], require=["is_prime((p - 1)/2)"])
    assert [found.prime for found in find_primes(safe)] == [5, 7, 11, 23, 47, 59]
