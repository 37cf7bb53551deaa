"""From an expression to an odd prime, or to the reason why it is not one."""

import re
from contextlib import suppress
from itertools import islice, product

from fpgen.base.errors import InputError
from fpgen.spec.expression import OperatorRun, Values, ascii_form, evaluate, in_either_case, is_prime, names_in
from fpgen.spec.parser import parse_expression
from fpgen.spec.targets import LARGEST_BITS

_LONGEST_FORM = 1300  # 4,096 bits in decimal fit
_TRIAL_DIVISORS = 10_000
_MOST_READINGS, _LONGEST_PASTE = 256, 200


def parse_prime(text: str, values: Values | None = None) -> tuple[int, str]:
    """The prime, and its expression in plain ASCII."""
    expression = parse_expression(text)
    values = in_either_case(values or {}, expression)
    prime, form = evaluate(expression, values), ascii_form(expression, values)
    is_prime_as_written = prime.bit_length() <= LARGEST_BITS and is_prime(prime)
    if meant := None if is_prime_as_written and "^" in form else _with_superscripts(form):
        if not (names_in(expression) and is_prime_as_written):
            other = f", or else {prime}" if is_prime_as_written else ""
            raise InputError(
                f"the modulus seems to have lost its superscripts when it was copied; write {meant}{other}"
            )
        form = str(prime)  # so that a stored spec is not taken for such a copy
    if prime < 3:
        shown = prime if prime > -(10**20) else "negative"
        raise InputError(f"the modulus is {shown}; it must be an odd prime, 3 or more")
    if prime.bit_length() > LARGEST_BITS:
        raise InputError(
            f"the modulus is too large: it has {prime.bit_length():,} bits, and no target takes more than "
            f"{LARGEST_BITS:,}; check the exponents, or use a smaller prime"
        )
    if prime % 2 == 0 and isinstance(expression, OperatorRun) and expression.rest[0][0] == "<<":
        raise InputError("the modulus is even, since `<<` comes after + and -, as in C; write it like (1 << 255) - 19")
    if not is_prime_as_written:
        raise InputError(_why_composite(prime))
    return prime, form if len(form) <= _LONGEST_FORM else hex(prime)


def _with_superscripts(form: str) -> str | None:
    """The prime that this is, if numbers such as 2448 are read as 2^448."""
    pieces = re.split(r"((?<![\w^])[1-9]\d{1,5}(?![\w^]))", form)
    if (
        len(form) > _LONGEST_PASTE
        or not re.search("[-+]", form)
        or not any(re.match(r"2\d\d", n) for n in pieces[1::2])
    ):
        return None

    def readings(digits: str) -> list[str]:
        powers = [f"{digits[:cut]}^{digits[cut:]}" for cut in (1, 2) if digits[cut:][:1] not in ("", "0")]
        return [*powers[:1], digits] if digits[0] == "2" else [digits, *powers]

    options = [readings(piece) if index % 2 else [piece] for index, piece in enumerate(pieces)]
    for text in map("".join, islice(product(*options), _MOST_READINGS)):
        with suppress(InputError):
            if text != form and re.search(r"\b2\^\d\d", text):
                value = evaluate(parse_expression(text), {})
                if value.bit_length() <= LARGEST_BITS and is_prime(value):
                    return text
    return None


def _why_composite(n: int) -> str:
    if n % 2 == 0:
        ending = "+ 1" if is_prime(n + 1) and not is_prime(n - 1) else "- 1"
        return f"the modulus is even, so it is not prime; is `{ending}` missing at the end?"
    factor = next((d for d in range(3, _TRIAL_DIVISORS, 2) if n % d == 0), None)
    evidence = f" ({factor} divides it)" if factor else ""
    return (
        f"the modulus is composite, not prime{evidence}; check its digits and signs, "
        "or find a prime of this shape with `fpgen search`"
    )
